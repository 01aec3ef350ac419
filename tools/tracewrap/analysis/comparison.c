#include "analysis/comparison.h"

#include <math.h>

#include "analysis/run_times.h"
#include "profile/late_work.h"

/* A change below this share of the whole is not listed. */
static const double negligible = 0.005;

/* One thing's times in every run. */
struct item {
    char *key;
    const struct tw_model *model; /* a run that has it, and where */
    int node;
    bool sampled;
    double *sum_s[TW_SIDES], *slowest_s[TW_SIDES]; /* arrays, by run */
};

struct comparer {
    struct tw_comparison *result;
    struct item *items[TW_SUBJECTS]; /* hash maps */
    struct {
        char *key;
        int value;
    } * timed, *paths; /* functions that some run has timed; numbers for call paths */
    struct {
        char *key;
        const char *value; /* NULL if several fit */
    } * full_names;        /* by bare name and file, with and without the line */
    bool has_hooks;        /* some run has timed a function other than main */
    double sample_s;       /* what one sample stands for, in the units of the comparison */
    double whole_s;        /* the largest run's active time, likewise */
};

static char *bare_key(const struct tw_function *function, const char *bare, bool with_line)
{
    return tw_format("%s:%d %s", basename(function->file), with_line ? function->line : -1, bare);
}

static void note_full_names(struct comparer *comparer, const struct tw_model *model)
{
    TW_EACH (function, model->functions) {
        if (!function->file || function->is_construct || function->is_outlined)
            continue;
        char *bare = tw_bare_name(function->name);
        for (int with_line = 0; with_line < 2 && strcmp(bare, function->name) != 0; with_line++) {
            char *key = bare_key(function, bare, with_line);
            bool is_new = shgeti(comparer->full_names, key) < 0;
            const char *known = is_new ? function->name : shget(comparer->full_names, key);
            shput(comparer->full_names, key,
                  known && strcmp(known, function->name) == 0 ? known : NULL);
            free(key);
        }
        free(bare);
    }
}

/* A static C++ function has its full name only in a build that keeps a copy of it out of line. */
static const char *full_name(struct comparer *comparer, const struct tw_function *function)
{
    const char *name = NULL;
    for (int with_line = 1; function->file && !name && with_line >= 0; with_line--) {
        char *key = bare_key(function, function->name, with_line);
        name = shget(comparer->full_names, key);
        free(key);
    }
    return name ? name : function->name;
}

static char *identity(struct comparer *comparer, const struct tw_function *function)
{
    return tw_format("%d %s %s", function->kind, function->file ? basename(function->file) : "",
                     full_name(comparer, function));
}

static void note_timed_functions(struct comparer *comparer, const struct tw_model *model)
{
    TW_EACH (function, model->functions) {
        char *key = identity(comparer, function);
        if (function->timed || function->retired)
            shput(comparer->timed, key, 1);
        comparer->has_hooks |= (function->timed || function->retired) &&
                               function->kind == TW_KIND_FUNCTION && !function->is_construct &&
                               strcmp(function->name, "main") != 0;
        free(key);
    }
}

/* ---- Adding up ---- */

static void add_time(struct comparer *comparer, enum tw_subject subject, const char *key,
                     const struct tw_compared_run *run, int owner, int node)
{
    if (shgeti(comparer->items[subject], key) < 0) {
        struct item item = {.key = (char *)key, .model = run->model, .node = owner};
        for (int side = 0; side < TW_SIDES; side++)
            for (int i = 0; i < comparer->result->runs[side]; i++) {
                arrput(item.sum_s[side], 0);
                arrput(item.slowest_s[side], 0);
            }
        shputs(comparer->items[subject], item);
    }
    struct item *item = shgetp(comparer->items[subject], key);
    const struct tw_function *function = tw_node_function(run->model, node);
    const struct tw_times *times = &run->model->nodes[node].times;
    double off_cpu_s =
        tw_is_command(function) ? times->estimated_self_s : times->no_cpu_s + times->blocked_s;
    double left_out_s = comparer->result->by_cpu ? off_cpu_s : 0;
    double time_s = fmax(0, times->estimated_self_s - left_out_s) * run->scale;
    double share = run->model->run.ranks > 1
                       ? fmin(1, function->slowest_rank_s /
                                     (function->times.estimated_self_s - function->times.no_cpu_s))
                       : 1;
    item->sum_s[run->side][run->index] += time_s;
    item->slowest_s[run->side][run->index] += time_s * share;
    item->sampled |= node == owner && !tw_is_fully_timed(function);
}

