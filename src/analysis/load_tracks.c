/* Keeps what is needed to read a process's events after its file has been closed. */
#include <math.h>

#include "analysis/loader.h"
#include "analysis/replay/tracks.h"

void tw_note_sampled_node(struct tw_thread_load *load, const struct tw_sample_row *row, int node)
{
    double stretch = row->weight ? (double)row->runnable_ns / (double)row->weight : 1;
    hmputs(load->sampled_nodes, ((struct tw_track_sample){row->row.id, row->path, node, stretch}));
}

static struct tw_stored_events *copy_stream(const struct tw_stored_events *stream)
{
    struct tw_stored_events *copy = NULL;
    TW_EACH (chunk, stream)
        arrput(copy, *chunk);
    return copy;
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
        if (tw_starts_mpi(function) || strcmp(function->name, "MPI_Finalize") == 0)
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

const struct tw_value_label *tw_value_label(const struct tw_model *model, int thread, uint32_t id)
{
    return hmgetp_null(model->tracks->recordings[model->threads[thread].process].value_labels, id);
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
                                     .windowed = *tw_property(stored, "TRACE_WINDOW")};
    arrput(model->tracks->recordings, recording);
    TW_EACH (load, loads) {
        const struct tw_stored_thread *thread = load->stored;
        struct tw_track track = {.events = copy_stream(thread->events),
                                 .sample_events = copy_stream(thread->sample_events),
                                 .samples = load->sampled_nodes,
                                 .start = thread->record.start,
                                 .end = thread->record.end,
                                 .cut = thread->record.timeline_end};
        add_paths(model, load, &track);
        arrput(model->tracks->tracks, track);
    }
}

void tw_tracks_free(struct tw_tracks *tracks)
{
    if (!tracks)
        return;
    TW_EACH (recording, tracks->recordings) {
        for (ptrdiff_t i = 0; i < hmlen(recording->value_labels); i++)
            free(recording->value_labels[i].name);
        hmfree(recording->value_labels);
        free(recording->path);
    }
    TW_EACH (track, tracks->tracks) {
        arrfree(track->events);
        arrfree(track->sample_events);
        arrfree(track->nodes);
        hmfree(track->samples);
    }
    arrfree(tracks->recordings);
    arrfree(tracks->tracks);
    free(tracks);
}
