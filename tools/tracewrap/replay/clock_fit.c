#include "replay/clock_fit.h"

#include <math.h>

enum {
    SEARCH_STEPS = 100,
    RELAXING_ROUNDS = 32
};

static const double most_drift = 2e-3;
static const double unbound_s = 1e6;

static int end_of(const struct tw_clock_link *link, int side)
{
    return (int)(uint32_t)(side ? link->key : link->key >> 32);
}

/* ---- Fitting two domains ---- */

/* The fastest trip in one direction, once the second domain has been given that drift. */
static double fastest(const struct tw_clock_link *link, int back, double drift)
{
    double least_s = INFINITY;
    TW_EACH (trip, link->directions[back].corners)
        least_s = fmin(least_s, trip->took_s + (back ? -drift : drift) * trip->at_s);
    return least_s;
}

static double round_trip(const struct tw_clock_link *link, double drift)
{
    return fastest(link, 0, drift) + fastest(link, 1, drift);
}

/* With one direction only: how close its fastest trips can come to taking no time, in mid-run. */
static double closeness(const struct tw_clock_link *link, double drift)
{
    int back = !link->directions[0].corners;
    const struct tw_trip *corners = link->directions[back].corners;
    double middle_s = corners ? (corners->at_s + arrlast(corners).at_s) / 2 : 0;
    return fastest(link, back, drift) - (back ? -drift : drift) * middle_s;
}

/* Both measures are concave in the drift. */
static double best_drift(const struct tw_clock_link *link,
                         double (*measure)(const struct tw_clock_link *, double))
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
static double fit_drift(const struct tw_clock_link *link)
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
static void fit_one_way(struct tw_clock_link *link)
{
    int back = !link->directions[0].corners;
    link->error_s = 2 * unbound_s;
    if (fastest(link, back, 0) >= 0)
        return;
    double drift = best_drift(link, closeness);
    drift = is_plausible(drift) ? drift : 0;
    link->second = (struct tw_correction){fastest(link, back, drift) * (back ? 1 : -1), drift};
    link->error_s = unbound_s;
}

/* The room is shared equally, unless only one direction is known to have been waited for. */
static void fit_link(struct tw_clock_link *link)
{
    if (!link->directions[0].corners || !link->directions[1].corners) {
        fit_one_way(link);
        return;
    }
    double drift = fit_drift(link);
    double there_s = fastest(link, 0, drift), back_s = fastest(link, 1, drift);
    double room_s = there_s + back_s, share_s = room_s / 2;
    double latency_s[] = {link->directions[0].latency_s, link->directions[1].latency_s};
    if (latency_s[0] > 0 && latency_s[1] == 0)
        share_s = fmin(share_s, latency_s[0]);
    if (latency_s[1] > 0 && latency_s[0] == 0)
        share_s = room_s - fmin(share_s, latency_s[1]);
    link->second = (struct tw_correction){share_s - there_s, drift};
    link->error_s = fmax(fabs(share_s), fabs(room_s - share_s));
}

/* ---- Fitting them all ---- */

struct domain {
    struct tw_correction correction;
    double cost_s; /* the sum of the errors on the way here; 0 until it is reached */
    bool reached, placed, talks;
    int *links;
};

static struct tw_correction across(struct tw_correction known, const struct tw_clock_link *link,
                                   int to_side)
{
    struct tw_correction step = link->second;
    if (to_side == 0)
        step = (struct tw_correction){-step.offset_s / (1 + step.drift),
                                      -step.drift / (1 + step.drift)};
    return (struct tw_correction){known.offset_s + (1 + known.drift) * step.offset_s,
                                  known.drift + (1 + known.drift) * step.drift};
}

/* Each domain is placed along the path of least error from the first. Returns the largest error. */
static double spread(struct tw_clock_link *links, struct domain *domains, int count)
{
    double worst_s = 0;
    for (int round = 0, groups = 0; round < count; round++) {
        struct domain *next = NULL;
        for (struct domain *domain = domains; domain < domains + count; domain++)
            if (!domain->placed && (!next || domain->reached > next->reached ||
                                    (domain->reached && domain->cost_s < next->cost_s)))
                next = domain;
        if (!next)
            break;
        next->placed = true;
        groups += !next->reached && next->talks;
        worst_s = fmax(worst_s, groups > 1 ? unbound_s : next->cost_s);
        TW_EACH (index, next->links) {
            const struct tw_clock_link *link = &links[*index];
            int side = end_of(link, 0) == next - domains;
            struct domain *other = &domains[end_of(link, side)];
            double cost_s = next->cost_s + link->error_s;
            if (other->placed || (other->reached && other->cost_s <= cost_s))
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
static double relax(struct tw_clock_link *links, struct domain *domains, bool mending)
{
    double worst_s = 0;
    for (ptrdiff_t i = 0; i < hmlen(links); i++)
        for (int back = 0; back < 2; back++) {
            struct domain *from = &domains[end_of(&links[i], back)];
            struct domain *to = &domains[end_of(&links[i], !back)];
            TW_EACH (trip, links[i].directions[back].corners) {
                double left_s = back ? trip->at_s : trip->at_s - trip->took_s;
                double early_s = corrected(from, left_s) - corrected(to, left_s + trip->took_s);
                worst_s = fmax(worst_s, early_s);
                if (mending && early_s > 0)
                    to->correction.offset_s += early_s;
            }
        }
    return worst_s;
}

void tw_fit_domains(struct tw_tracks *tracks, struct tw_clock_link *links)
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
    tracks->tolerance_s = 2 * fmax(error_s, early_s) + 1e-6;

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
