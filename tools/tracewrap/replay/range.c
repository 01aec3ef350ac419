#include "replay/range.h"

#include <math.h>

#include "base/units.h"
#include "profile/series.h"
#include "profile/wait_analysis.h"
#include "read/call_stack.h"
#include "read/semaphores.h"
#include "replay/engine.h"
#include "replay/range_devices.h"
#include "replay/range_series.h"
#include "replay/range_teams.h"

struct recount {
    struct tw_stored_process *process;
    struct tw_stored_thread *thread;
    uint64_t from, to, now;
    bool from_series;
    struct tw_open_call *stack;
    struct tw_path_row *top,
        *unfolded; /* the innermost path, and the innermost that is not folded */
};

static uint64_t overlap(const struct recount *recount, uint64_t begin, uint64_t end)
{
    return tw_ticks_between(begin > recount->from ? begin : recount->from,
                            end < recount->to ? end : recount->to);
}

static bool is_folded(const struct recount *recount, const struct tw_path_row *path)
{
    const struct tw_path_row *parent = tw_stored_path(recount->thread, path->parent);
    const struct tw_stored_label *label =
        parent ? hmgetp_null(recount->process->labels, parent->label) : NULL;
    return label && label->kind == TW_LABEL_FOLDED;
}

static void find_top(struct recount *recount)
{
    struct tw_path_row *root = recount->thread->paths;
    struct tw_path_row *top = tw_stored_path(recount->thread, tw_innermost_path(recount->stack));
    recount->top = top ? top : root;
    if (!is_folded(recount, recount->top))
        recount->unfolded = recount->top;
}

/* While counting, a row's `entered` is how many of its calls are open. */
static void enter(struct recount *recount, const struct tw_event *event, bool counts)
{
    struct tw_path_row *path = tw_stored_path(recount->thread, event->path);
    tw_call_enter(&recount->stack, (struct tw_open_call){event->path, !path, {recount->now}});
    if (!path)
        return;
    path->totals[0].calls += counts && event->kind == TW_EVENT_ENTER;
    path->entered++;
    find_top(recount);
}

static void leave(struct recount *recount)
{
    struct tw_path_row *path = recount->top;
    struct tw_open_call call;
    if (!tw_call_leave(recount->stack, &call) || call.is_unknown)
        return;
    uint64_t ticks = overlap(recount, call.entered.ticks, recount->now);
    if (--path->entered == 0)
        *(path == recount->unfolded ? &path->totals[0].ticks : &path->fold_ticks) += ticks;
    path->longest_ticks = ticks > path->longest_ticks ? ticks : path->longest_ticks;
    find_top(recount);
}

static void pass_time(struct recount *recount, uint64_t until)
{
    if (recount->top != recount->unfolded) {
        recount->top->totals[0].ticks += overlap(recount, recount->now, until);
        recount->unfolded->fold_ticks += overlap(recount, recount->now, until);
    }
    recount->now = until > recount->now ? until : recount->now;
}

static bool has_events(const struct tw_traffic_row *row)
{
    return row->peer != TW_NO_PEER && row->action != TW_MPI_GET;
}

static void count_message(struct recount *recount, const struct tw_event *event)
{
    uint32_t path = recount->top->row.id;
    TW_EACH (row, recount->thread->traffic)
        if (row->path == path && row->peer == event->peer && has_events(row) &&
            (row->action == TW_MPI_RECEIVE) == (event->kind == TW_EVENT_RECEIVED) &&
            (!row->size_class || row->size_class == tw_size_class(event->bytes))) {
            row->messages++;
            row->bytes += event->bytes;
            return;
        }
}

static void count_value(struct recount *recount, const struct tw_event *event)
{
    TW_EACH (row, recount->thread->values)
        if (row->label == event->label) {
            row->min = row->count ? fmin(row->min, event->value) : event->value;
            row->max = row->count ? fmax(row->max, event->value) : event->value;
            row->sum += row->last = event->value;
            row->last_ticks = event->ticks;
            row->count++;
        }
}

