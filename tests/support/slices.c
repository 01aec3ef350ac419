#include "support/slices.h"

#include <math.h>

#include "replay/divided.h"

struct row {
    struct row_key {
        int kind, process, node, cause_thread, cause_node;
    } key;
    double value;
};

static void add(struct row **rows, struct row_key key, double seconds)
{
    seconds += hmget(*rows, key);
    hmput(*rows, key, seconds);
}

static void add_pass(const struct tw_pass *pass, double sign, struct row **waits,
                     struct row **critical)
{
    TW_EACH (wait, pass->waits)
        add(waits,
            (struct row_key){wait->kind, wait->process, wait->node, wait->cause_thread,
                             wait->cause_node},
            sign * wait->wait_s);
    TW_EACH (share, pass->critical)
        add(critical, (struct row_key){.cause_thread = share->thread, .cause_node = share->node},
            sign * share->seconds);
}

static double size_of(const struct row *rows)
{
    double sum = 0;
    for (ptrdiff_t i = 0; i < hmlen(rows); i++)
        sum += fabs(rows[i].value);
    return sum;
}

struct slice_comparison compare_slices(const struct tw_model *model, int count)
{
    struct row *waits = NULL, *critical = NULL;
    tw_align_clocks(model);
    struct tw_pass whole = {.to_s = tw_recorded_span(model).to_s, .tracing = true}, cut = whole;
    tw_run_pass(model, &whole);
    add_pass(&whole, 1, &waits, &critical);
    struct slice_comparison result = {.was_cut = tw_run_in_slices(model, &cut, count),
                                      .waits_s = size_of(waits),
                                      .length_s = size_of(critical),
                                      .unmatched = whole.unmatched};
    if (result.was_cut) {
        add_pass(&cut, -1, &waits, &critical);
        result.waits_differ_s = size_of(waits);
        result.critical_differs_s = size_of(critical);
        result.end_differs_s = fabs(whole.to_s - cut.to_s);
        result.unmatched_in_slices = cut.unmatched;
    }
    tw_pass_free_results(&whole);
    tw_pass_free_results(&cut);
    hmfree(waits);
    hmfree(critical);
    return result;
}
