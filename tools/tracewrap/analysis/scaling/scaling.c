/* Puts the runs in order, checks that they can be compared, and finds each size's speed-up. */
#include "analysis/scaling/scaling.h"

#include <math.h>

#include "base/units.h"

static int by_size(const void *a, const void *b)
{
    const struct tw_scaled_run *left = a, *right = b;
    int order = TW_ORDER(left->pop.workers, right->pop.workers);
    order = order ? order : TW_ORDER(left->pop.ranks, right->pop.ranks);
    return order ? order : strcmp(left->directory, right->directory);
}

/* The share of one run's work that is in functions which the other has too. */
static double share_in_common(const struct tw_scaled_run *one, const struct tw_scaled_run *other)
{
    struct tw_scaled_function *others = other->functions;
    double all_s = 0, common_s = 0;
    for (ptrdiff_t i = 0; i < shlen(one->functions); i++) {
        all_s += one->functions[i].work_s;
        common_s += shgeti(others, one->functions[i].key) >= 0 ? one->functions[i].work_s : 0;
    }
    return all_s > 0 ? common_s / all_s : 1;
}

/* A program is often built once for each size, under as many names. */
static bool is_same_program(const struct tw_scaled_run *a, const struct tw_scaled_run *b)
{
    bool have_mains = a->main_file && b->main_file;
    if (have_mains && strcmp(a->main_file, b->main_file) != 0)
        return false;
    double needed = have_mains || strcmp(a->program, b->program) == 0 ? 0.2 : 0.9;
    return fmax(share_in_common(a, b), share_in_common(b, a)) >= needed;
}

static void judge_runs(struct tw_scaling *scaling)
{
    const struct tw_scaled_run *starved = NULL, *estimated = NULL;
    TW_EACH (run, scaling->runs) {
        if (run->no_cpu_s > (starved ? starved->no_cpu_s / starved->wall_s : 0.05) * run->wall_s)
            starved = run;
        estimated = run->has_critical_path ? estimated : run;
    }
    if (starved)
        arrput(scaling->warnings,
               tw_format(
                   "The run %s lacked CPUs for %s of its time. That is the machine's doing, not "
                   "the program's, and it also distorts the efficiencies. Run it again with a CPU "
                   "for each thread.",
                   starved->directory, tw_percent(starved->no_cpu_s, starved->wall_s).text));
    if (estimated)
        arrput(scaling->warnings,
               tw_format(
                   "The run %s has no timeline that shows who waited for whom, so its losses are "
                   "estimated from totals.",
                   estimated->directory));
}

static struct tw_size size_from(const struct tw_scaled_run *first, const struct tw_scaled_run *end)
{
    struct tw_size size = {.runs = first};
    double squares = 0;
    for (const struct tw_scaled_run *run = first;
         run < end && run->pop.workers == first->pop.workers && run->pop.ranks == first->pop.ranks;
         run++) {
        size.count++;
        size.wall_s += run->wall_s;
        squares += run->wall_s * run->wall_s;
    }
    size.wall_s /= size.count;
    size.noise_s =
        size.count > 1
            ? sqrt(fmax(0, squares / size.count - size.wall_s * size.wall_s) / (size.count - 1))
            : NAN;
    return size;
}

/* In weak scaling, the work grows with the workers, and the speed-up allows for that. */
static void find_speedups(struct tw_scaling *scaling)
{
    const struct tw_size *smallest = scaling->sizes;
    double useful_s = 0;
    for (int i = 0; i < smallest->count; i++)
        useful_s += smallest->runs[i].pop.useful_s / smallest->count;
    TW_EACH (size, scaling->sizes) {
        size->ideal = (double)size->runs->pop.workers / smallest->runs->pop.workers;
        double work = scaling->is_weak ? size->ideal : 1;
        size->speedup = work * smallest->wall_s / size->wall_s;
        for (int i = 0; i < size->count; i++) {
            struct tw_scaled_run *run = &scaling->runs[size->runs - scaling->runs + i];
            run->speedup = work * smallest->wall_s / run->wall_s;
            run->computation_scaling = work * useful_s / run->pop.useful_s;
        }
    }
}

char *tw_find_scaling(struct tw_scaling *scaling)
{
    if (!scaling->runs)
        return tw_format("scaling needs runs");
    TW_SORT(scaling->runs, by_size);
    const struct tw_scaled_run *first = scaling->runs, *end = first + arrlen(first);
    TW_EACH (run, scaling->runs)
        if (!is_same_program(first, run))
            return tw_format("the runs %s and %s are of different programs, %s and %s",
                             first->directory, run->directory, first->program, run->program);
    if (first->pop.workers == end[-1].pop.workers) {
        char *size = tw_size_text(&first->pop);
        char *error =
            tw_format("scaling needs runs of two sizes or more, and these all have as many "
                      "workers as %s; `tracewrap diff` compares runs of one size",
                      size);
        free(size);
        return error;
    }
    for (const struct tw_scaled_run *run = first; run < end; run += arrlast(scaling->sizes).count)
        arrput(scaling->sizes, size_from(run, end));
    judge_runs(scaling);
    find_speedups(scaling);
    tw_find_losses(scaling);
    return NULL;
}

void tw_scaling_free(struct tw_scaling *scaling)
{
    TW_EACH (run, scaling->runs) {
        for (ptrdiff_t i = 0; i < shlen(run->functions); i++) {
            free(run->functions[i].name);
            free(run->functions[i].brief_name);
            free(run->functions[i].file);
        }
        shfree(run->functions);
        free(run->directory);
        free(run->program);
        free(run->main_file);
    }
    arrfree(scaling->runs);
    arrfree(scaling->sizes);
    arrfree(scaling->losses);
    tw_free_texts(scaling->warnings);
}