static void recount_events(struct recount *recount, uint64_t end)
{
    struct tw_stored_thread *thread = recount->thread;
    struct tw_timeline timeline;
    thread->paths->entered = 1;
    recount->top = recount->unfolded = thread->paths;
    tw_timeline_open(&timeline, recount->process, thread->events);
    for (struct tw_event event; tw_timeline_next(&timeline, &event) && event.ticks < recount->to;) {
        bool counts = event.ticks >= recount->from;
        pass_time(recount, event.ticks);
        if (event.kind == TW_EVENT_ENTER || event.kind == TW_EVENT_RESUME)
            enter(recount, &event, counts);
        else if (event.kind == TW_EVENT_EXIT)
            leave(recount);
        else if ((event.kind == TW_EVENT_SEND || event.kind == TW_EVENT_RECEIVED) && counts)
            count_message(recount, &event);
        else if (event.kind == TW_EVENT_VALUE && counts)
            count_value(recount, &event);
    }
    if (!timeline.broken)
        pass_time(recount, end);
    while (arrlen(recount->stack) > 0)
        leave(recount);
    arrfree(recount->stack);
    thread->paths->entered = 0;
    thread->paths->totals[0].ticks += overlap(recount, thread->record.start, recount->now);
}

static void recount_samples(const struct recount *recount)
{
    struct tw_sample_row *rows = recount->thread->samples;
    double *stretch = tw_zeroed(arrlenu(rows), sizeof *stretch);
    struct tw_timeline timeline;
    TW_EACH (row, rows) {
        stretch[row - rows] = row->weight ? (double)row->runnable_ns / (double)row->weight : 1;
        row->count = row->weight = 0;
    }
    tw_timeline_open(&timeline, recount->process, recount->thread->sample_events);
    for (struct tw_event event; tw_timeline_next(&timeline, &event) && event.ticks < recount->to;) {
        size_t count = TW_COUNT_UP_TO(rows, row.id, event.sample_row);
        if (event.ticks >= recount->from && count && rows[count - 1].row.id == event.sample_row) {
            rows[count - 1].count++;
            rows[count - 1].weight += event.weight;
        }
    }
    TW_EACH (row, rows)
        row->runnable_ns = (uint64_t)fmin(0x1p63, (double)row->weight * stretch[row - rows]);
    free(stretch);
}

static uint64_t part_of(uint64_t amount, uint64_t part, uint64_t whole)
{
    return part < whole ? (uint64_t)((unsigned __int128)amount * part / whole) : amount;
}

/* No event has the bytes of a collective or of a file. A path's totals[1] are those of the run. */
static void share_out_traffic(const struct recount *recount)
{
    TW_EACH (row, recount->thread->traffic) {
        const struct tw_path_row *path = tw_stored_path(recount->thread, row->path);
        if (!path || (has_events(row) && !recount->from_series))
            continue;
        row->messages = part_of(row->messages, path->totals[0].calls, path->totals[1].calls);
        row->bytes = part_of(row->bytes, path->totals[0].calls, path->totals[1].calls);
        row->ticks = part_of(row->ticks, path->totals[0].ticks, path->totals[1].ticks);
    }
    TW_EACH (path, recount->thread->paths)
        path->totals[1] = (struct tw_path_totals){0};
}

/* Nor has any the system time of a sample, or the thread's own totals. */
static void share_out_system_time(struct tw_stored_thread *thread,
                                  const struct tw_sample_row *of_run)
{
    TW_EACH (whole, of_run) {
        struct tw_sample_row *row = &thread->samples[whole - of_run];
        row->system_ns = part_of(row->system_ns, row->weight, whole->weight);
        row->faults = part_of(row->faults, row->weight, whole->weight);
    }
    thread->record.cpu_ns = thread->record.unsampled_delay_ns = thread->record.wake_delay_ns = 0;
}

