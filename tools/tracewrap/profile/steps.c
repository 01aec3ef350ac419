#include "profile/steps.h"

void tw_repetition_free(struct tw_repetition *repetition)
{
    if (!repetition)
        return;
    TW_EACH (call, repetition->calls)
        free(call->record);
    TW_EACH (thread, repetition->threads) {
        TW_EACH (excerpt, thread->excerpts)
            arrfree(excerpt->points);
        arrfree(thread->excerpts);
        arrfree(thread->long_calls);
    }
    if (repetition->steps) {
        free(repetition->steps->leader.record);
        arrfree(repetition->steps->slow);
        arrfree(repetition->steps->changes);
    }
    arrfree(repetition->calls);
    arrfree(repetition->threads);
    free(repetition->steps);
    free(repetition);
}
