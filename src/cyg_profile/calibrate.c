#include "cyg_profile/calibrate.h"

#include "core/entries.h"
#include "core/stack.h"
#include "output/file.h"

enum {
    BATCHES = 8,
    CALLS = 32,
    KEY = 1
};

/* The real hooks, as a shared library reaches them. */
__attribute__((noinline)) static void empty_function(void)
{
    uintptr_t sp = TW_CALLER_SP() - 2 * sizeof(uintptr_t);
    uintptr_t call_site = (uintptr_t)__builtin_return_address(0);
    tw_function_enter(KEY, call_site, sp, KEY);
    tw_function_exit(KEY, call_site, sp, KEY);
    TW_BARRIER();
}

/* The fastest batch is the one that nothing interrupted. */
static void time_batches(struct tw_thread *thread, const struct tw_path_totals *totals)
{
    static uint32_t discarded[CALLS * 8];
    uint64_t best = UINT32_MAX / TW_COST_SCALE;
    for (int batch = 0; batch < BATCHES; batch++) {
        thread->events.cursor = discarded;
        thread->events.limit = discarded + sizeof discarded / sizeof *discarded;
        uint64_t inner = totals->ticks, start = tw_ticks();
        for (int call = 0; call < CALLS; call++)
            empty_function();
        uint64_t whole = tw_ticks() - start;
        if (whole < best) {
            best = whole;
            tw_header->call_cost = (uint32_t)(whole * TW_COST_SCALE / CALLS);
            tw_header->inner_cost = (uint32_t)((totals->ticks - inner) * TW_COST_SCALE / CALLS);
        }
    }
}

static void process_begin(struct tw_thread *thread, bool forked)
{
    if (forked || tw_process.settings.mode == TW_MODE_SAMPLING)
        return;
    /* The slow path looks the label up as a function. Readers see only the other kind. */
    struct tw_label *label = tw_label_get(TW_LABEL_CALIBRATION, KEY, 0, NULL);
    struct tw_path *path = label ? tw_stack_path(thread, label) : NULL;
    if (!path)
        return;
    uint64_t signals = tw_signals_block();
    struct tw_events events = thread->events;
    label->kind = TW_LABEL_FUNCTION;
    thread->calls_to_review = INT64_MAX;
    time_batches(thread, &path->stored.totals[thread->paused]);
    label->kind = TW_LABEL_CALIBRATION;
    thread->events = events;
    tw_thread_update_deadline(thread);
    tw_signals_restore(signals);
}

const struct tw_part tw_calibration_part = {.process_begin = process_begin};
