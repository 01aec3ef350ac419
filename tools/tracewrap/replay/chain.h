/* A thread's chain is the longest path of work that leads to its present moment: segments, each a
 * profile of a stretch of time, linked from the latest back. Chains share their beginnings.
 * Segments between two forks are merged now and then, so their number follows the holders'. */
#ifndef TW_REPLAY_CHAIN_H
#define TW_REPLAY_CHAIN_H

#include "replay/replay.h"

struct tw_share {
    int node, thread;
    double seconds;
};

enum {
    TW_FEW_SHARES = 5
};

/* Two lines of the cache. Among its shares, a node and thread may repeat. */
struct tw_segment {
    struct tw_segment *before;     /* or the next spare one */
    uint64_t serial;               /* larger than that of any segment before */
    uint32_t holders, followers;   /* a spare one has neither */
    uint32_t count;                /* of `few` */
    uint32_t origin;               /* the caller's number for the chain's first segment, or 0 */
    struct tw_share *many;         /* an array, in place of `few` */
    struct tw_interval *stretches; /* an array, if they are kept */
    struct tw_share few[TW_FEW_SHARES];
};

/* All zeros to begin with. */
struct tw_chains {
    struct tw_segment **blocks; /* an array */
    struct tw_segment *spare;
    uint64_t serial;
    size_t count, tidy_at;
};

/* Takes over the hold on `chain`, which may be NULL, and holds the result. Copies the shares. */
struct tw_segment *tw_chain_extend(struct tw_chains *chains, struct tw_segment *chain,
                                   const struct tw_share *shares, size_t count,
                                   const struct tw_interval *stretch);

/* Begins and holds a chain whose earlier part is kept elsewhere. */
struct tw_segment *tw_chain_begin(struct tw_chains *chains, uint32_t origin);

static inline uint32_t tw_chain_origin(const struct tw_segment *chain)
{
    return chain ? chain->origin : 0;
}

static inline const struct tw_share *tw_segment_shares(const struct tw_segment *segment,
                                                       size_t *count)
{
    *count = segment->many ? arrlenu(segment->many) : segment->count;
    return segment->many ? segment->many : segment->few;
}

static inline struct tw_segment *tw_chain_hold(struct tw_segment *chain)
{
    if (chain)
        chain->holders++;
    return chain;
}

void tw_chain_drop(struct tw_chains *chains, struct tw_segment *chain);

/* Sets the array to what `late` holds less what `early` does, since they parted: one share for each
 * node and thread, in that order. Returns how many shares it had to read. */
size_t tw_chain_difference(const struct tw_segment *late, const struct tw_segment *early,
                           struct tw_share **difference);

/* The stretches of a whole chain, in order: an array for the caller to free. */
struct tw_interval *tw_chain_stretches(const struct tw_segment *chain);

/* Merges what can be merged, and returns an array of the segments that are left. Their serials now
 * count from 1, in that order. */
struct tw_segment **tw_chains_list(struct tw_chains *chains);

void tw_chains_free(struct tw_chains *chains);

#endif
