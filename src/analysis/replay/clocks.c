/* Puts all processes on one time line. Those that read the same clock form a domain. Domains start
 * from the time of day, and are then fitted, in offset and drift, to what must hold between them:
 * no message arrives before it is sent, and nobody leaves a barrier before all have come. */
#include <math.h>

#include "analysis/replay/engine.h"

enum {
    LINKS_PER_DOMAIN = 64,
    MOST_CORNERS = 64,
    SEARCH_STEPS = 100,
    RELAXING_ROUNDS = 32
};

static const double same_clock_s = 200e-6; /* how well a start's time of day is known */
static const double most_drift = 2e-3;
static const double unbound_s = 1e6;

/* Something left one domain at `at_s`, and by the other's clock took `took_s`. */
struct trip {
    double at_s, took_s;
};

/* One direction between two domains. Only the corners of the trips' lower hull can bind a line. */
struct way {
    struct trip *corners;
    double latency_s; /* about what the fastest trip really took, or 0 if that is not known */
};

/* What to add to a domain's times. */
struct correction {
    double offset_s, drift;
};

struct link {
    uint64_t key; /* the two domains, the lower first */
    struct way ways[2];
    struct correction second; /* relative to the first */
    double error_s;           /* unbound_s or more if it is bound on one side only */
};

struct fit {
    const struct tw_model *model;
    struct link *links;
    bool trusts_messages;
};

static int end_of(const struct link *link, int side)
{
    return (int)(uint32_t)(side ? link->key : link->key >> 32);
}

/* ---- Domains ---- */

static uint64_t baseline(const struct tw_recording *recording)
{
    const struct tw_header *header = &recording->header;
    return tw_ticks_between(header->start.ns, header->latest[header->latest_index & 1].ns);
}

/* By host, and then those whose tick is best known first. */
static int by_host(const void *a, const void *b, void *context)
{
    const struct tw_model *model = context;
    int left = *(const int *)a, right = *(const int *)b;
    const struct tw_recording *all = model->tracks->recordings;
    int order = strcmp(model->processes[left].host, model->processes[right].host);
    order = order ? order : TW_ORDER(baseline(&all[right]), baseline(&all[left]));
    return order ? order : left - right;
}

static void find_domains(const struct tw_model *model)
{
    struct tw_tracks *tracks = model->tracks;
    int *order = NULL, *founders = NULL;
    for (int i = 0; i < arrlen(tracks->recordings); i++)
        arrput(order, i);
    TW_SORT_WITH(order, by_host, model);
    TW_EACH (index, order) {
        struct tw_recording *recording = &tracks->recordings[*index];
        const struct tw_header *header = &recording->header;
        int64_t start_ns =
            (int64_t)(header->start_unix_ns - tracks->recordings->header.start_unix_ns);
        recording->clock =
            (struct tw_clock){header->start.ticks, (double)start_ns / 1e9, recording->tick_s};
        recording->domain = TW_NONE;
        if (founders &&
            strcmp(model->processes[*index].host, model->processes[index[-1]].host) != 0)
            TW_SHORTEN(founders, 0);
        TW_EACH (founder, founders) {
            const struct tw_recording *known = &tracks->recordings[*founder];
            if (fabs(tw_clock_seconds(&known->clock, header->start.ticks) -
                     recording->clock.origin_s) < same_clock_s) {
                recording->clock = known->clock;
                recording->domain = known->domain;
                break;
            }
        }
        if (recording->domain == TW_NONE) {
            recording->domain = tracks->domains++;
            arrput(founders, *index);
        }
    }
    arrfree(order);
    arrfree(founders);
}

/* ---- Trips ---- */

static bool is_corner(struct trip before, struct trip trip, struct trip after)
{
    return (trip.took_s - before.took_s) * (after.at_s - before.at_s) <
           (after.took_s - before.took_s) * (trip.at_s - before.at_s);
}

