#include "read/curves.h"

#include <math.h>

#include "base/containers.h"

enum family {
    PATHS,
    SAMPLES,
    VALUES,
    FAMILIES
};

enum {
    AMOUNTS = TW_ENTRY_NUMBERS - 1,
    TIME = 0,
    COUNT = 1,
    FOLDED = 2,
    NO_ROW = -1,
};

/* A row of any family. Its amounts are those of a snapshot's entry. */
struct row {
    uint32_t id;
    ptrdiff_t parent;
    bool is_open, is_folded;
    double final[AMOUNTS];
    double *amounts[AMOUNTS]; /* at each time; NULL if no snapshot lists it */
};

struct maker {
    struct tw_stored_process *process;
    const struct tw_stored_thread *thread;
    const struct tw_edges *edges;
    struct tw_curves curves;
    size_t count;                              /* of times */
    const struct tw_snapshot_record **sources; /* for each time, or NULL */
    struct row *rows[FAMILIES];                /* arrays, in the order of the thread's */
    struct {
        uint32_t key;
        ptrdiff_t value;
    } * by_id[FAMILIES];
};

/* ---- Edges ---- */

static size_t edges_up_to(const struct tw_edges *edges, uint64_t ticks)
{
    size_t count = ticks < edges->start ? 0 : ((ticks - edges->start) >> edges->shift) + 1;
    return count < arrlenu(edges->paused) ? count : arrlenu(edges->paused);
}

static uint64_t edge_time(const struct tw_edges *edges, size_t index)
{
    return edges->start + ((uint64_t)index << edges->shift);
}

/* The earliest snapshot after an edge has the pauses as they were at it. */
static void note_snapshot(struct tw_edges *edges, uint64_t *earliest,
                          const struct tw_snapshot_record *snapshot)
{
    size_t count = edges_up_to(edges, snapshot->to);
    for (size_t i = edges_up_to(edges, snapshot->from - 1); i < count; i++) {
        if (earliest[i] && earliest[i] <= snapshot->to)
            continue;
        earliest[i] = snapshot->to;
        edges->paused[i] = tw_paused_ticks(snapshot->pauses, edge_time(edges, i));
    }
    if (snapshot->resident_bytes && count && edge_time(edges, count - 1) >= snapshot->from) {
        edges->resident[count - 1] = (double)snapshot->resident_bytes;
        edges->allocated[count - 1] = snapshot->allocated_4k * 4096.0;
    }
}

struct tw_edges tw_edges_find(const struct tw_stored_process *process, uint64_t end)
{
    const struct tw_header *header = &process->header;
    uint64_t age = tw_ticks_between(header->start.ticks, end), *earliest = NULL;
    struct tw_edges edges = {.start = header->start.ticks, .end = end};
    for (ptrdiff_t i = 0; i < hmlen(process->threads); i++)
        TW_EACH (snapshot, process->threads[i].snapshots)
            edges.shift = (*snapshot)->shift > edges.shift ? (*snapshot)->shift : edges.shift;
    edges.shift = edges.shift && edges.shift < 63 ? tw_interval_shift(age, edges.shift) : 63;
    for (size_t i = 0; i <= age >> edges.shift; i++) {
        arrput(edges.paused, i ? tw_paused_ticks(header->pauses, edge_time(&edges, i)) : 0);
        arrput(edges.resident, NAN);
        arrput(edges.allocated, 0);
        arrput(earliest, 0);
    }
    for (ptrdiff_t i = 0; i < hmlen(process->threads); i++)
        TW_EACH (snapshot, process->threads[i].snapshots)
            note_snapshot(&edges, earliest, *snapshot);
    arrfree(earliest);
    return edges;
}

void tw_edges_free(struct tw_edges *edges)
{
    arrfree(edges->paused);
    arrfree(edges->resident);
    arrfree(edges->allocated);
}

/* The time outside pauses from an edge to a later time, at which the pauses were as given. */
static double recorded_since(const struct tw_edges *edges, uint64_t edge, uint64_t later,
                             uint64_t pauses)
{
    uint64_t paused = tw_ticks_between(edges->paused[edges_up_to(edges, edge) - 1],
                                       tw_paused_ticks(pauses, later));
    return (double)tw_ticks_between(paused, later - edge);
}

