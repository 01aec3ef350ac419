#include "replay/trips.h"

enum {
    LINKS_PER_DOMAIN = 64,
    MOST_CORNERS = 64
};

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

/* NULL if there are too many links already. */
static struct tw_clock_link *link_for(const struct tw_model *model, struct tw_clock_link **links,
                                      uint64_t key)
{
    if (hmgeti(*links, key) < 0 &&
        hmlen(*links) < (ptrdiff_t)LINKS_PER_DOMAIN * model->tracks->domains)
        hmputs(*links, (struct tw_clock_link){.key = key});
    return hmgetp_null(*links, key);
}

static void add_latency(struct tw_link_direction *direction, double latency_s)
{
    if (latency_s > 0 && (direction->latency_s == 0 || latency_s < direction->latency_s))
        direction->latency_s = latency_s;
}

static void add_trip(struct tw_trip_finder *finder, int from_thread, double left_s, int to_thread,
                     double came_s, double latency_s)
{
    int from = domain_of(finder->model, from_thread), to = domain_of(finder->model, to_thread);
    bool back = from > to;
    uint64_t key = back ? (uint64_t)to << 32 | (uint32_t)from : (uint64_t)from << 32 | (uint32_t)to;
    struct tw_clock_link *link = from == to ? NULL : link_for(finder->model, finder->links, key);
    if (!link)
        return;
    /* Both directions are placed by the second domain's clock. */
    add_corner(&link->directions[back], (struct tw_trip){back ? left_s : came_s, came_s - left_s});
    add_latency(&link->directions[back], latency_s);
}

static void on_message(void *context, const struct tw_matched_message *message)
{
    struct tw_trip_finder *finder = context;
    if (message->by_number || finder->trusts_counting)
        add_trip(finder, message->from_thread, message->sent_s, message->to_thread,
                 message->received_s, 0);
}

/* All pairs would be too many. The member with the shortest call came last, and binds best. */
static void on_collective(void *context, const struct tw_matched_collective *collective)
{
    struct tw_trip_finder *finder = context;
    const struct tw_model *model = finder->model;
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
            add_trip(finder, hub->thread, hub->begin_s, member->thread, member->end_s,
                     shape == TW_ALL_TO_ALL ? hub->end_s - hub->begin_s : 0);
        if (shape == TW_ALL_TO_ALL || shape == TW_ALL_TO_ROOT)
            add_trip(finder, member->thread, member->begin_s, hub->thread, hub->end_s, 0);
    }
}

struct tw_observer tw_trip_observer(struct tw_trip_finder *finder)
{
    return (struct tw_observer){
        .context = finder, .message = on_message, .collective = on_collective};
}

void tw_links_add(const struct tw_model *model, struct tw_clock_link **links,
                  const struct tw_clock_link *more)
{
    for (ptrdiff_t i = 0; i < hmlen(more); i++) {
        struct tw_clock_link *link = link_for(model, links, more[i].key);
        for (int back = 0; link && back < 2; back++) {
            TW_EACH (corner, more[i].directions[back].corners)
                add_corner(&link->directions[back], *corner);
            add_latency(&link->directions[back], more[i].directions[back].latency_s);
        }
    }
}

void tw_links_free(struct tw_clock_link **links)
{
    for (ptrdiff_t i = 0; i < hmlen(*links); i++) {
        arrfree((*links)[i].directions[0].corners);
        arrfree((*links)[i].directions[1].corners);
    }
    hmfree(*links);
}
