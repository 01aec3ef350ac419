#include "profile/traffic.h"

#include "base/containers.h"

/* A look-up would make a map that is still empty. */
struct tw_bytes_moved tw_bytes_of(const struct tw_bytes_moved *map, int key)
{
    struct tw_bytes_moved *entries = (struct tw_bytes_moved *)map;
    const struct tw_bytes_moved *found = entries ? hmgetp_null(entries, key) : NULL;
    return found ? *found : (struct tw_bytes_moved){.key = key};
}

struct tw_spread tw_spread_of(const struct tw_traffic *traffic, int function)
{
    struct tw_function_spread *entries = traffic->spreads;
    const struct tw_function_spread *found = entries ? hmgetp_null(entries, function) : NULL;
    return found ? found->self : (struct tw_spread){0};
}

void tw_spread_add(struct tw_spread *spread, struct tw_spread more)
{
    if (more.ranks && (!spread->ranks || more.least_s < spread->least_s)) {
        spread->least_s = more.least_s;
        spread->least_rank = more.least_rank;
    }
    if (more.ranks && (!spread->ranks || more.most_s > spread->most_s)) {
        spread->most_s = more.most_s;
        spread->most_rank = more.most_rank;
    }
    spread->sum_s += more.sum_s;
    spread->ranks += more.ranks;
}

void tw_add_function_spread(struct tw_traffic *traffic, int function, struct tw_spread more)
{
    struct tw_function_spread entry = {function, tw_spread_of(traffic, function)};
    tw_spread_add(&entry.self, more);
    hmputs(traffic->spreads, entry);
}

struct tw_collective *tw_collective_for(struct tw_traffic *traffic, struct tw_collective_key key)
{
    if (hmgeti(traffic->collectives, key) < 0)
        hmputs(traffic->collectives, (struct tw_collective){.key = key});
    return hmgetp(traffic->collectives, key);
}

static int by_time(const void *a, const void *b)
{
    return TW_ORDER(((const struct tw_collective *)b)->time.sum_s,
                    ((const struct tw_collective *)a)->time.sum_s);
}

struct tw_collective *tw_sorted_collectives(const struct tw_traffic *traffic)
{
    struct tw_collective *sorted = TW_COPY(traffic->collectives, hmlenu(traffic->collectives));
    TW_SORT(sorted, by_time);
    return sorted;
}

void tw_traffic_free(struct tw_traffic *traffic)
{
    hmfree(traffic->by_node);
    hmfree(traffic->by_function);
    hmfree(traffic->collectives);
    hmfree(traffic->spreads);
}