/* ---- The rows, with their totals at the end ---- */

static struct row *find_row(struct maker *maker, enum family family, uint64_t id)
{
    ptrdiff_t found = id <= UINT32_MAX ? hmgeti(maker->by_id[family], (uint32_t)id) : NO_ROW;
    return found < 0 ? NULL : &maker->rows[family][maker->by_id[family][found].value];
}

/* The parent must be there already. */
static struct row *add_row(struct maker *maker, enum family family, uint32_t id, uint32_t parent_id)
{
    const struct row *parent = find_row(maker, family, parent_id);
    struct row row = {.id = id, .parent = parent ? parent - maker->rows[family] : NO_ROW};
    hmput(maker->by_id[family], id, arrlen(maker->rows[family]));
    arrput(maker->rows[family], row);
    return &arrlast(maker->rows[family]);
}

static void add_path(struct maker *maker, const struct tw_path_row *path)
{
    struct row *row = add_row(maker, PATHS, path->row.id, path->parent);
    const struct tw_stored_label *label = hmgetp_null(maker->process->labels, path->label);
    bool is_root = row->parent == NO_ROW;
    row->is_folded = is_root ? label && label->kind == TW_LABEL_FOLDED
                             : maker->rows[PATHS][row->parent].is_folded;
    bool is_open = label && path->entered && !maker->thread->record.end && !row->is_folded &&
                   (is_root || maker->rows[PATHS][row->parent].is_open);
    row->is_open = is_open;
    row->final[TIME] = (double)path->totals[0].ticks;
    if (is_open)
        row->final[TIME] +=
            (double)tw_open_ticks(maker->process, maker->thread, path, maker->edges->end);
    row->final[COUNT] = (double)path->totals[0].calls;
    row->final[FOLDED] = (double)path->fold_ticks;
}

static void add_rows(struct maker *maker)
{
    TW_EACH (path, maker->thread->paths)
        add_path(maker, path);
    TW_EACH (samples, maker->thread->samples) {
        struct row *row = add_row(maker, SAMPLES, samples->row.id, samples->caller);
        row->final[TIME] = (double)samples->inclusive_runnable_ns;
        row->final[COUNT] = (double)samples->inclusive_weight;
    }
    TW_EACH (value, maker->thread->values) {
        struct row *row = add_row(maker, VALUES, value->row.id, 0);
        memcpy(row->final, (double[]){(double)value->count, value->sum, value->last},
               sizeof row->final);
    }
}

/* ---- What the snapshots say ---- */

static void *allocate(struct maker *maker, size_t count, size_t size)
{
    arrput(maker->curves.blocks, tw_zeroed(count, size));
    return arrlast(maker->curves.blocks);
}

static void list_row(struct maker *maker, struct row *row)
{
    if (row->amounts[0])
        return;
    double *block = allocate(maker, AMOUNTS * maker->count, sizeof *block);
    for (size_t i = 0; i < AMOUNTS; i++, block += maker->count) {
        row->amounts[i] = block;
        for (size_t at = 1; at < maker->count; at++)
            block[at] = at + 1 < maker->count ? NAN : row->final[i];
    }
}

static bool read_entry(const struct tw_snapshot_record *snapshot, size_t *offset, uint64_t *numbers)
{
    for (size_t i = 0; i < TW_ENTRY_NUMBERS; i++) {
        numbers[i] = 0;
        uint8_t byte = 128;
        for (unsigned shift = 0; byte & 128; shift += 7) {
            if (*offset >= snapshot->size || shift > 63)
                return false;
            byte = snapshot->entries[(*offset)++];
            numbers[i] |= (uint64_t)(byte & 127) << shift;
        }
    }
    return true;
}

