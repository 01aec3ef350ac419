/* Puts all processes on one time line. Those that read the same clock form a domain. Domains start
 * from the time of day, and are then fitted, in offset and drift, to what must hold between them:
 * no message arrives before it is sent, and nobody leaves a barrier before all have come. */
#include <math.h>

#include "replay/clock_fit.h"
#include "replay/engine.h"

enum {
    LINKS_PER_DOMAIN = 64,
    MOST_CORNERS = 64
};

static const double same_clock_s = 200e-6; /* how well a start's time of day is known */

struct fit {
    const struct tw_model *model;
    struct tw_clock_link *links;
    bool trusts_messages;
};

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
    int *order = NULL, *firsts = NULL;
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
        if (firsts && strcmp(model->processes[*index].host, model->processes[index[-1]].host) != 0)
            TW_SHORTEN(firsts, 0);
        TW_EACH (first, firsts) {
            const struct tw_recording *known = &tracks->recordings[*first];
            if (fabs(tw_clock_seconds(&known->clock, header->start.ticks) -
                     recording->clock.origin_s) < same_clock_s) {
                recording->clock = known->clock;
                recording->domain = known->domain;
                break;
            }
        }
        if (recording->domain == TW_NONE) {
            recording->domain = tracks->domains++;
            arrput(firsts, *index);
        }
    }
    arrfree(order);
    arrfree(firsts);
}

/* ---- Trips ---- */

static bool is_corner(struct tw_trip before, struct tw_trip trip, struct tw_trip after)
{
    return (trip.took_s - before.took_s) * (after.at_s - before.at_s) <
           (after.took_s - before.took_s) * (trip.at_s - before.at_s);
}

static void add_corner(struct tw_link_direction *direction, struct tw_trip trip)
{
    size_t at = TW_COUNT_UP_TO(direction->corners, at_s, trip.at_s), kept = 0;
    if (at > 0 && at < arrlenu(direction->corners) &&
        !is_corner(direction->corners[at - 1], trip, direction->corners[at]))
        return;
    arrins(direction->corners, at, trip);
    struct tw_trip *corners = direction->corners;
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
        hmputs(fit->links, (struct tw_clock_link){.key = key});
    }
    struct tw_link_direction *direction = &hmgetp(fit->links, key)->directions[back];
    /* Both directions are placed by the second domain's clock. */
    add_corner(direction, (struct tw_trip){back ? left_s : came_s, came_s - left_s});
    if (latency_s > 0 && (direction->latency_s == 0 || latency_s < direction->latency_s))
        direction->latency_s = latency_s;
}

static void on_message(void *context, const struct tw_matched_message *message)
{
    struct fit *fit = context;
    if (message->by_number || fit->trusts_messages)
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

/* Messages with no number are matched by counting, which goes wrong where some were not recorded.
 */
static void fit_to_events(const struct tw_model *model)
{
    struct fit fit = {.model = model, .trusts_messages = true};
    TW_EACH (recording, model->tracks->recordings)
        fit.trusts_messages &=
            !recording->windowed && !recording->header.pauses && !recording->gaps;
    struct tw_pass pass = {
        .observer = {.context = &fit, .message = on_message, .collective = on_collective},
        .from_s = -INFINITY,
        .to_s = INFINITY,
        .aligning = true};
    tw_run_pass(model, &pass);
    arrfree(pass.critical);
    tw_fit_domains(model->tracks, fit.links);
    for (ptrdiff_t i = 0; i < hmlen(fit.links); i++) {
        arrfree(fit.links[i].directions[0].corners);
        arrfree(fit.links[i].directions[1].corners);
    }
    hmfree(fit.links);
}

void tw_align_clocks(const struct tw_model *model)
{
    struct tw_tracks *tracks = model->tracks;
    if (tracks->domains)
        return;
    find_domains(model);
    tracks->tolerance_s = 1e-6;
    if (tracks->domains > 1 && model->run.ranks > 1)
        fit_to_events(model);
    double first_s = INFINITY;
    TW_EACH (recording, tracks->recordings)
        first_s = fmin(first_s, tw_clock_seconds(&recording->clock, recording->header.start.ticks));
    TW_EACH (recording, tracks->recordings)
        recording->clock.origin_s -= first_s;
}
