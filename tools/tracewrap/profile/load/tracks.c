/* Keeps what is needed to read a process's events after its file has been closed. */
#include <math.h>

#include "profile/load/loader.h"
#include "profile/tracks.h"

void tw_note_sampled_node(struct tw_thread_load *load, const struct tw_sample_row *row, int node)
{
    double stretch = row->weight ? (double)row->runnable_ns / (double)row->weight : 1;
    hmputs(load->sampled_nodes, ((struct tw_track_sample){row->row.id, row->path, node, stretch}));
}

/* Ids count from 1, so one far past the number of rows is damage. */
static void add_paths(const struct tw_model *model, const struct tw_thread_load *load,
                      struct tw_track *track)
{
    const struct tw_path_row *rows = load->stored->paths;
    for (size_t i = 0; i < arrlenu(rows) && rows[i].row.id <= 2 * arrlenu(rows) + 1024; i++) {
        const struct tw_path_load *path = &load->paths[i];
        while (arrlenu(track->nodes) <= rows[i].row.id)
            arrput(track->nodes, TW_NONE);
        track->nodes[rows[i].row.id] = path->node;
        if (path->node == TW_NONE || path->node == TW_ROOT)
            continue;
        const struct tw_function *function = tw_node_function(model, path->node);
        if (tw_starts_or_ends_mpi(function))
            track->starting_s += path->self_s;
        if (tw_is_join(function))
            track->joining_s += path->self_s;
    }
}

static struct tw_value_label *value_labels(const struct tw_stored_process *stored)
{
    struct tw_value_label *labels = NULL;
    for (ptrdiff_t i = 0; i < hmlen(stored->labels); i++) {
        const struct tw_stored_label *label = &stored->labels[i];
        if (label->kind != TW_LABEL_MARK && label->kind != TW_LABEL_COUNTER)
            continue;
        struct tw_value_label copy = {label->key, label->kind == TW_LABEL_COUNTER,
                                      tw_format("%s", label->name)};
        hmputs(labels, copy);
    }
    return labels;
}

/* `had_events` tells a stream that lost all its chunks from one that never had any. */
static void add_gaps(struct tw_recording *recording, const struct tw_thread_load *load,
                     const struct tw_stored_events *stream, bool had_events)
{
    uint64_t start = load->stored->record.start;
    if (!stream && had_events)
        arrput(recording->gaps, ((struct tw_gap){start, load->end}));
    TW_EACH (chunk, stream) {
        if (chunk->follows_gap)
            arrput(recording->gaps,
                   ((struct tw_gap){chunk == stream ? start : chunk[-1].end, chunk->begin}));
        /* A thread that was killed between two chunks has lost none. */
        if (chunk->ends_in_gap &&
            (chunk->kind != TW_CHUNK_EVENTS || chunk->end < load->stored->record.last))
            arrput(recording->gaps, ((struct tw_gap){chunk->end, load->end}));
    }
}

/* A thread that also lived outside the window may have done everything there. */
static bool lived_in_window(const struct tw_loader *loader, const struct tw_thread_load *load)
{
    uint64_t zero = loader->stored->header.start.ticks;
    return (double)tw_ticks_between(zero, load->stored->record.start) * loader->tick_s >=
               loader->window_start_s &&
           (double)tw_ticks_between(zero, load->end) * loader->tick_s <= loader->window_end_s;
}

static void find_gaps(const struct tw_loader *loader, struct tw_recording *recording,
                      const struct tw_thread_load *load)
{
    const struct tw_stored_thread *thread = load->stored;
    bool made_calls = false;
    TW_EACH (row, thread->paths)
        made_calls |= row->totals[0].calls && load->paths[row - thread->paths].node > TW_ROOT;
    add_gaps(recording, load, thread->events, made_calls && lived_in_window(loader, load));
    add_gaps(recording, load, thread->sample_events,
             thread->samples && lived_in_window(loader, load));
}

void tw_load_tracks(struct tw_loader *loader, struct tw_thread_load *loads)
{
    struct tw_model *model = loader->model;
    const struct tw_stored_process *stored = loader->stored;
    if (!model->tracks)
        model->tracks = tw_zeroed(1, sizeof *model->tracks);
    struct tw_recording recording = {.path = stored->path ? tw_format("%s", stored->path) : NULL,
                                     .bytes = stored->bytes,
                                     .size = stored->size,
                                     .header = stored->header,
                                     .end = loader->end,
                                     .tick_s = loader->tick_s,
                                     .running = stored->running,
                                     .value_labels = value_labels(stored),
                                     .window_end_s = loader->window_end_s,
                                     .windowed = *tw_property(stored, "TRACE_WINDOW")};
    TW_EACH (load, loads)
        if (tw_is_thinned(&stored->header))
            find_gaps(loader, &recording, load);
    arrput(model->tracks->recordings, recording);
    TW_EACH (load, loads) {
        const struct tw_stored_thread *thread = load->stored;
        struct tw_track track = {.events = TW_COPY(thread->events, arrlenu(thread->events)),
                                 .sample_events =
                                     TW_COPY(thread->sample_events, arrlenu(thread->sample_events)),
                                 .samples = load->sampled_nodes,
                                 .start = thread->record.start,
                                 .end = thread->record.end,
                                 .cut = thread->record.timeline_end};
        add_paths(model, load, &track);
        arrput(model->tracks->tracks, track);
    }
}
