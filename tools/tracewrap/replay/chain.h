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
    size_t count;                  /* of `few` */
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

void tw_chains_free(struct tw_chains *chains);

#endif