static void read_snapshot(struct maker *maker, size_t at, const struct tw_snapshot_record *snapshot)
{
    static const enum family families[] = {PATHS, PATHS, SAMPLES, VALUES};
    double since =
        recorded_since(maker->edges, maker->curves.times[at], snapshot->to, snapshot->pauses);
    uint64_t numbers[TW_ENTRY_NUMBERS];
    maker->sources[at] = snapshot;
    for (size_t offset = 0; read_entry(snapshot, &offset, numbers);) {
        enum tw_snapshot_entry_kind kind = numbers[0] & 3;
        struct row *row = find_row(maker, families[kind], numbers[0] >> 2);
        if (!row)
            continue;
        list_row(maker, row);
        for (size_t i = 0; i < AMOUNTS; i++) {
            row->amounts[i][at] = (double)numbers[i + 1];
            if (kind == TW_ENTRY_VALUE && i > 0)
                memcpy(&row->amounts[i][at], &numbers[i + 1], sizeof(double));
        }
        if (kind == TW_ENTRY_OPEN_PATH)
            row->amounts[TIME][at] = fmax(0, row->amounts[TIME][at] - since);
    }
}

/* After its last event and its last snapshot, a thread only went on with its open calls. */
static void read_silence(struct maker *maker, size_t at)
{
    double since = recorded_since(maker->edges, maker->curves.times[at],
                                  arrlast(maker->curves.times), maker->process->header.pauses);
    for (enum family family = 0; family < FAMILIES; family++)
        TW_EACH (row, maker->rows[family])
            for (size_t i = 0; i < AMOUNTS && row->amounts[0]; i++)
                row->amounts[i][at] =
                    row->is_open && i == TIME ? fmax(0, row->final[i] - since) : row->final[i];
}

/* Rows that a snapshot at the end would have listed. Some are younger than the last one. */
static void list_late_rows(struct maker *maker, enum family family)
{
    enum {
        MOST_ROWS = 1024
    };
    struct tw_snapshot_record **snapshots = maker->thread->snapshots;
    int bits = snapshots && family != VALUES ? arrlast(snapshots)->least_bits[family] : 0;
    size_t added = 0;
    TW_EACH (row, snapshots || family == VALUES ? maker->rows[family] : NULL)
        if (!row->amounts[0] && (family != VALUES || row->id <= TW_SNAPSHOT_VALUES) &&
            (!bits || row->final[TIME] >= ldexp(2, bits)) && added++ < MOST_ROWS)
            list_row(maker, row);
}

static void read_snapshots(struct maker *maker)
{
    struct tw_snapshot_record **snapshots = maker->thread->snapshots;
    const uint64_t *times = maker->curves.times;
    TW_EACH (row, maker->rows[PATHS])
        if (row->parent == NO_ROW || row->is_open)
            list_row(maker, row);
    size_t next = 0, silent = maker->count;
    for (size_t at = 1; at + 1 < maker->count; at++) {
        while (next < arrlenu(snapshots) && snapshots[next]->to < times[at])
            next++;
        if (next < arrlenu(snapshots) && snapshots[next]->from <= times[at])
            read_snapshot(maker, at, snapshots[next]);
        else if (next == arrlenu(snapshots) && times[at] >= maker->thread->record.last)
            silent = at < silent ? at : silent;
    }
    for (enum family family = 0; family < FAMILIES; family++)
        list_late_rows(maker, family);
    for (size_t at = silent; at + 1 < maker->count; at++)
        read_silence(maker, at);
}

/* ---- What they do not say ---- */

/* The most that a row can have had at a time at which it is not listed. */
static double most_unlisted(const struct maker *maker, enum family family, const struct row *row,
                            size_t at)
{
    const struct tw_snapshot_record *snapshot = maker->sources[at];
    if (!snapshot)
        return INFINITY;
    if (family == VALUES || row->id > snapshot->rows[family] || !snapshot->least_bits[family])
        return 0;
    return ldexp(1, snapshot->least_bits[family]);
}

static void interpolate(const struct maker *maker, double *amounts)
{
    const uint64_t *times = maker->curves.times;
    for (size_t before = 0, after = 1; after < maker->count; after++) {
        if (isnan(amounts[after]))
            continue;
        for (size_t at = before + 1; at < after; at++)
            amounts[at] = amounts[before] + (amounts[after] - amounts[before]) *
                                                (double)(times[at] - times[before]) /
                                                (double)(times[after] - times[before]);
        before = after;
    }
}

