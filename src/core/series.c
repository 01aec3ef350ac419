#include "core/series.h"

#include <string.h>

#include "core/clock.h"
#include "output/file.h"

enum {
    SHORTEST_INTERVAL_SHIFT = 5, /* 32 beats */
    ROWS_PER_SHORTEST_INTERVAL = 64,
};

/* The latest edge at which some thread has read the process's memory. */
static uint64_t memory_read_at;

void tw_series_reset(void)
{
    memory_read_at = 0;
}

static unsigned bit_length(uint64_t number)
{
    return number ? 64 - (unsigned)__builtin_clzll(number) : 0;
}

/* ---- Intervals ---- */

static uint64_t age_at(uint64_t ticks)
{
    return tw_ticks_between(tw_header->start.ticks, ticks);
}

static unsigned process_shift(const struct tw_beat *beat, uint64_t now)
{
    return tw_interval_shift(age_at(now), beat->shift + SHORTEST_INTERVAL_SHIFT);
}

/* A thread among thousands has longer intervals. So has one with many rows, while the run is
 * young, since a snapshot visits them all. */
static unsigned thread_shift(const struct tw_thread *thread, const struct tw_beat *beat,
                             uint64_t now)
{
    uint32_t rows = thread->paths.count + thread->sample_rows->count;
    unsigned affordable =
        beat->shift + SHORTEST_INTERVAL_SHIFT + bit_length(rows / ROWS_PER_SHORTEST_INTERVAL);
    unsigned shift = process_shift(beat, now) + tw_by_threads(beat, 0, 0, 3);
    return shift > affordable ? shift : affordable;
}

static uint64_t edge_after(uint64_t ticks, unsigned shift)
{
    return tw_header->start.ticks + (((age_at(ticks) >> shift) + 1) << shift);
}

void tw_series_begin(const struct tw_thread *thread, struct tw_series_state *series,
                     const struct tw_beat *beat)
{
    uint64_t start = thread->record->start;
    series->count = 0;
    series->edge = edge_after(start, thread_shift(thread, beat, start));
}

/* ---- Entries ---- */

struct writer {
    const struct tw_thread *thread;
    uint64_t now;
    uint64_t boundary; /* see tw_pause_boundary() */
    uint8_t least_bits[2];
    uint8_t *out; /* NULL: only measures */
    size_t size;
};

/* As a reader would count it if the process were killed now. */
static uint64_t open_ticks(const struct writer *writer, const struct tw_path_row *row)
{
    const struct tw_thread *thread = writer->thread;
    const struct tw_label *label = row->row.owner;
    if (TW_LOAD(label->retired))
        return thread->paused ? 0 : tw_ticks_between(row->entered, thread->record->last);
    return thread->paused ? tw_ticks_between(writer->boundary, writer->now)
                          : tw_ticks_between(row->entered, writer->boundary);
}

static bool is_open(const struct tw_thread *thread, const struct tw_path_row *row)
{
    return row->entered && !(thread->fold_root && row->row.key[0] == (uintptr_t)thread->fold_root);
}

static uint64_t path_ticks(const struct writer *writer, const struct tw_row *row)
{
    const struct tw_path_row *path = (const struct tw_path_row *)row;
    return path->totals[0].ticks + (is_open(writer->thread, path) ? open_ticks(writer, path) : 0);
}

static uint64_t sampled_ns(const struct writer *writer, const struct tw_row *row)
{
    (void)writer;
    return ((const struct tw_sample_row *)row)->inclusive_runnable_ns;
}

/* The lowest power of two that no more than `most` rows reach. */
static uint8_t choose_least_bits(const struct writer *writer, const struct tw_table *table,
                                 uint64_t (*time_of)(const struct writer *, const struct tw_row *),
                                 uint32_t most)
{
    if (table->count <= most)
        return 0;
    uint32_t by_length[65] = {0}, chosen = 0;
    TW_EACH_ROW (row, table)
        by_length[bit_length(time_of(writer, row))]++;
    uint8_t bits = 63;
    while (bits > 0 && (chosen += by_length[bits]) <= most)
        bits--;
    return bits;
}

static void put_entry(struct writer *writer, const struct tw_row *row,
                      enum tw_snapshot_entry_kind kind, uint64_t a, uint64_t b, uint64_t c)
{
    const uint64_t numbers[TW_ENTRY_NUMBERS] = {(uint64_t)row->id << 2 | kind, a, b, c};
    for (size_t i = 0; i < TW_ENTRY_NUMBERS; i++) {
        uint64_t rest = numbers[i];
        do {
            if (writer->out)
                writer->out[writer->size] = (uint8_t)((rest & 127) | (rest > 127) << 7);
            writer->size++;
        } while (rest >>= 7);
    }
}

static uint64_t bits_of(const double *value)
{
    uint64_t bits;
    memcpy(&bits, value, sizeof bits);
    return bits;
}

