/* Puts the runtime together: its parts, its entries, and the note that other modules find it by. */
#include <stddef.h>

#include "core/debugger.h"
#include "core/elf_notes.h"
#include "core/entries.h"
#include "core/process.h"
#include "core/unseen_time.h"
#include "cyg_profile/budget.h"
#include "cyg_profile/calibrate.h"
#include "cyg_profile/fentry.h"
#include "cyg_profile/filtered.h"
#include "cyg_profile/regions.h"
#include "sampler/counting.h"
#include "sampler/sampler.h"
#include "wrap/callers.h"
#include "wrap/devices/calls.h"
#include "wrap/locks/contention.h"
#include "wrap/locks/waits.h"
#include "wrap/redirect/withdraw.h"

const struct tw_part *const tw_parts[] = {&tw_counting_part,    &tw_budget_part,
                                          &tw_calibration_part, &tw_filtered_part,
                                          &tw_fentry_part,      &tw_regions_part,
                                          &tw_sampler_part,     &tw_contention_part,
                                          &tw_waits_part,       &tw_debugger_part,
                                          &tw_unseen_time_part, &tw_callers_part,
                                          &tw_devices_part,     NULL};

__attribute__((used)) const struct tw_entries tw_entries = {
    .version = TW_ENTRIES_VERSION,
    .size = sizeof(struct tw_entries),
#define TW_ENTRY(result, name, parameters) .name = tw_##name,
#include "core/entries.def"
#undef TW_ENTRY
};

const struct tw_entries *const tw_own_runtime = &tw_entries;

TW_RUNTIME_NOTE(tw_entries);

__attribute__((constructor(101))) static void withdraw_early(void)
{
    tw_withdraw_idle_wrappers();
}
