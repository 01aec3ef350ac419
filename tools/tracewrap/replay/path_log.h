/* Matching events never looks into a chain. So it knows chains by number, and writes down what is
 * to be done with them. A keeper does that a page at a time, and can fetch ahead what it will need.
 * The keeper is the second member of the crew, if there is one, and the results are the same. */
#ifndef TW_REPLAY_PATH_LOG_H
#define TW_REPLAY_PATH_LOG_H

#include "replay/chain.h"
#include "replay/workers.h"

/* Chain 0 is the empty one, and needs no holding. */
struct tw_ledger {
    uint32_t *holders, *spare; /* arrays: by chain, and of free numbers */
    char *page;
    size_t used, room;
    uint32_t threads;
    struct tw_keeper *keeper; /* NULL if it is another process */
};

struct tw_ledger_results {
    struct tw_wait *waits; /* arrays, for the caller to free */
    struct tw_share *critical;
    struct tw_interval *stretches;
};

/* Stretches are kept only if the keeper is not `shared`. */
void tw_ledger_open(struct tw_ledger *ledger, size_t threads, bool shared);

static inline uint32_t tw_ledger_hold(struct tw_ledger *ledger, uint32_t chain)
{
    ledger->holders[chain]++;
    return chain;
}

void tw_ledger_drop(struct tw_ledger *ledger, uint32_t chain);

/* As tw_chain_extend(), with an array of shares. */
uint32_t tw_ledger_extend(struct tw_ledger *ledger, uint32_t chain, const struct tw_share *shares,
                          const struct tw_interval *stretch);

/* As tw_causes_add(). */
void tw_ledger_wait(struct tw_ledger *ledger, const struct tw_wait_interval *wait, uint32_t late,
                    uint32_t waiter);

/* Lets go of all chains. No feed may be open. */
struct tw_ledger_results tw_ledger_close(struct tw_ledger *ledger, const struct tw_model *model,
                                         uint32_t critical);

/* The other member's side. */
void tw_ledger_serve(const struct tw_envelope *parcel, size_t size);

#endif
