/* Findings about what the compiler made of the hot code. */
#include "profile/loops.h"

#include "analysis/brief_names.h"
#include "analysis/findings/finder.h"

enum {
    MOST_SCALAR_LOOPS = 3,
    FEWEST_SAMPLES = 20
};

/* Shares of the run's active time. */
static const double notable_loop = 0.05, notable_build = 0.2;

static bool is_notable(const struct tw_model *model, double time_s, double share)
{
    const struct tw_run *run = &model->run;
    double with_cpu_s = run->active_s;
    TW_EACH (thread, model->threads)
        with_cpu_s -= isnan(thread->descheduled_s) ? 0 : thread->descheduled_s;
    return time_s >= share * with_cpu_s &&
           time_s * (double)run->samples >= FEWEST_SAMPLES * run->sampled_s;
}

/* Code in a function is on the critical path as much as that function is. */
static double wall_time_of(const struct tw_model *model, const struct tw_function *function,
                           double time_s)
{
    double self_s = function->times.estimated_self_s;
    if (self_s < time_s / 2)
        return time_s / tw_concurrency(model);
    /* Samples may add up to a little more than the function's time. A part must not outrank it. */
    double part = time_s > 1.2 * self_s ? time_s / self_s : fmin(time_s / self_s, 0.999);
    return part * tw_wall_time_in(model, function);
}

static const char *loop_phrase(struct tw_finder *finder, const struct tw_loop *loop)
{
    const struct tw_function *function = &finder->model->functions[loop->function];
    const char *place = tw_phrase_keep(finder, tw_loop_place(loop));
    const char *name = tw_phrase_keep(finder, tw_brief_name(function));
    return TW_PHRASE("the loop at %s, in %s,", place, name);
}

static const char *advice_for(const struct tw_loop *loop)
{
    if (loop->has_hook)
        return "Rebuild with TRACE_WRAP_FLAGS=--trace-hooks=fentry, and look again.";
    if (tw_stands_out(&loop->own, loop->own.libm_s))
        return loop->compilation.by_clang
                   ? "Try -ffast-math -fveclib=libmvec; -Rpass-analysis=loop-vectorize says more."
                   : "Try -O3 -ffast-math, for a vector libm; -fopt-info-vec-missed says more.";
    if (loop->compilation.by_clang)
        return "Compile with -Rpass-analysis=loop-vectorize, which says why.";
    if (loop->compilation.is_below_o3)
        return "Try -O3. If it stays scalar, -fopt-info-vec-missed says why.";
    return loop->compilation.by_gcc
               ? "Compile with -fopt-info-vec-missed, which says why."
               : "Ask why: -fopt-info-vec-missed, or Clang's -Rpass-analysis=loop-vectorize.";
}

static const char *note_for(const struct tw_loop *loop)
{
    if (loop->has_hook)
        return " It holds a hook of tracewrap's, which may be why.";
    if (tw_stands_out(&loop->own, loop->own.libm_s))
        return " It calls libm for one number at a time.";
    return tw_stands_out(&loop->own, loop->own.division_s) ? " It has divisions or square roots."
                                                           : "";
}

static int by_own_time(const void *a, const void *b)
{
    return TW_ORDER(((const struct tw_loop *)b)->own.time_s,
                    ((const struct tw_loop *)a)->own.time_s);
}

/* Loops that do little floating-point arithmetic can seldom be vectorised, and are left alone. */
static bool might_be_vectorised(const struct tw_loop *loop)
{
    return tw_verdict_on(loop) == TW_SCALAR && loop->own.floating_s > loop->own.time_s / 10 &&
           !loop->is_of_system && !loop->compilation.is_unoptimised;
}

static void find_scalar_loops(struct tw_finder *finder)
{
    const struct tw_model *model = finder->model;
    struct tw_loop *loops = NULL;
    TW_EACH (loop, model->loops)
        if (might_be_vectorised(loop) && is_notable(model, loop->own.time_s, notable_loop))
            arrput(loops, *loop);
    TW_SORT(loops, by_own_time);
    for (int i = 0; i < arrlen(loops) && i < MOST_SCALAR_LOOPS; i++) {
        const struct tw_loop *loop = &loops[i];
        const struct tw_function *function = &model->functions[loop->function];
        TW_FIND(((struct tw_finding){TW_FINDING_SCALAR_LOOP, .time_s = loop->own.time_s,
                                     .gain_s = wall_time_of(model, function, loop->own.time_s),
                                     .is_tuning = true, .work = function, .line = loop->line}),
                "loop", loop_phrase(finder, loop), "note", note_for(loop), "advice",
                advice_for(loop));
    }
    arrfree(loops);
}

