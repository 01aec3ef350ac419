/* Reads one process's file, which may be cut, damaged, hostile or still growing. Everything but
 * the events (see timeline.h) is copied out of it, and all text is made valid UTF-8. Fields that an
 * older file lacks are zero. Ids are as the file gave them: unchecked. */
#ifndef TW_READ_READER_H
#define TW_READ_READER_H

#include <stddef.h>
#include <stdio.h>

#include "output/format.h"
#include "output/format_series.h"

struct tw_stored_module {
    uint32_t key; /* its id */
    uint64_t bias;
    uint8_t build_id[TW_BUILD_ID_MAX];
    size_t build_id_size;
    uint64_t file_size, file_mtime_ns;
    char *path, *copy; /* as the file system knows them, whatever their encoding */
};

struct tw_stored_label {
    uint32_t key; /* its id */
    unsigned kind, flags;
    uint32_t module;
    uint64_t address;
    char *name;
    uint32_t context;
    bool takes_turns; /* not from the file: see semaphores.h */
};

/* Where a chunk's events are in the file. */
struct tw_stored_events {
    uint64_t offset;
    uint32_t size;
    uint32_t place; /* in its stream */
    bool cut;
    bool follows_gap, ends_in_gap; /* chunks before it, or all after it, were dropped on purpose */
    uint8_t kind; /* these two and the place tell it from a later use of its space */
    uint32_t thread;
    uint32_t depth, listed; /* as in struct tw_events_head; the paths lie just before `offset` */
    uint64_t begin, end;    /* likewise. In version 1 these four are 0 */
};

struct tw_stored_thread {
    uint32_t key; /* its number */
    bool described;
    struct tw_thread_record record;
    struct tw_held_record held;
    struct tw_mpi_wait_record mpi_wait;
    struct tw_device_wait_record device_wait;
    struct tw_queue_record queue; /* of a lane */
    struct tw_path_row *paths;    /* arrays; this one is sorted by id */
    struct tw_sample_row *samples;
    struct tw_count_row *counts;
    struct tw_sample_row *callers;
    struct tw_io_heap_row *usage;
    struct tw_lock_row *locks;
    struct tw_blame_row *blame;
    struct tw_team_row *teams;
    struct tw_traffic_row *traffic;
    struct tw_value_row *values;
    struct tw_launch_row *launches;
    struct tw_device_blame_row *device_blame;
    struct tw_snapshot_record **snapshots; /* the whole ones, in order of time */
    struct tw_steps_record *steps;
    struct tw_excerpt_record *excerpts;
    const struct tw_curves *curves; /* not from the file: set by whoever changes the totals */
    struct tw_stored_events *events, *sample_events; /* one for each place, in order */
};

struct tw_stored_communicator {
    uint32_t number, begun;
    int members;
    int32_t *ranks; /* an array of that many, or NULL if member i is rank i */
};

struct tw_stored_process {
    FILE *file;               /* stays open, for the events */
    const char *path, *bytes; /* whichever it was read from */
    size_t size;
    struct tw_header header;
    bool running, cut, damaged;
    char **properties, **warnings;                /* arrays */
    struct tw_stored_communicator *communicators; /* those in use */
    struct tw_stored_module *modules;             /* hash maps */
    struct tw_stored_label *labels;
    struct tw_stored_thread *threads;
    uint64_t timeline_bytes;
    uint64_t from, to; /* not from the file: if `to` is set, the totals are of this time alone */
};

/* Each returns NULL, or why the file is of no use at all. Free `process` in either case.
 * `bytes` must last for as long as events are read. */
const char *tw_read_process_file(struct tw_stored_process *process, const char *path);
const char *tw_read_process(struct tw_stored_process *process, const char *bytes, size_t size);

void tw_stored_process_free(struct tw_stored_process *process);

/* Whether the writer has dropped chunks of events, so that a missing one is no sign of damage. */
static inline bool tw_is_thinned(const struct tw_header *header)
{
    return header->version >= 2 &&
           (header->losses[TW_THINNED_BYTES] || header->losses[TW_TIMELINE_FULL] ||
            header->losses[TW_TIMELINE_UNCOPIED] || header->losses[TW_TIMELINE_BEHIND]);
}

/* Opens a regular file. Returns NULL and sets errno otherwise. */
FILE *tw_open_process_file(const char *path);

/* Returns NULL, or why the file is of no use. */
const char *tw_read_header(FILE *file, struct tw_header *header);

/* Returns how many bytes there were, and zeroes the rest. */
size_t tw_read_at(FILE *file, uint64_t offset, void *bytes, size_t size);

/* The value of the first property with that name, or "". */
const char *tw_property(const struct tw_stored_process *process, const char *name);

/* Orders any rows by their ids. */
int tw_compare_rows(const void *a, const void *b);

/* The thread's path with that id, or NULL. */
struct tw_path_row *tw_stored_path(const struct tw_stored_thread *thread, uint32_t id);

/* The time of a call that was still open when its thread was last heard of, up to `end`. */
uint64_t tw_open_ticks(struct tw_stored_process *process, const struct tw_stored_thread *thread,
                       const struct tw_path_row *row, uint64_t end);

/* The id of the path on which the thread waited, for one of its rows of blame; or 0. */
uint32_t tw_waiting_path(const struct tw_stored_thread *thread, const struct tw_blame_row *blame);

#endif
