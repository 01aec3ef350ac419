/* thin_again FULL THINNED: the top causes of a run whose timeline is whole, and what is estimated
 * for that very run from the parts of it that a thinned run of the same job has kept. */
#include <math.h>
#include <stdio.h>

#include "analysis/estimates/estimates.h"
#include "profile/late_work.h"
#include "profile/load/load.h"

const char tw_program_name[] = "thin_again";

enum {
    SHOWN = 3
};

static void load(struct tw_model *model, const char *path)
{
    char *error =
        tw_model_load(model, path, (struct tw_selection){.rank = TW_EVERY, .thread = TW_EVERY});
    if (error)
        tw_die("%s", error);
    tw_align_clocks(model);
}

static int by_time(const void *a, const void *b)
{
    return TW_ORDER(((const struct tw_seconds_by_index *)b)->value,
                    ((const struct tw_seconds_by_index *)a)->value);
}

/* An array by function and thread, the largest first. `coverage` is NULL for the whole timeline. */
static struct tw_seconds_by_index *causes_of(const struct tw_model *model,
                                             const struct tw_time_span *coverage)
{
    struct tw_time_span span = tw_recorded_span(model);
    struct tw_pass pass = {.from_s = span.from_s, .to_s = span.to_s, .tracing = true};
    struct tw_seconds_by_index *sums = NULL;
    if (coverage)
        tw_estimate_pass(model, coverage, &pass);
    else
        tw_run_pass(model, &pass);
    TW_EACH (wait, pass.waits)
        if (wait->cause_node != TW_ROOT && wait->cause_thread != TW_NONE)
            tw_add_seconds(&sums,
                           model->nodes[wait->cause_node].function * (int)arrlen(model->threads) +
                               wait->cause_thread,
                           wait->wait_s);
    struct tw_seconds_by_index *causes = TW_COPY(sums, hmlenu(sums));
    TW_SORT(causes, by_time);
    hmfree(sums);
    arrfree(pass.waits);
    arrfree(pass.critical);
    return causes;
}

static void compare(const struct tw_model *model, int threads, struct tw_seconds_by_index cause,
                    const struct tw_seconds_by_index *estimates)
{
    const char *name = model->functions[cause.key / threads].name;
    ptrdiff_t place = 0;
    while (place < arrlen(estimates) && estimates[place].key != cause.key)
        place++;
    double estimate_s = place < arrlen(estimates) ? estimates[place].value : 0;
    printf("  %-44.*s %8.2f %12.2f (%td) %+7.1f%%  within 10%%\n", (int)strcspn(name, "("), name,
           100 * cause.value / model->run.wall_s, 100 * estimate_s / model->run.wall_s, place + 1,
           100 * (estimate_s / cause.value - 1));
}

int main(int argc, char **argv)
{
    if (argc != 3)
        tw_die("usage: thin_again FULL THINNED");
    struct tw_model full, thinned;
    load(&full, argv[1]);
    load(&thinned, argv[2]);
    struct tw_time_span *coverage = tw_find_coverage(&thinned);
    double scale = tw_recorded_span(&full).to_s / tw_recorded_span(&thinned).to_s, kept_s = 0;
    TW_EACH (span, coverage) {
        *span = (struct tw_time_span){span->from_s * scale, span->to_s * scale};
        kept_s += span->to_s - span->from_s;
    }
    struct tw_seconds_by_index *exact = causes_of(&full, NULL),
                               *estimates = causes_of(&full, coverage);
    printf("\n%td spans cover %.1f%% of %.1f s.\n%-46s %8s %16s %8s  %s\n", arrlen(coverage),
           100 * kept_s / full.run.wall_s, full.run.wall_s, "top causes, in % of the run", "full",
           "thinned (place)", "error", "target");
    int threads = (int)arrlen(full.threads);
    for (ptrdiff_t i = 0; threads > 0 && i < SHOWN && i < arrlen(exact); i++)
        compare(&full, threads, exact[i], estimates);
    arrfree(exact);
    arrfree(estimates);
    arrfree(coverage);
    tw_model_free(&full);
    tw_model_free(&thinned);
    return 0;
}