static void add_corner(struct way *way, struct trip trip)
{
    size_t at = TW_COUNT_UP_TO(way->corners, at_s, trip.at_s), kept = 0;
    if (at > 0 && at < arrlenu(way->corners) &&
        !is_corner(way->corners[at - 1], trip, way->corners[at]))
        return;
    arrins(way->corners, at, trip);
    struct trip *corners = way->corners;
    TW_EACH (next, corners) {
        if (kept > 0 && corners[kept - 1].at_s == next->at_s) {
            if (corners[kept - 1].took_s <= next->took_s)
                continue;
            kept--;
        }
        while (kept >= 2 && !is_corner(corners[kept - 2], corners[kept - 1], *next))
            kept--;
        corners[kept++] = *next;
    }
    TW_SHORTEN(corners, kept);
    if (kept > MOST_CORNERS)
        arrdel(corners, kept / 2);
}

static int domain_of(const struct tw_model *model, int thread)
{
    return model->tracks->recordings[model->threads[thread].process].domain;
}

static void add_trip(struct fit *fit, int from_thread, double left_s, int to_thread, double came_s,
                     double latency_s)
{
    int from = domain_of(fit->model, from_thread), to = domain_of(fit->model, to_thread);
    bool back = from > to;
    uint64_t key = back ? (uint64_t)to << 32 | (uint32_t)from : (uint64_t)from << 32 | (uint32_t)to;
    if (from == to)
        return;
    if (hmgeti(fit->links, key) < 0) {
        if (hmlen(fit->links) >= (ptrdiff_t)LINKS_PER_DOMAIN * fit->model->tracks->domains)
            return;
        hmputs(fit->links, (struct link){.key = key});
    }
    struct way *way = &hmgetp(fit->links, key)->ways[back];
    /* Both directions are placed by the second domain's clock. */
    add_corner(way, (struct trip){back ? left_s : came_s, came_s - left_s});
    if (latency_s > 0 && (way->latency_s == 0 || latency_s < way->latency_s))
        way->latency_s = latency_s;
}

static void on_message(void *context, const struct tw_matched_message *message)
{
    struct fit *fit = context;
    if (fit->trusts_messages)
        add_trip(fit, message->from_thread, message->sent_s, message->to_thread,
                 message->received_s, 0);
}

/* All pairs would be too many. The member with the shortest call came last, and binds best. */
static void on_collective(void *context, const struct tw_matched_collective *collective)
{
    struct fit *fit = context;
    const struct tw_model *model = fit->model;
    const struct tw_interval *hub = NULL;
    uint32_t shape = collective->event.shape;
    TW_EACH (member, collective->members)
        if (shape == TW_ALL_TO_ALL
                ? !hub || member->end_s - member->begin_s < hub->end_s - hub->begin_s
                : tw_rank_of_thread(model, member->thread) == collective->event.root)
            hub = member;
    if (!hub)
        return;
    TW_EACH (member, collective->members) {
        if (shape == TW_ALL_TO_ALL || shape == TW_ROOT_TO_ALL)
            add_trip(fit, hub->thread, hub->begin_s, member->thread, member->end_s,
                     shape == TW_ALL_TO_ALL ? hub->end_s - hub->begin_s : 0);
        if (shape == TW_ALL_TO_ALL || shape == TW_ALL_TO_ROOT)
            add_trip(fit, member->thread, member->begin_s, hub->thread, hub->end_s, 0);
    }
}

/* ---- Fitting two domains ---- */

/* The fastest trip in one direction, once the second domain has been given that drift. */
static double fastest(const struct link *link, int back, double drift)
{
    double least_s = INFINITY;
    TW_EACH (trip, link->ways[back].corners)
        least_s = fmin(least_s, trip->took_s + (back ? -drift : drift) * trip->at_s);
    return least_s;
}

static double round_trip(const struct link *link, double drift)
{
    return fastest(link, 0, drift) + fastest(link, 1, drift);
}

/* With one direction only: how close its fastest trips can come to taking no time, in mid-run. */
static double snugness(const struct link *link, double drift)
{
    int back = !link->ways[0].corners;
    const struct trip *corners = link->ways[back].corners;
    double middle_s = corners ? (corners->at_s + arrlast(corners).at_s) / 2 : 0;
    return fastest(link, back, drift) - (back ? -drift : drift) * middle_s;
}

