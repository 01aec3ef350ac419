#include "profile/thread_states.h"

#include "base/containers.h"

void tw_standings_free(struct tw_standing *standings, struct tw_rank_state *states)
{
    TW_EACH (standing, standings) {
        TW_EACH (hold, standing->holds)
            free(hold->file);
        arrfree(standing->holds);
        arrfree(standing->operations);
    }
    TW_EACH (state, states) {
        for (ptrdiff_t i = 0; i < hmlen(state->communicators); i++)
            arrfree(state->communicators[i].ranks);
        hmfree(state->communicators);
        hmfree(state->peers);
    }
    arrfree(standings);
    arrfree(states);
}