static void recount_thread(struct recount recount, uint64_t process_end)
{
    struct tw_stored_thread *thread = recount.thread;
    TW_EACH (path, thread->paths)
        *path = (struct tw_path_row){.row = path->row,
                                     .totals[1] = path->totals[0],
                                     .parent = path->parent,
                                     .label = path->label,
                                     .callers = {path->callers[0], path->callers[1]}};
    TW_EACH (row, thread->traffic)
        if (has_events(row))
            row->messages = row->bytes = 0;
    TW_EACH (row, thread->values)
        *row = (struct tw_value_row){.row = row->row, .label = row->label};
    recount.now = thread->record.start;
    if (arrlen(thread->paths) > 0)
        recount_events(&recount, thread->record.end ? thread->record.end : process_end);
    share_out_traffic(&recount);
    recount_samples(&recount);
}

/* What a process's totals are recounted by. */
struct narrowed {
    struct tw_clock clock;
    uint64_t end;
    double tick_s, from_s, to_s;
    bool from_series;
};

/* Returns the threads' curves in the range: an array, which they point into. */
static struct tw_curves *recount_threads(struct recount recount, const struct narrowed *recording)
{
    struct tw_stored_process *stored = recount.process;
    struct tw_edges edges = tw_edges_find(stored, recording->end);
    struct tw_curves *all = NULL;
    arrsetlen(all, hmlenu(stored->threads));
    TW_EACH (curves, all) {
        struct tw_stored_thread *thread = recount.thread = &stored->threads[curves - all];
        struct tw_sample_row *whole = TW_COPY(thread->samples, arrlenu(thread->samples));
        struct tw_path_row *commands =
            TW_COPY(thread->paths, thread->launches ? arrlenu(thread->paths) : 0);
        *curves = tw_curves_make(stored, thread, &edges);
        if (recount.from_series) {
            tw_recount_from_series(
                stored, thread, curves, edges.shift,
                (struct tw_ticks_range){recount.from, recount.to, recording->tick_s});
            share_out_traffic(&recount);
        } else {
            recount_thread(recount, recording->end);
        }
        share_out_system_time(thread, whole);
        if (commands)
            tw_recount_commands(stored, thread, commands, recount.from_series);
        arrfree(whole);
        arrfree(commands);
        tw_curves_clip(curves, recount.from, recount.to);
        thread->curves = curves;
    }
    tw_edges_free(&edges);
    return all;
}

static void load_part(struct tw_loader *loader, struct tw_model *part,
                      struct tw_stored_process *stored, const void *details)
{
    const struct narrowed *recording = details;
    struct recount recount = {.process = stored,
                              .from_series = recording->from_series,
                              .from = tw_clock_ticks(&recording->clock, recording->from_s),
                              .to = tw_clock_ticks(&recording->clock, recording->to_s)};
    ptrdiff_t before = arrlen(part->processes);
    stored->from = recount.from;
    stored->to = recount.to;
    /* Locks that were taken at once leave no events, so their rows cannot be made again. */
    tw_mark_turn_taking(stored);
    tw_recount_teams(stored, recount.from, recount.to);
    struct tw_curves *curves = recount_threads(recount, recording);
    tw_load_process(loader, stored);
    if (arrlen(part->processes) > before) {
        arrlast(part->tracks->recordings).clock = recording->clock;
        arrlast(part->processes).wall_s =
            (double)overlap(&recount, stored->header.start.ticks, recording->end) *
            recording->clock.tick_s;
    }
    TW_EACH (each, curves)
        tw_curves_free(each);
    arrfree(curves);
}

static void load_range(struct tw_model *part, const struct tw_model *model,
                       struct tw_selection selection, const struct tw_wait_analysis *range)
{
    struct tw_input input = {model->run.directory, selection, .load = load_part};
    TW_EACH (recording, model->tracks->recordings) {
        struct narrowed narrowed = {recording->clock, recording->end, recording->tick_s,
                                    range->from_s,    range->to_s,    range->is_from_series};
        arrput(input.files,
               ((struct tw_input_file){recording->path, recording->bytes, recording->size}));
        memcpy(arraddnptr(input.details, sizeof narrowed), &narrowed, sizeof narrowed);
    }
    tw_load_files(part, &input);
    arrfree(input.files);
    arrfree(input.details);
}

