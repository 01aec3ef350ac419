/* Takes the upkeep of chains (chain.h) out of the matching of events. Matching never looks into a
 * chain, so it knows chains by number and logs what is to be done with them. An executor carries
 * the log out a block at a time, and so can prefetch. In a parallel report the executor is on rank
 * 1; the results are the same. */
#ifndef TW_REPLAY_PATH_LOG_H
#define TW_REPLAY_PATH_LOG_H

#include "replay/chain.h"
#include "replay/transport.h"

/* Chain 0 is the empty one, and needs no holding. */
struct tw_path_log {
    uint32_t *holders, *spare; /* arrays: by chain, and of free numbers */
    char *block;
    size_t used, room;
    uint32_t threads;
    struct tw_path_log_executor *executor; /* NULL if it is another process */
};

struct tw_path_log_results {
    struct tw_wait *waits; /* arrays, for the caller to free */
    struct tw_share *critical;
    struct tw_interval *stretches;
};

/* Stretches are kept only if the executor is not `shared` with another rank. */
void tw_path_log_open(struct tw_path_log *log, size_t threads, bool shared);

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

/* Lets go of all chains. No batch reader may be open. */
struct tw_path_log_results tw_path_log_close(struct tw_path_log *log, const struct tw_model *model,
                                             uint32_t critical);

/* The worker's side. */
void tw_path_log_serve(const struct tw_transport_header *message, size_t size);

#endif