static void fill_gaps(const struct maker *maker, enum family family, struct row *row)
{
    for (size_t at = 1; at + 1 < maker->count; at++)
        if (isnan(row->amounts[TIME][at]) && most_unlisted(maker, family, row, at) == 0)
            for (size_t i = 0; i < AMOUNTS; i++)
                row->amounts[i][at] = 0;
    bool *guessed = tw_zeroed(maker->count, sizeof *guessed);
    for (size_t at = 0; at < maker->count; at++)
        guessed[at] = isnan(row->amounts[TIME][at]);
    for (size_t i = 0; i < AMOUNTS; i++)
        interpolate(maker, row->amounts[i]);
    for (size_t at = maker->count - 1; family != VALUES && at-- > 0;) {
        double *time = &row->amounts[TIME][at];
        *time = fmin(*time,
                     guessed[at] ? fmin(time[1], most_unlisted(maker, family, row, at)) : time[1]);
    }
    free(guessed);
}

/* ---- Curves ---- */

/* Turns amounts into a curve, in place. Returns NULL if they never rose. */
static const double *normalise(struct maker *maker, double *amounts)
{
    double before = amounts[0], total = 0;
    for (size_t at = 0; at < maker->count; at++) {
        total += fmax(0, amounts[at] - before);
        before = amounts[at];
        amounts[at] = total;
    }
    for (size_t at = 0; total > 0 && at < maker->count; at++)
        amounts[at] /= total;
    if (total > 0)
        arrput(maker->curves.rising, amounts);
    return total > 0 ? amounts : NULL;
}

static void subtract(const struct maker *maker, double *from, const double *amounts)
{
    for (size_t at = 0; at < maker->count; at++)
        from[at] -= amounts[at];
}

/* Parents come first, so each row still has its callees' time when its parent gives that up. */
static void keep_own_amounts(const struct maker *maker, enum family family)
{
    struct row *rows = maker->rows[family];
    TW_EACH (row, rows) {
        ptrdiff_t above = row->parent;
        if (!row->amounts[0] || row->is_folded)
            continue;
        while (above != NO_ROW && !rows[above].amounts[0])
            above = rows[above].parent;
        if (above != NO_ROW)
            subtract(maker, rows[above].amounts[TIME], row->amounts[TIME]);
        if (above != NO_ROW && family == SAMPLES)
            subtract(maker, rows[above].amounts[COUNT], row->amounts[COUNT]);
        subtract(maker, row->amounts[TIME], row->amounts[FOLDED]);
    }
}

static struct tw_row_curves curves_of(struct maker *maker, struct row *row,
                                      struct tw_row_curves otherwise)
{
    const double *time = row->amounts[0] ? normalise(maker, row->amounts[TIME]) : NULL;
    const double *count = row->amounts[0] ? normalise(maker, row->amounts[COUNT]) : NULL;
    time = time ? time : otherwise.time;
    return (struct tw_row_curves){time, count ? count : time};
}

static void make_curves(struct maker *maker)
{
    struct tw_curves *curves = &maker->curves;
    double *even = allocate(maker, maker->count, sizeof *even);
    for (size_t at = 1; at < maker->count; at++)
        even[at] = (double)(curves->times[at] - curves->times[0]);
    struct tw_row_curves steady = {even, even};
    if (!normalise(maker, even))
        even[maker->count - 1] = 1;
    curves->paths = allocate(maker, arrlenu(maker->rows[PATHS]), sizeof *curves->paths);
    curves->ticks = allocate(maker, arrlenu(maker->rows[PATHS]), sizeof *curves->ticks);
    TW_EACH (row, maker->rows[PATHS]) {
        ptrdiff_t index = row - maker->rows[PATHS];
        curves->ticks[index] = row->final[TIME];
        curves->paths[index] =
            curves_of(maker, row, row->parent == NO_ROW ? steady : curves->paths[row->parent]);
    }
    curves->samples = allocate(maker, arrlenu(maker->rows[SAMPLES]), sizeof *curves->samples);
    TW_EACH (row, maker->rows[SAMPLES]) {
        ptrdiff_t index = row - maker->rows[SAMPLES];
        const struct row *path = find_row(maker, PATHS, maker->thread->samples[index].path);
        curves->samples[index] = curves_of(maker, row,
                                           row->parent != NO_ROW ? curves->samples[row->parent]
                                           : path ? curves->paths[path - maker->rows[PATHS]]
                                                  : steady);
    }
    curves->values = allocate(maker, arrlenu(maker->rows[VALUES]), sizeof *curves->values);
    TW_EACH (row, maker->rows[VALUES]) {
        curves->values[row - maker->rows[VALUES]] =
            (struct tw_value_curves){row->amounts[0], row->amounts[1], row->amounts[2]};
        for (size_t i = 0; i < AMOUNTS && row->amounts[0]; i++)
            arrput(curves->summed, row->amounts[i]);
    }
}