/* Both measures are concave in the drift. */
static double best_drift(const struct link *link, double (*measure)(const struct link *, double))
{
    double low = -most_drift, high = most_drift;
    for (int step = 0; step < SEARCH_STEPS; step++) {
        double third = (high - low) / 3;
        if (measure(link, low + third) < measure(link, high - third))
            low += third;
        else
            high -= third;
    }
    return high;
}

static bool is_plausible(double drift)
{
    return fabs(drift) < 0.99 * most_drift;
}

/* None if none is needed. Otherwise that which leaves most room or, where more always leaves more,
 * the least that will do. */
static double fit_drift(const struct link *link)
{
    if (round_trip(link, 0) >= 0)
        return 0;
    double low = 0, high = best_drift(link, round_trip);
    if (is_plausible(high))
        return high;
    for (int step = 0; step < SEARCH_STEPS; step++)
        *(round_trip(link, (low + high) / 2) >= 0 ? &high : &low) = (low + high) / 2;
    return round_trip(link, high) >= 0 ? high : 0;
}

/* The time of day stands, unless it has a message arrive early. */
static void fit_one_way(struct link *link)
{
    int back = !link->ways[0].corners;
    link->error_s = 2 * unbound_s;
    if (fastest(link, back, 0) >= 0)
        return;
    double drift = best_drift(link, snugness);
    drift = is_plausible(drift) ? drift : 0;
    link->second = (struct correction){fastest(link, back, drift) * (back ? 1 : -1), drift};
    link->error_s = unbound_s;
}

/* The room is shared equally, unless only one direction is known to have been waited for. */
static void fit_link(struct link *link)
{
    if (!link->ways[0].corners || !link->ways[1].corners) {
        fit_one_way(link);
        return;
    }
    double drift = fit_drift(link);
    double there_s = fastest(link, 0, drift), back_s = fastest(link, 1, drift);
    double room_s = there_s + back_s, share_s = room_s / 2;
    double latency_s[] = {link->ways[0].latency_s, link->ways[1].latency_s};
    if (latency_s[0] > 0 && latency_s[1] == 0)
        share_s = fmin(share_s, latency_s[0]);
    if (latency_s[1] > 0 && latency_s[0] == 0)
        share_s = room_s - fmin(share_s, latency_s[1]);
    link->second = (struct correction){share_s - there_s, drift};
    link->error_s = fmax(fabs(share_s), fabs(room_s - share_s));
}

/* ---- Fitting them all ---- */

struct domain {
    struct correction correction;
    double cost_s; /* the sum of the errors on the way here; 0 until it is reached */
    bool reached, settled, talks;
    int *links;
};

static struct correction across(struct correction known, const struct link *link, int to_side)
{
    struct correction step = link->second;
    if (to_side == 0)
        step =
            (struct correction){-step.offset_s / (1 + step.drift), -step.drift / (1 + step.drift)};
    return (struct correction){known.offset_s + (1 + known.drift) * step.offset_s,
                               known.drift + (1 + known.drift) * step.drift};
}

/* Each domain is placed along the path of least error from the first. Returns the largest error. */
static double spread(struct link *links, struct domain *domains, int count)
{
    double worst_s = 0;
    for (int round = 0, groups = 0; round < count; round++) {
        struct domain *next = NULL;
        for (struct domain *domain = domains; domain < domains + count; domain++)
            if (!domain->settled && (!next || domain->reached > next->reached ||
                                     (domain->reached && domain->cost_s < next->cost_s)))
                next = domain;
        if (!next)
            break;
        next->settled = true;
        groups += !next->reached && next->talks;
        worst_s = fmax(worst_s, groups > 1 ? unbound_s : next->cost_s);
        TW_EACH (index, next->links) {
            const struct link *link = &links[*index];
            int side = end_of(link, 0) == next - domains;
            struct domain *other = &domains[end_of(link, side)];
            double cost_s = next->cost_s + link->error_s;
            if (other->settled || (other->reached && other->cost_s <= cost_s))
                continue;
            other->correction = across(next->correction, link, side);
            other->cost_s = cost_s;
            other->reached = true;
        }
    }
    return worst_s < unbound_s ? worst_s : NAN;
}

