/* Keeps what a thread recorded about its repeated calls, and about the slow ones. */
#include "profile/steps.h"

#include "profile/load/loader.h"
#include "profile/lookup.h"
#include "profile/tracks.h"

enum {
    FEWEST_STEPS = 4,
    MOST_LONG_CALLS = 32,
};

/* ---- Repeated calls ---- */

static uint64_t calls_of(const struct tw_path_row *row)
{
    return row->totals[0].calls + row->totals[1].calls;
}

static int by_number(const void *a, const void *b)
{
    const struct tw_timed_call *left = a, *right = b;
    int order = !left->ticks - !right->ticks;
    return order ? order : TW_ORDER(left->number, right->number);
}

/* A kill while the marks were thinned may leave one twice. */
static void copy_record(struct tw_repeated_call *call, const struct tw_stored_thread *thread)
{
    TW_EACH (record, thread->steps)
        if (record->path == call->path && !call->record)
            call->record = memcpy(tw_resize(NULL, sizeof *record), record, sizeof *record);
    if (!call->record)
        return;
    struct tw_step_mark *marks = call->record->marks;
    qsort(marks, TW_STEP_MARKS, sizeof *marks, by_number);
    for (size_t i = 0; i < TW_STEP_MARKS && marks[i].call.ticks; i++) {
        const struct tw_step_mark *last = call->marks ? &marks[call->marks - 1] : NULL;
        if (!last || (marks[i].call.number > last->call.number && marks[i].calls > last->calls &&
                      marks[i].ticks > last->ticks && marks[i].call.end > last->call.end))
            marks[call->marks++] = marks[i];
    }
}

static bool repeats(const struct tw_thread_load *load, ptrdiff_t index)
{
    const struct tw_path_load *path = &load->paths[index];
    return path->node > TW_ROOT && !path->folded && path->parent != TW_NONE &&
           calls_of(&load->stored->paths[index]) >= FEWEST_STEPS;
}

static bool is_own_call(const struct tw_path_load *path)
{
    unsigned kind = path->label->kind;
    return kind == TW_LABEL_FUNCTION || kind == TW_LABEL_REGION || kind == TW_LABEL_PARALLEL;
}

/* What lies inside a call that fills the thread's time cannot be the outermost step. */
static bool may_be_the_step(const struct tw_thread_load *load, ptrdiff_t index)
{
    double thread_ticks = load->paths[0].ticks;
    if (!repeats(load, index) || load->paths[index].ticks < thread_ticks / 500)
        return false;
    for (int above = load->paths[index].parent; above != TW_NONE; above = load->paths[above].parent)
        if (repeats(load, above) && is_own_call(&load->paths[above]) &&
            load->paths[above].ticks > 0.9 * thread_ticks &&
            !(load->paths[above].label->flags & TW_RETIRED))
            return false;
    return true;
}

static void add_repeated_calls(struct tw_loader *loader, const struct tw_thread_load *load)
{
    const struct tw_path_row *rows = load->stored->paths;
    const char *name = loader->selection.steps;
    double *loop_ticks = tw_zeroed(arrlenu(rows), sizeof *loop_ticks);
    for (ptrdiff_t i = 0; i < arrlen(rows); i++)
        if (repeats(load, i) && load->paths[i].label->kind != TW_LABEL_WAITING)
            loop_ticks[load->paths[i].parent] += load->paths[i].ticks;
    for (ptrdiff_t i = 0; i < arrlen(rows); i++) {
        const struct tw_path_load *path = &load->paths[i];
        if (path->node <= TW_ROOT || path->parent == TW_NONE || !is_own_call(path) ||
            !(name ? tw_may_be_named(tw_node_function(loader->model, path->node), name)
                   : may_be_the_step(load, i)))
            continue;
        struct tw_repeated_call call = {.thread = load->index,
                                        .node = path->node,
                                        .path = rows[i].row.id,
                                        .calls = calls_of(&rows[i]),
                                        .time_s = path->ticks * loader->tick_s,
                                        .loop_s = loop_ticks[path->parent] * loader->tick_s};
        copy_record(&call, load->stored);
        arrput(loader->model->repetition->calls, call);
    }
    free(loop_ticks);
}

/* ---- Slow calls ---- */

/* A sample takes the point on to untimed code, if it was taken on the point's path. */
static struct tw_excerpt_point point_at(const struct tw_thread_load *load, uint32_t path_id,
                                        uint32_t sample_id)
{
    const struct tw_path_load *path = tw_loaded_path(load, path_id);
    struct tw_track_sample *samples = load->sampled_nodes;
    const struct tw_track_sample *sample =
        samples ? hmgetp_null(samples, sample_id & ~TW_POINT_HAS_NO_CPU) : NULL;
    return (struct tw_excerpt_point){!path                               ? TW_NONE
                                     : sample && sample->path == path_id ? sample->node
                                                                         : path->node,
                                     sample_id & TW_POINT_HAS_NO_CPU};
}

static struct tw_excerpt *excerpts_of(const struct tw_thread_load *load)
{
    struct tw_excerpt *excerpts = NULL;
    TW_EACH (record, load->stored->excerpts) {
        struct tw_excerpt excerpt = {record->first, record->shift, NULL};
        for (size_t i = 0; tw_excerpt_is_whole(record) && i < record->points; i++)
            arrput(excerpt.points, point_at(load, record->paths[i], record->samples[i]));
        if (excerpt.points)
            arrput(excerpts, excerpt);
    }
    return excerpts;
}

static int by_length(const void *a, const void *b)
{
    const struct tw_long_call *left = a, *right = b;
    return TW_ORDER(right->end - right->begin, left->end - left->begin);
}

static struct tw_long_call *long_calls_of(const struct tw_thread_load *load)
{
    struct tw_long_call *calls = NULL;
    TW_EACH (row, load->stored->paths) {
        int node = load->paths[row - load->stored->paths].node;
        uint64_t others = tw_ticks_between(row->longest_ticks, row->totals[0].ticks);
        uint64_t count = row->totals[0].calls;
        if (node > TW_ROOT && row->longest_ticks && row->longest_ticks <= row->longest_end &&
            (count <= 1 || row->longest_ticks / 4 > others / (count - 1)))
            arrput(calls, ((struct tw_long_call){node, row->longest_end - row->longest_ticks,
                                                 row->longest_end}));
    }
    TW_SORT(calls, by_length);
    struct tw_long_call *longest =
        TW_COPY(calls, arrlen(calls) < MOST_LONG_CALLS ? arrlenu(calls) : MOST_LONG_CALLS);
    arrfree(calls);
    return longest;
}

void tw_load_steps(struct tw_loader *loader, const struct tw_thread_load *load)
{
    struct tw_model *model = loader->model;
    if (!model->repetition)
        model->repetition = tw_zeroed(1, sizeof *model->repetition);
    if (!load->thread->is_queue)
        add_repeated_calls(loader, load);
    arrput(model->repetition->threads,
           ((struct tw_thread_excerpts){excerpts_of(load), long_calls_of(load)}));
}