/* What a node inherits from its callers. */
struct position {
    int owner; /* the node that its time counts for */
    int path;  /* the owner's number, the same in every run */
    bool owner_is_timed, in_region;
};

/* Where hooks do not reach, the samples name the program's functions. */
static bool is_named_by_samples(const struct comparer *comparer, const struct tw_model *model,
                                int node, struct position position)
{
    const struct tw_function *function = tw_node_function(model, node);
    return !tw_is_wrapped_call(tw_node_function(model, position.owner)) &&
           !(comparer->has_hooks && position.owner_is_timed && function->file) &&
           tw_program_code(model, node) == node;
}

/* A function stands for itself if any run has timed it, whether or not this one has. So retiring
 * and inlining move no time. */
static void add_node(struct comparer *comparer, const struct tw_compared_run *run, int node,
                     struct position position)
{
    const struct tw_function *function = tw_node_function(run->model, node);
    char *key = identity(comparer, function);
    bool timed = shget(comparer->timed, key);
    if (timed || position.owner == TW_ROOT ||
        is_named_by_samples(comparer, run->model, node, position)) {
        char *step = tw_format("%d %s", position.path, key);
        int next = (int)shlen(comparer->paths) + 1;
        if (shgeti(comparer->paths, step) < 0)
            shput(comparer->paths, step, next);
        position = (struct position){node, shget(comparer->paths, step), timed, position.in_region};
        free(step);
    }
    free(key);
    position.in_region |= run->region && strcmp(function->name, run->region->name) == 0;
    if (position.in_region && run->model->nodes[node].times.estimated_self_s > 0) {
        const struct tw_function *owner = tw_node_function(run->model, position.owner);
        char *path_key = tw_format("%d", position.path), *function_key = identity(comparer, owner);
        add_time(comparer, tw_is_wait(owner) ? TW_OF_WAIT : TW_OF_PATH, path_key, run,
                 position.owner, node);
        if (!tw_is_wait(owner))
            add_time(comparer, TW_OF_FUNCTION, function_key, run, position.owner, node);
        free(path_key);
        free(function_key);
    }
    TW_EACH (child, run->model->nodes[node].children)
        add_node(comparer, run, *child, position);
}

static void add_run(struct comparer *comparer, const struct tw_compared_run *run)
{
    const struct tw_run *about = &run->model->run;
    comparer->whole_s =
        fmax(comparer->whole_s,
             (comparer->result->by_cpu ? about->sampled_s : about->active_s) * run->scale);
    if (about->samples)
        comparer->sample_s =
            fmax(comparer->sample_s, about->sampled_s / (double)about->samples * run->scale);
    TW_EACH (child, run->model->nodes[TW_ROOT].children)
        add_node(comparer, run, *child,
                 (struct position){.owner = TW_ROOT, .in_region = !run->region});
}

/* ---- Judging ---- */

static const char **path_of(const struct tw_model *model, int node, bool whole)
{
    const char **path = NULL;
    for (; node != TW_ROOT && (whole || !path); node = model->nodes[node].parent)
        arrins(path, 0, tw_node_function(model, node)->name);
    return path;
}

static enum tw_evidence judge_item(const struct comparer *comparer, struct item *item,
                                   const struct tw_difference *difference)
{
    enum tw_evidence of_sum = tw_test_difference(item->sum_s[TW_BASE], item->sum_s[TW_NEW]);
    enum tw_evidence of_slowest =
        tw_test_difference(item->slowest_s[TW_BASE], item->slowest_s[TW_NEW]);
    if (of_sum != TW_UNTESTED)
        return of_sum == TW_REAL ? TW_REAL : of_slowest;
    const double *sum_s = difference->sum_s;
    double sampling_error_s =
        item->sampled ? sqrt((sum_s[TW_BASE] + sum_s[TW_NEW]) * comparer->sample_s) : 0;
    return fabs(difference->change_s) < 2 * sampling_error_s ? TW_NOISE : TW_UNTESTED;
}

/* One rank's growth holds up all the others. With more ranks, the sum shows where scaling is lost.
 */