static uint64_t *times_of(const struct tw_stored_thread *thread, const struct tw_edges *edges)
{
    uint64_t start = thread->record.start, *times = NULL;
    uint64_t end = thread->record.end ? thread->record.end : edges->end;
    arrput(times, start);
    for (size_t i = edges_up_to(edges, start); end && i < edges_up_to(edges, end - 1); i++)
        arrput(times, edge_time(edges, i));
    arrput(times, end > start ? end : start);
    return times;
}

struct tw_curves tw_curves_make(struct tw_stored_process *process,
                                const struct tw_stored_thread *thread, const struct tw_edges *edges)
{
    struct maker maker = {process, thread, edges, .curves.times = times_of(thread, edges)};
    maker.count = arrlenu(maker.curves.times);
    maker.sources = allocate(&maker, maker.count, sizeof(void *));
    add_rows(&maker);
    read_snapshots(&maker);
    for (enum family family = 0; family < FAMILIES; family++)
        TW_EACH (row, maker.rows[family])
            if (row->amounts[0])
                fill_gaps(&maker, family, row);
    keep_own_amounts(&maker, PATHS);
    keep_own_amounts(&maker, SAMPLES);
    make_curves(&maker);
    for (enum family family = 0; family < FAMILIES; family++) {
        arrfree(maker.rows[family]);
        hmfree(maker.by_id[family]);
    }
    return maker.curves;
}

void tw_curves_free(struct tw_curves *curves)
{
    TW_EACH (block, curves->blocks)
        free(*block);
    arrfree(curves->blocks);
    arrfree(curves->rising);
    arrfree(curves->summed);
    arrfree(curves->times);
}

/* In place: the new times are a part of the old, with the first and the last moved inwards. */
static void clip(double *curve, double from, double to, size_t count)
{
    double first = tw_curve_at(curve, from), last = tw_curve_at(curve, to);
    memmove(curve + 1, curve + (size_t)from + 1, (count - 2) * sizeof *curve);
    curve[0] = first;
    curve[count - 1] = last;
}

void tw_curves_clip(struct tw_curves *curves, uint64_t from, uint64_t to)
{
    uint64_t *old = curves->times, *times = NULL;
    from = from < old[0] ? old[0] : from < arrlast(old) ? from : arrlast(old);
    to = to < from ? from : to < arrlast(old) ? to : arrlast(old);
    double first = tw_place_among(old, from), last = tw_place_among(old, to);
    arrput(times, from);
    for (size_t at = (size_t)first + 1; (double)at < last; at++)
        arrput(times, old[at]);
    arrput(times, to);
    size_t count = arrlenu(times);
    TW_EACH (totals, curves->summed)
        clip(*totals, first, last, count);
    TW_EACH (each, curves->rising) {
        double *curve = *each;
        clip(curve, first, last, count);
        double start = curve[0], rise = curve[count - 1] - start;
        for (size_t at = 0; at < count; at++)
            curve[at] = rise > 0 ? (curve[at] - start) / rise : (double)at / (double)(count - 1);
    }
    arrfree(old);
    curves->times = times;
}

double tw_place_among(const uint64_t *times, uint64_t ticks)
{
    size_t low = 0, high = arrlenu(times) - 1;
    if (ticks >= times[high])
        return (double)high;
    if (ticks <= times[0])
        return 0;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(times[middle] <= ticks ? &low : &high) = middle;
    }
    return (double)low + (double)(ticks - times[low]) / (double)(times[high] - times[low]);
}