static char *choose_range(const struct tw_model *model, struct tw_wait_analysis *range)
{
    if (!model->run.timeline_bytes)
        return tw_format("--from and --to need a timeline, and this run has none; record it with "
                         "TRACE_MODE=trace");
    tw_align_clocks(model);
    struct tw_time_span *spans = tw_find_coverage(model);
    struct tw_wait_analysis covered = {.from_s = spans ? spans->from_s : 0,
                                       .to_s = spans ? arrlast(spans).to_s : 0};
    arrfree(spans);
    range->from_s = fmax(range->from_s, covered.from_s);
    range->to_s = fmin(range->to_s, covered.to_s);
    if (range->from_s < range->to_s)
        return NULL;
    char *coverage = tw_coverage_text(&covered);
    char *error = tw_format("--from and --to leave nothing: the timeline goes %s", coverage);
    free(coverage);
    return error;
}

static bool has_events_for(const struct tw_model *model, double from_s, double to_s)
{
    struct tw_time_span *spans = tw_find_coverage(model);
    const struct tw_time_span *span = tw_span_at(spans, from_s);
    bool has_events = span && span->to_s >= to_s;
    arrfree(spans);
    return has_events;
}

/* Events serve where they cover all of the range. Else the series does, if the run has one. */
static char *choose_source(const struct tw_model *model, struct tw_selection selection,
                           struct tw_wait_analysis *range)
{
    if (selection.needs_events || tw_series_interval(model) <= 0)
        return choose_range(model, range);
    double end_s = 0;
    tw_align_clocks(model);
    TW_EACH (recording, model->tracks->recordings)
        end_s = fmax(end_s, tw_clock_seconds(&recording->clock, recording->end));
    if (range->from_s >= end_s)
        return tw_format("--from and --to leave nothing: the run ends at %s",
                         tw_seconds(end_s).text);
    range->to_s = fmin(range->to_s, end_s);
    range->is_from_series = !has_events_for(model, range->from_s, range->to_s);
    return NULL;
}

char *tw_model_narrow(struct tw_model *model, struct tw_selection selection, double from_s,
                      double to_s)
{
    struct tw_wait_analysis range = {
        .is_partial = true, .is_range = true, .from_s = from_s, .to_s = to_s};
    char *error = choose_source(model, selection, &range);
    if (error)
        return error;
    struct tw_model part;
    load_range(&part, model, selection, &range);
    if (!part.processes) {
        tw_model_free(&part);
        return tw_format("nothing was recorded between --from and --to");
    }
    part.wait_analysis = memcpy(tw_resize(NULL, sizeof range), &range, sizeof range);
    part.run.wall_s = range.to_s - range.from_s;
    part.tracks->domains = model->tracks->domains;
    part.tracks->clock_error_s = model->tracks->clock_error_s;
    part.tracks->tolerance_s = model->tracks->tolerance_s;

    /* What is to be said about the files was said of the whole. */
    char **warnings = part.run.warnings;
    part.run.warnings = model->run.warnings;
    model->run.warnings = warnings;
    part.run.complete = model->run.complete;
    if (range.is_from_series)
        TW_WARN(&part,
                "Events were not kept for all of this time, so its totals come from the series, "
                "whose intervals are %s long. Within one, they are estimates.",
                tw_seconds(tw_series_interval(model)).text);
    if (model->lock_ranking)
        TW_WARN(&part, "With --from or --to there is no table of locks, and a "
                       "locking call is counted only if it had to wait.");
    if (model->io_heap.files || model->io_heap.heap_paths)
        TW_WARN(&part, "With --from or --to there are no tables of files or of the heap.");
    if (model->run.ranks)
        TW_WARN(&part, "With --from or --to, the bytes of collectives and of files "
                       "are the run's, shared out evenly over their calls.");
    if (part.time_series && model->time_series)
        part.time_series->start_s = model->time_series->start_s;
    tw_model_free(model);
    *model = part;
    return NULL;
}