static double weigh(const struct tw_comparison *result, const struct tw_difference *difference)
{
    double of_sum_s = difference->sum_s[TW_NEW] - difference->sum_s[TW_BASE];
    double of_slowest_s = (difference->slowest_s[TW_NEW] - difference->slowest_s[TW_BASE]) *
                          fmax(1, result->ranks[TW_NEW]);
    return result->ranks[TW_BASE] == result->ranks[TW_NEW] && fabs(of_slowest_s) > fabs(of_sum_s)
               ? of_slowest_s
               : of_sum_s;
}

static int by_weight(const void *a, const void *b, void *context)
{
    const struct tw_comparison *result = context;
    const struct tw_difference *left = a, *right = b;
    bool growth_first = result->time_s[TW_NEW] >= result->time_s[TW_BASE] ||
                        result->ranks[TW_BASE] != result->ranks[TW_NEW];
    int order = (left->evidence == TW_NOISE) - (right->evidence == TW_NOISE);
    order = order
                ? order
                : ((right->change_s > 0) == growth_first) - ((left->change_s > 0) == growth_first);
    return order ? order : TW_ORDER(fabs(right->change_s), fabs(left->change_s));
}

static void judge_items(struct comparer *comparer, enum tw_subject subject)
{
    struct tw_difference **list = &comparer->result->differences[subject];
    for (ptrdiff_t i = 0; i < shlen(comparer->items[subject]); i++) {
        struct item *item = &comparer->items[subject][i];
        struct tw_difference difference = {.function = tw_node_function(item->model, item->node)};
        for (int side = 0; side < TW_SIDES; side++) {
            difference.sum_s[side] = tw_median(item->sum_s[side]);
            difference.slowest_s[side] = tw_median(item->slowest_s[side]);
        }
        difference.change_s = weigh(comparer->result, &difference);
        difference.evidence = judge_item(comparer, item, &difference);
        if (fabs(difference.change_s) > negligible * comparer->whole_s) {
            difference.path = path_of(item->model, item->node, subject != TW_OF_FUNCTION);
            arrput(*list, difference);
        }
        for (int side = 0; side < TW_SIDES; side++) {
            arrfree(item->sum_s[side]);
            arrfree(item->slowest_s[side]);
        }
    }
    shfree(comparer->items[subject]);
    TW_SORT_WITH(*list, by_weight, comparer->result);
}

char *tw_compare(struct tw_comparison *result, struct tw_model *const sides[TW_SIDES])
{
    struct comparer comparer = {.result = result};
    struct tw_compared_run *runs = NULL;
    char *error = tw_compare_run_times(result, sides, &runs);
    if (error) {
        arrfree(runs);
        return error;
    }
    sh_new_arena(comparer.timed);
    sh_new_arena(comparer.paths);
    for (int subject = 0; subject < TW_SUBJECTS; subject++)
        sh_new_arena(comparer.items[subject]);
    sh_new_arena(comparer.full_names);
    for (int side = 0; side < TW_SIDES; side++)
        TW_EACH (model, sides[side])
            note_full_names(&comparer, model);
    for (int side = 0; side < TW_SIDES; side++)
        TW_EACH (model, sides[side])
            note_timed_functions(&comparer, model);
    TW_EACH (run, runs)
        add_run(&comparer, run);
    for (int subject = 0; subject < TW_SUBJECTS; subject++)
        judge_items(&comparer, subject);
    arrfree(runs);
    shfree(comparer.full_names);
    shfree(comparer.timed);
    shfree(comparer.paths);
    return NULL;
}

static bool has_grown(const double time_s[TW_SIDES], enum tw_evidence evidence, double percent)
{
    return evidence != TW_NOISE && time_s[TW_NEW] > time_s[TW_BASE] * (1 + percent / 100);
}

enum tw_judgement tw_judge(const struct tw_comparison *comparison, double percent)
{
    if (comparison->is_incomplete)
        return TW_CANNOT_JUDGE;
    if (!has_grown(comparison->time_s, comparison->evidence, percent))
        return TW_PASSES;
    return comparison->lacked_cpu &&
                   !has_grown(comparison->work_s, comparison->work_evidence, percent)
               ? TW_LACKED_CPU
               : TW_REGRESSES;
}

void tw_comparison_free(struct tw_comparison *comparison)
{
    for (int subject = 0; subject < TW_SUBJECTS; subject++) {
        TW_EACH (difference, comparison->differences[subject])
            arrfree(difference->path);
        arrfree(comparison->differences[subject]);
    }
    tw_free_texts(comparison->warnings);
}
