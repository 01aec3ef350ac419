#include "replay/range_series.h"

#include <math.h>

#include "base/containers.h"

struct series_recount {
    struct tw_stored_process *process;
    struct tw_stored_thread *thread;
    const struct tw_curves *curves;
    struct tw_ticks_range range;
    double from, to; /* places on the curves */
    double *own;     /* ticks, by path */
};

static uint64_t whole(double amount)
{
    return (uint64_t)fmax(0, fmin(round(amount), 0x1p63));
}

static double rise(const struct series_recount *recount, const double *curve)
{
    return tw_curve_at(curve, recount->to) - tw_curve_at(curve, recount->from);
}

/* The parent whose time includes the path's, or NULL. */
static struct tw_path_row *including_parent(const struct series_recount *recount,
                                            const struct tw_path_row *path)
{
    struct tw_path_row *parent = tw_stored_path(recount->thread, path->parent);
    const struct tw_stored_label *label =
        parent && parent < path ? hmgetp_null(recount->process->labels, parent->label) : NULL;
    return label && label->kind != TW_LABEL_FOLDED ? parent : NULL;
}

static void share_out_paths(const struct series_recount *recount)
{
    struct tw_path_row *paths = recount->thread->paths;
    TW_EACH (path, paths) {
        const struct tw_path_row *parent = including_parent(recount, path);
        recount->own[path - paths] += recount->curves->ticks[path - paths];
        if (parent)
            recount->own[parent - paths] -= recount->curves->ticks[path - paths];
    }
    TW_EACH (path, paths) {
        struct tw_row_curves curves = recount->curves->paths[path - paths];
        double part = rise(recount, curves.time);
        bool has_longest = path->longest_end <= recount->range.to &&
                           path->longest_end - path->longest_ticks >= recount->range.from;
        recount->own[path - paths] *= part;
        *path = (struct tw_path_row){.row = path->row,
                                     .totals = {{.calls = whole((double)path->totals[0].calls *
                                                                rise(recount, curves.count))},
                                                path->totals[0]},
                                     .parent = path->parent,
                                     .label = path->label,
                                     .callers = {path->callers[0], path->callers[1]},
                                     .fold_ticks = whole((double)path->fold_ticks * part),
                                     .service_ticks = whole((double)path->service_ticks * part),
                                     .longest_ticks = has_longest ? path->longest_ticks : 0};
    }
}

static void add_up_paths(const struct series_recount *recount)
{
    struct tw_path_row *paths = recount->thread->paths;
    for (ptrdiff_t i = arrlen(paths) - 1; i >= 0; i--) {
        struct tw_path_row *parent = including_parent(recount, &paths[i]);
        paths[i].totals[0].ticks += whole(recount->own[i]);
        if (parent)
            parent->totals[0].ticks += paths[i].totals[0].ticks;
    }
}

/* What is left over of a sample goes to the next row, so that the counts add up. */
static void share_out_samples(const struct series_recount *recount)
{
    double owed = 0;
    TW_EACH (row, recount->thread->samples) {
        struct tw_row_curves curves = recount->curves->samples[row - recount->thread->samples];
        double part = rise(recount, curves.count);
        owed += (double)row->count * part;
        row->count = whole(owed);
        owed -= (double)row->count;
        row->weight = whole((double)row->weight * part);
        row->runnable_ns = whole((double)row->runnable_ns * rise(recount, curves.time));
    }
}

static void share_out_values(const struct series_recount *recount)
{
    TW_EACH (row, recount->thread->values) {
        struct tw_value_curves curves = recount->curves->values[row - recount->thread->values];
        double count = curves.count ? rise(recount, curves.count) : 0;
        *row = (struct tw_value_row){.row = row->row, .label = row->label, .count = whole(count)};
        if (!row->count)
            continue;
        row->sum = rise(recount, curves.sum) / count * (double)row->count;
        row->last = curves.last[(size_t)ceil(recount->to)];
        row->last_ticks = recount->range.to;
        row->min = row->max = NAN;
    }
}

/* ---- From an excerpt ---- */

static const struct tw_excerpt_record *finest_excerpt(const struct series_recount *recount)
{
    const struct tw_excerpt_record *best = NULL;
    uint64_t slack = (recount->range.to - recount->range.from) / 8;
    TW_EACH (excerpt, recount->thread->excerpts)
        if (tw_excerpt_is_whole(excerpt) && 1ULL << excerpt->shift <= slack &&
            excerpt->first <= recount->range.from + slack &&
            excerpt->first + ((uint64_t)excerpt->points << excerpt->shift) + slack >=
                recount->range.to &&
            (!best || excerpt->shift < best->shift))
            best = excerpt;
    return best;
}

static void add_sampled_point(const struct series_recount *recount, uint32_t sample, uint32_t path,
                              double ticks)
{
    struct tw_sample_row *rows = recount->thread->samples;
    uint32_t id = sample & ~TW_POINT_HAS_NO_CPU;
    size_t count = TW_COUNT_UP_TO(rows, row.id, id);
    if (!count || rows[count - 1].row.id != id || rows[count - 1].path != path)
        return;
    uint64_t ns = whole(ticks * recount->range.tick_s * 1e9);
    rows[count - 1].count = 1;
    rows[count - 1].runnable_ns += ns;
    rows[count - 1].weight += sample & TW_POINT_HAS_NO_CPU ? 0 : ns;
}

static void count_points(const struct series_recount *recount,
                         const struct tw_excerpt_record *excerpt)
{
    size_t first = 0, end = excerpt->points;
    while (first < end && excerpt->first + (first << excerpt->shift) <= recount->range.from)
        first++;
    while (first < end && excerpt->first + ((end - 1) << excerpt->shift) > recount->range.to)
        end--;
    TW_EACH (path, recount->thread->paths)
        recount->own[path - recount->thread->paths] = 0;
    TW_EACH (row, recount->thread->samples)
        row->count = row->weight = row->runnable_ns = 0;
    for (size_t i = first; i < end; i++) {
        double ticks = (double)(recount->range.to - recount->range.from) / (double)(end - first);
        const struct tw_path_row *path = tw_stored_path(recount->thread, excerpt->paths[i]);
        if (path)
            recount->own[path - recount->thread->paths] += ticks;
        add_sampled_point(recount, excerpt->samples[i], excerpt->paths[i], ticks);
    }
}

void tw_recount_from_series(struct tw_stored_process *process, struct tw_stored_thread *thread,
                            const struct tw_curves *curves, unsigned interval_shift,
                            struct tw_ticks_range range)
{
    struct series_recount recount = {process,
                                     thread,
                                     curves,
                                     range,
                                     tw_place_among(curves->times, range.from),
                                     tw_place_among(curves->times, range.to),
                                     tw_zeroed(arrlenu(thread->paths), sizeof(double))};
    share_out_paths(&recount);
    share_out_samples(&recount);
    share_out_values(&recount);
    const struct tw_excerpt_record *excerpt = finest_excerpt(&recount);
    if (excerpt && (range.to - range.from) >> interval_shift < 2)
        count_points(&recount, excerpt);
    add_up_paths(&recount);
    free(recount.own);
}
