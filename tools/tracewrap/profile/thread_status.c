#include "profile/thread_status.h"

#include "base/containers.h"

void tw_thread_statuses_free(struct tw_thread_status *statuses, struct tw_rank_state *states)
{
    TW_EACH (status, statuses) {
        TW_EACH (hold, status->holds)
            free(hold->file);
        arrfree(status->holds);
        arrfree(status->operations);
        free(status->command.queue);
    }
    TW_EACH (state, states) {
        for (ptrdiff_t i = 0; i < hmlen(state->communicators); i++)
            arrfree(state->communicators[i].ranks);
        hmfree(state->communicators);
        hmfree(state->peers);
    }
    arrfree(statuses);
    arrfree(states);
}