/* Stops short of `room`, for another thread may retire a function between two passes. */
static void put_entries(struct writer *writer, size_t room)
{
    const struct tw_thread *thread = writer->thread;
    writer->size = 0;
    TW_EACH_ROW (row, &thread->paths) {
        const struct tw_path_row *path = (const struct tw_path_row *)row;
        uint64_t ticks = path_ticks(writer, row);
        bool wanted = !writer->least_bits[0] || ticks >> writer->least_bits[0];
        bool growing = is_open(thread, path) && !TW_LOAD(((struct tw_label *)row->owner)->retired);
        if (wanted && writer->size <= room)
            put_entry(writer, row, growing ? TW_ENTRY_OPEN_PATH : TW_ENTRY_PATH, ticks,
                      path->totals[0].calls, path->fold_ticks);
    }
    TW_EACH_ROW (row, thread->sample_rows) {
        const struct tw_sample_row *samples = (const struct tw_sample_row *)row;
        if (samples->inclusive_runnable_ns >> writer->least_bits[1] && writer->size <= room)
            put_entry(writer, row, TW_ENTRY_SAMPLES, samples->inclusive_runnable_ns,
                      samples->inclusive_weight, 0);
    }
    TW_EACH_ROW (row, thread->value_rows) {
        const struct tw_value_row *value = (const struct tw_value_row *)row;
        if (row->id <= TW_SNAPSHOT_VALUES && writer->size <= room)
            put_entry(writer, row, TW_ENTRY_VALUE, value->count, bits_of(&value->sum),
                      bits_of(&value->last));
    }
}

/* ---- Snapshots ---- */

/* Leaves out what is shared or backed by files, and with it the run's own file. */
static void read_memory(struct tw_snapshot_record *record)
{
    enum {
        RESIDENT = 1,
        SHARED = 2,
        DATA = 5
    };
    char text[128];
    uint64_t pages[DATA + 1] = {0};
    size_t field = 0;
    tw_read_file("/proc/thread-self/statm", text, sizeof text);
    for (const char *at = text; *at && field <= DATA; at++)
        if (*at == ' ')
            field++;
        else
            pages[field] = pages[field] * 10 + (uint64_t)(*at - '0');
    record->resident_bytes = tw_ticks_between(pages[SHARED], pages[RESIDENT]) * tw_page_size();
    uint64_t allocated = pages[DATA] * tw_page_size() / 4096;
    record->allocated_4k = allocated <= UINT32_MAX ? (uint32_t)allocated : 0;
}

static bool claim_memory_reading(unsigned shift, uint64_t now)
{
    uint64_t edge = edge_after(now, shift) - (1ULL << shift), known = TW_LOAD(memory_read_at);
    return edge > known && TW_CAS(memory_read_at, known, edge);
}

static struct tw_snapshot_record *record_in(struct tw_chunk *chunk)
{
    return (struct tw_snapshot_record *)(chunk + 1);
}

static bool stands_at_an_edge(struct tw_chunk *chunk, unsigned shift)
{
    return edge_after(record_in(chunk)->from - 1, shift) <= record_in(chunk)->to;
}

/* A chunk of at least `size` bytes: one that is no longer needed, or else a new one. A new one has
 * room to spare, since rows and their numbers grow. */
static struct tw_chunk *find_room(struct tw_series_state *series, unsigned shift, size_t size)
{
    struct tw_chunk **place = NULL;
    for (unsigned i = 0; i < series->count; i++)
        if (!stands_at_an_edge(series->snapshots[i], shift)) {
            place = &series->snapshots[i];
            if ((*place)->size >= size)
                return *place;
        }
    if (!place && series->count == TW_SERIES_INTERVALS)
        return NULL;
    struct tw_chunk *chunk = tw_chunk_try_new(2 * size);
    if (chunk)
        *(place ? place : &series->snapshots[series->count++]) = chunk;
    return chunk;
}

static void write_snapshot(const struct tw_thread *thread, struct tw_series_state *series,
                           const struct tw_beat *beat, unsigned shift, uint64_t now)
{
    enum {
        LONGEST_ENTRY = TW_ENTRY_NUMBERS * 10
    };
    uint64_t pauses = TW_LOAD(tw_header->pauses);
    uint32_t most = tw_by_threads(beat, 512, 128, 32);
    struct writer writer = {thread, now,
                            .boundary = tw_pause_boundary(thread->record, pauses, now)};
    writer.least_bits[0] = choose_least_bits(&writer, &thread->paths, path_ticks, most);
    writer.least_bits[1] = choose_least_bits(&writer, thread->sample_rows, sampled_ns, most);
    put_entries(&writer, SIZE_MAX);
    size_t fixed = sizeof(struct tw_chunk) + sizeof(struct tw_snapshot_record) + LONGEST_ENTRY;
    struct tw_chunk *chunk = find_room(series, shift, fixed + writer.size);
    if (!chunk)
        return;
    struct tw_snapshot_record *record = record_in(chunk);
    *record =
        (struct tw_snapshot_record){.from = series->edge,
                                    .to = now,
                                    .pauses = pauses,
                                    .rows = {thread->paths.count, thread->sample_rows->count},
                                    .least_bits = {writer.least_bits[0], writer.least_bits[1]},
                                    .shift = (uint8_t)process_shift(beat, now)};
    if (claim_memory_reading(process_shift(beat, now), now))
        read_memory(record);
    writer.out = record->entries;
    put_entries(&writer, chunk->size - fixed);
    record->size = (uint32_t)writer.size;
    TW_STORE(record->checksum, tw_snapshot_checksum(record));
    chunk->thread = thread->number;
    chunk->detail = sizeof *record;
    tw_chunk_publish(chunk, TW_CHUNK_SNAPSHOT);
}

void tw_series_take_snapshot(struct tw_thread *thread, struct tw_series_state *series,
                             const struct tw_beat *beat, uint64_t now)
{
    uint64_t signals = tw_signals_block(); /* samples would add rows meanwhile */
    unsigned shift = thread_shift(thread, beat, now);
    write_snapshot(thread, series, beat, shift, now);
    series->edge = edge_after(now, shift);
    tw_clock_sync();
    tw_signals_restore(signals);
}
