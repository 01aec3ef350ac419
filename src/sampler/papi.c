/* Records the overflows of PAPI's events as samples. counting.c runs them, and PAPI brings its own
 * signal. */
#include "common/papi.h"

#include <errno.h>

#include "arch/floats.h"
#include "core/process.h"
#include "sampler/papi_sets.h"
#include "sampler/record.h"

static void record_overflows(const struct tw_papi_set *set, long long vector, const void *context)
{
    int members[TW_MAX_PAPI_EVENTS], count = TW_MAX_PAPI_EVENTS;
    if (tw_papi.get_overflow_event_index(set->handle, vector, members, &count) != 0)
        return;
    for (int i = 0; i < count; i++) {
        int event = (size_t)members[i] < set->count ? set->members[members[i]].event : -1;
        if (event < 0)
            continue;
        struct tw_sample sample = {.weight = tw_process.settings.events.each[event].period};
        tw_sample_record(tw_self, (size_t)event, &sample, context);
    }
}

void tw_papi_overflowed(int handle, void *address, long long vector, void *context)
{
    const struct tw_papi_sets *sets =
        tw_self && tw_self->record ? tw_sampling_of(tw_self)->papi_sets : NULL;
    (void)address;
    if (!sets || !context || !tw_is_recording() || !tw_samples_wanted(tw_self))
        return;
    int saved_errno = errno;
    uint64_t signals = tw_signals_block();
    TW_HOLD_FLOATS();
    tw_sampling_of(tw_self)->in_handler = true;
    for (size_t i = 0; i < sets->count; i++)
        if (sets->each[i].handle == handle)
            record_overflows(&sets->each[i], vector, context);
    tw_sampling_of(tw_self)->in_handler = false;
    tw_signals_restore(signals);
    errno = saved_errno;
}
