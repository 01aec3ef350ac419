/* Takes the upkeep of chains (chain.h) out of the matching of events. Matching never looks into a
 * chain, so it knows chains by number and logs what is to be done with them. An executor carries
 * the log out a block at a time, and so can prefetch. */
#ifndef TW_REPLAY_PATH_LOG_H
#define TW_REPLAY_PATH_LOG_H

#include "replay/stitching.h"

/* Chain 0 is the empty one, and needs no holding. */
struct tw_path_log {
    uint32_t *holders, *spare; /* arrays: by chain, and of free numbers */
    char *block;
    size_t used, room;
    struct tw_path_log_executor *executor;
};

struct tw_path_log_results {
    struct tw_wait *waits; /* arrays, for the caller to free */
    struct tw_share *critical;
    struct tw_interval *stretches;
};

/* `parts` is as for tw_causes_new(). */
void tw_path_log_open(struct tw_path_log *log, size_t threads, int parts);

static inline uint32_t tw_path_log_hold(struct tw_path_log *log, uint32_t chain)
{
    log->holders[chain]++;
    return chain;
}

void tw_path_log_drop(struct tw_path_log *log, uint32_t chain);

/* As tw_chain_extend(), with an array of shares. */
uint32_t tw_path_log_extend(struct tw_path_log *log, uint32_t chain, const struct tw_share *shares,
                            const struct tw_interval *stretch);

/* As tw_causes_add(). */
void tw_path_log_wait(struct tw_path_log *log, const struct tw_wait_interval *wait, uint32_t late,
                      uint32_t waiter);

/* In a slice: a held chain that stands for the one which the slice before exports by this label. */
uint32_t tw_path_log_import(struct tw_path_log *log, struct tw_chain_label label);
void tw_path_log_export(struct tw_path_log *log, struct tw_chain_label label, uint32_t chain);

/* Each of these two lets go of all chains. */
struct tw_path_log_results tw_path_log_close(struct tw_path_log *log, const struct tw_model *model,
                                             uint32_t critical);
char *tw_path_log_close_slice(struct tw_path_log *log); /* as tw_pack_slice_chains() */

#endif