static double corrected(const struct domain *domain, double at_s)
{
    return at_s + domain->correction.offset_s + domain->correction.drift * at_s;
}

/* Returns by how much the worst trip arrives too early. If `mending`, its receiver is put later. */
static double relax(struct link *links, struct domain *domains, bool mending)
{
    double worst_s = 0;
    for (ptrdiff_t i = 0; i < hmlen(links); i++)
        for (int back = 0; back < 2; back++) {
            struct domain *from = &domains[end_of(&links[i], back)];
            struct domain *to = &domains[end_of(&links[i], !back)];
            TW_EACH (trip, links[i].ways[back].corners) {
                double left_s = back ? trip->at_s : trip->at_s - trip->took_s;
                double early_s = corrected(from, left_s) - corrected(to, left_s + trip->took_s);
                worst_s = fmax(worst_s, early_s);
                if (mending && early_s > 0)
                    to->correction.offset_s += early_s;
            }
        }
    return worst_s;
}

static void fit_domains(struct tw_tracks *tracks, struct link *links)
{
    struct domain *domains = tw_zeroed((size_t)tracks->domains, sizeof *domains);
    TW_EACH (recording, tracks->recordings)
        domains[recording->domain].talks |= recording->header.rank >= 0;
    for (int i = 0; i < hmlen(links); i++) {
        fit_link(&links[i]);
        arrput(domains[end_of(&links[i], 0)].links, i);
        arrput(domains[end_of(&links[i], 1)].links, i);
    }
    double error_s = spread(links, domains, tracks->domains);

    /* Links that no path took may still be broken. Where no offsets suit all, mending only hurts.
     */
    size_t size = (size_t)tracks->domains * sizeof *domains;
    struct domain *mended = memcpy(tw_resize(NULL, size), domains, size);
    for (int round = 0; round < RELAXING_ROUNDS && relax(links, mended, true) > 1e-9;)
        round++;
    if (relax(links, mended, false) <= 1e-9)
        memcpy(domains, mended, size);
    double early_s = relax(links, domains, false);
    tracks->clock_error_s = isnan(error_s) ? NAN : fmax(error_s, early_s);
    tracks->patience_s = 2 * fmax(error_s, early_s) + 1e-6;

    TW_EACH (recording, tracks->recordings) {
        const struct domain *domain = &domains[recording->domain];
        recording->clock.origin_s = corrected(domain, recording->clock.origin_s);
        recording->clock.tick_s *= 1 + domain->correction.drift;
    }
    for (int i = 0; i < tracks->domains; i++)
        arrfree(domains[i].links);
    free(domains);
    free(mended);
}

/* Messages are matched by counting, which goes wrong where some were not recorded. */
static void fit_to_events(const struct tw_model *model)
{
    struct fit fit = {.model = model, .trusts_messages = true};
    TW_EACH (recording, model->tracks->recordings)
        fit.trusts_messages &= !recording->windowed && !recording->header.pauses;
    struct tw_pass pass = {
        .observer = {.context = &fit, .message = on_message, .collective = on_collective},
        .from_s = -INFINITY,
        .to_s = INFINITY,
        .aligning = true};
    tw_run_pass(model, &pass);
    arrfree(pass.critical);
    fit_domains(model->tracks, fit.links);
    for (ptrdiff_t i = 0; i < hmlen(fit.links); i++) {
        arrfree(fit.links[i].ways[0].corners);
        arrfree(fit.links[i].ways[1].corners);
    }
    hmfree(fit.links);
}

void tw_align_clocks(const struct tw_model *model)
{
    struct tw_tracks *tracks = model->tracks;
    if (tracks->domains)
        return;
    find_domains(model);
    tracks->patience_s = 1e-6;
    if (tracks->domains > 1 && model->run.ranks > 1)
        fit_to_events(model);
    double first_s = INFINITY;
    TW_EACH (recording, tracks->recordings)
        first_s = fmin(first_s, tw_clock_seconds(&recording->clock, recording->header.start.ticks));
    TW_EACH (recording, tracks->recordings)
        recording->clock.origin_s -= first_s;
}