static void find_narrow_vectors(struct tw_finder *finder)
{
    const struct tw_model *model = finder->model;
    const char *offered = model->run.vectors;
    const struct tw_loop *largest = NULL;
    double time_s = 0, wall_s = 0;
    TW_EACH (loop, offered && *offered ? model->loops : NULL) {
        enum tw_verdict verdict = tw_verdict_on(loop);
        if ((verdict != TW_VECTORISED && verdict != TW_PARTLY_VECTORISED) ||
            loop->own.baseline_s < loop->own.time_s / 2)
            continue;
        time_s += loop->own.time_s;
        wall_s += wall_time_of(model, &model->functions[loop->function], loop->own.time_s);
        largest = !largest || loop->own.time_s > largest->own.time_s ? loop : largest;
    }
    if (!largest || !is_notable(model, time_s, notable_build))
        return;
    const struct tw_function *function = &model->functions[largest->function];
    bool is_arm = strcmp(offered, "SVE") == 0;
    TW_FIND(((struct tw_finding){TW_FINDING_NARROW_VECTORS, .time_s = time_s, .gain_s = wall_s,
                                 .is_tuning = true, .work = function, .line = largest->line}),
            "used", is_arm ? "Neon" : "SSE2", "offered", offered, "flag",
            is_arm ? "-mcpu=native" : "-march=native");
}

static void find_unoptimised_code(struct tw_finder *finder)
{
    const struct tw_model *model = finder->model;
    const struct tw_function *largest = NULL;
    double time_s = 0, wall_s = 0;
    TW_EACH (function, model->functions) {
        if (function->unoptimised_s <= 0)
            continue;
        time_s += function->unoptimised_s;
        wall_s += wall_time_of(model, function, function->unoptimised_s);
        largest = !largest || function->unoptimised_s > largest->unoptimised_s ? function : largest;
    }
    if (largest && is_notable(model, time_s, notable_build))
        TW_FIND(((struct tw_finding){TW_FINDING_UNOPTIMISED, .time_s = time_s, .gain_s = wall_s,
                                     .is_tuning = true, .work = largest}),
                NULL);
}

/* A finding about a whole function says where in it to look. */
static void name_main_loop(struct tw_finder *finder, struct tw_finding *finding)
{
    const struct tw_loop *main = NULL, *scalar = NULL;
    double scalar_s = 0;
    TW_EACH (loop, finder->model->loops) {
        if (&finder->model->functions[loop->function] != finding->work || !loop->file)
            continue;
        if (loop->sampled_s > finding->time_s / 2 && (!main || loop->depth > main->depth))
            main = loop;
        if (might_be_vectorised(loop) && (!scalar || loop->self_s > scalar->self_s))
            scalar = loop;
        scalar_s += might_be_vectorised(loop) ? loop->self_s : 0;
    }
    if (scalar && scalar != main && scalar_s > finding->time_s / 8 && scalar_s < finding->time_s &&
        is_notable(finder->model, scalar_s, 0)) {
        finding->line = scalar->line;
        free(finding->advice);
        finding->advice = tw_format("%s", advice_for(scalar));
        tw_append(&finding->text, " Scalar loops take %s of that, most of all the one at %s%s.",
                  tw_seconds(scalar_s).text, tw_phrase_keep(finder, tw_loop_place(scalar)),
                  scalar->has_hook ? ", which holds a hook of tracewrap's" : "");
    } else if (main && is_notable(finder->model, main->sampled_s, 0)) {
        finding->line = main->line;
        tw_append(&finding->text, " Most of that is in the loop at %s%s.",
                  tw_phrase_keep(finder, tw_loop_place(main)),
                  tw_verdict_on(main) == TW_VECTORISED ? ", which is vectorised" : "");
    }
}

void tw_find_loops(struct tw_finder *finder)
{
    find_unoptimised_code(finder);
    find_narrow_vectors(finder);
    find_scalar_loops(finder);
    TW_EACH (finding, finder->findings)
        if (finding->kind == TW_FINDING_FUNCTION)
            name_main_loop(finder, finding);
}
