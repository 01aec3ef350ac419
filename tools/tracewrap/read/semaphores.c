#include "read/semaphores.h"

#include "base/containers.h"

/* Waiting at one label, a lock's or a call's. */
struct tally {
    uint32_t key;
    double all, for_turn;
};

static void add(struct tally **tallies, uint32_t label, double all, double for_turn)
{
    struct tally sum = hmgets(*tallies, label);
    hmputs(*tallies, ((struct tally){label, sum.all + all, sum.for_turn + for_turn}));
}

static bool is_mostly_turns(struct tally tally)
{
    return tally.for_turn > tally.all / 2;
}

void tw_mark_turn_taking(struct tw_stored_process *process)
{
    struct tally *locks = NULL, *calls = NULL;
    for (ptrdiff_t i = 0; i < hmlen(process->threads); i++) {
        TW_EACH (row, process->threads[i].locks)
            add(&locks, row->lock, (double)row->wait_ticks, 0);
        TW_EACH (row, process->threads[i].blame)
            if (!row->waiter && !row->idle)
                add(&locks, row->lock, 0, (double)row->ticks);
    }
    for (ptrdiff_t i = 0; i < hmlen(process->threads); i++)
        TW_EACH (row, process->threads[i].locks) {
            const struct tw_path_row *path = tw_stored_path(&process->threads[i], row->path);
            double weight = (double)row->wait_ticks + 1; /* a call that never waited counts too */
            if (path)
                add(&calls, path->label, weight,
                    is_mostly_turns(hmgets(locks, row->lock)) ? weight : 0);
        }
    for (ptrdiff_t i = 0; i < hmlen(calls); i++) {
        struct tw_stored_label *label = hmgetp_null(process->labels, calls[i].key);
        if (label && label->kind == TW_LABEL_WAITING && is_mostly_turns(calls[i]))
            label->takes_turns = true;
    }
    hmfree(locks);
    hmfree(calls);
}
