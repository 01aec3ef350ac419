#include "profile/model_packing.h"

#include "profile/metrics.h"
#include "profile/series.h"

/* ---- The outline ---- */

static void pack_tree(struct tw_packer *packer, struct tw_model *model)
{
    TW_PACK_ARRAY(packer, model->functions);
    TW_EACH (function, model->functions) {
        tw_pack_text(packer, &function->name);
        TW_LEAVE_OUT(packer, function->signature);
        tw_pack_text(packer, &function->file);
        tw_pack_text(packer, &function->module);
    }
    TW_PACK_ARRAY(packer, model->nodes);
    TW_EACH (node, model->nodes)
        TW_PACK_ARRAY(packer, node->children);
}

static void pack_tracks(struct tw_packer *packer, struct tw_tracks *tracks)
{
    TW_PACK_VALUE(packer, *tracks);
    TW_PACK_ARRAY(packer, tracks->recordings);
    TW_EACH (recording, tracks->recordings) {
        tw_pack_text(packer, &recording->path);
        TW_PACK_ARRAY(packer, recording->gaps);
        TW_LEAVE_OUT(packer, recording->value_labels);
    }
    TW_PACK_ARRAY(packer, tracks->tracks);
    TW_EACH (track, tracks->tracks) {
        TW_PACK_ARRAY(packer, track->events);
        TW_PACK_ARRAY(packer, track->sample_events);
        TW_PACK_ARRAY(packer, track->nodes);
        TW_PACK_MAP(packer, track->samples);
    }
}

void tw_pack_outline(struct tw_packer *packer, struct tw_model *model)
{
    TW_PACK_VALUE(packer, model->run.ranks);
    pack_tree(packer, model);
    TW_PACK_ARRAY(packer, model->processes);
    TW_EACH (process, packer->in ? model->processes : NULL)
        process->host = process->cpus = process->command = NULL;
    TW_PACK_ARRAY(packer, model->threads);
    TW_EACH (thread, model->threads)
        TW_LEAVE_OUT(packer, thread->name);
    TW_PACK_VALUE(packer, model->devices.latency_node);
    TW_PACK_ARRAY(packer, model->devices.list);
    TW_EACH (device, model->devices.list) {
        tw_pack_text(packer, &device->name);
        tw_pack_text(packer, &device->api);
    }
    if (model->processes && packer->in)
        model->tracks = tw_zeroed(1, sizeof *model->tracks);
    if (model->processes)
        pack_tracks(packer, model->tracks);
}

/* ---- The rest ---- */

static void pack_run(struct tw_packer *packer, struct tw_run *run)
{
    TW_PACK_VALUE(packer, *run);
    TW_LEAVE_OUT(packer, run->directory);
    tw_pack_text(packer, &run->program);
    tw_pack_text(packer, &run->vectors);
    tw_pack_text(packer, &run->slow_clock);
    tw_pack_text(packer, &run->rate_limit);
    tw_pack_texts(packer, &run->warnings);
}

static void pack_time_series(struct tw_packer *packer, struct tw_time_series *series)
{
    TW_PACK_VALUE(packer, series->start_s);
    TW_PACK_ARRAY(packer, series->lives);
    TW_PACK_ARRAY(packer, series->processes);
    TW_EACH (process, series->processes)
        TW_PACK_ARRAY(packer, process->memory);
}

static void pack_processes(struct tw_packer *packer, struct tw_model *model)
{
    if (!model->processes)
        return;
    TW_EACH (process, model->processes) {
        tw_pack_text(packer, &process->host);
        tw_pack_text(packer, &process->cpus);
        tw_pack_text(packer, &process->command);
    }
    TW_EACH (thread, model->threads)
        tw_pack_text(packer, &thread->name);
    TW_EACH (recording, model->tracks->recordings) {
        TW_PACK_MAP(packer, recording->value_labels);
        for (ptrdiff_t i = 0; i < hmlen(recording->value_labels); i++)
            tw_pack_text(packer, &recording->value_labels[i].name);
    }
    if (packer->in)
        model->time_series = tw_zeroed(1, sizeof *model->time_series);
    pack_time_series(packer, model->time_series);
}

static void pack_statuses(struct tw_packer *packer, struct tw_model *model)
{
    TW_PACK_ARRAY(packer, model->statuses);
    TW_EACH (status, model->statuses) {
        TW_PACK_ARRAY(packer, status->holds);
        TW_EACH (hold, status->holds)
            tw_pack_text(packer, &hold->file);
        TW_PACK_ARRAY(packer, status->operations);
        tw_pack_text(packer, &status->command.queue);
    }
    TW_PACK_ARRAY(packer, model->rank_states);
    TW_EACH (state, model->rank_states) {
        TW_PACK_MAP(packer, state->peers);
        TW_PACK_MAP(packer, state->communicators);
        for (ptrdiff_t i = 0; i < hmlen(state->communicators); i++)
            TW_PACK_ARRAY(packer, state->communicators[i].ranks);
    }
}

static void pack_source(struct tw_packer *packer, struct tw_model *model)
{
    ptrdiff_t count = shlen(model->source_files);
    TW_PACK_VALUE(packer, count);
    if (packer->in)
        sh_new_arena(model->source_files);
    for (ptrdiff_t i = 0; i < count; i++) {
        struct tw_source_file file = {0};
        if (!packer->in)
            file = model->source_files[i];
        tw_pack_text(packer, &file.key);
        TW_PACK_VALUE(packer, file.value);
        if (packer->in) {
            shput(model->source_files, file.key, file.value);
            free(file.key);
        }
    }
    TW_PACK_ARRAY(packer, model->lines);
    TW_EACH (line, model->lines)
        tw_pack_text(packer, &line->file);
}

static void pack_measurements(struct tw_packer *packer, struct tw_model *model)
{
    TW_PACK_ARRAY(packer, model->metrics);
    TW_EACH (metric, model->metrics) {
        tw_pack_text(packer, &metric->name);
        TW_PACK_ARRAY(packer, metric->nodes);
        TW_PACK_ARRAY(packer, metric->functions);
        TW_PACK_ARRAY(packer, metric->threads);
    }
    TW_PACK_ARRAY(packer, model->series);
    TW_EACH (series, model->series)
        tw_pack_text(packer, &series->name);
}

static void pack_waiting(struct tw_packer *packer, struct tw_model *model)
{
    TW_PACK_ARRAY(packer, model->locks);
    TW_EACH (lock, model->locks) {
        tw_pack_text(packer, &lock->name);
        tw_pack_text(packer, &lock->kind);
        TW_PACK_ARRAY(packer, lock->sites);
        TW_EACH (site, lock->sites)
            tw_pack_text(packer, &site->file);
        TW_PACK_ARRAY(packer, lock->holders);
        TW_EACH (holder, lock->holders)
            tw_pack_text(packer, &holder->file);
    }
    TW_PACK_ARRAY(packer, model->waits);
    TW_PACK_VALUE(packer, model->openmp);
    TW_PACK_ARRAY(packer, model->openmp.regions);
    TW_EACH (region, model->openmp.regions)
        tw_pack_text(packer, &region->name);
}

static void pack_traffic(struct tw_packer *packer, struct tw_traffic *traffic)
{
    TW_PACK_VALUE(packer, *traffic);
    TW_PACK_MAP(packer, traffic->by_node);
    TW_PACK_MAP(packer, traffic->by_function);
    TW_PACK_MAP(packer, traffic->collectives);
    TW_PACK_MAP(packer, traffic->spreads);
}

static void pack_io_heap(struct tw_packer *packer, struct tw_io_heap *io_heap)
{
    TW_PACK_VALUE(packer, io_heap->heap);
    TW_PACK_ARRAY(packer, io_heap->files);
    TW_EACH (file, io_heap->files) {
        tw_pack_text(packer, &file->name);
        TW_PACK_ARRAY(packer, file->paths);
        TW_EACH (path, file->paths) {
            tw_pack_text(packer, &path->place.file);
            tw_pack_text(packer, &path->call);
        }
    }
    TW_PACK_ARRAY(packer, io_heap->heap_paths);
    TW_EACH (path, io_heap->heap_paths)
        tw_pack_text(packer, &path->place.file);
}

void tw_pack_totals(struct tw_packer *packer, struct tw_model *model)
{
    tw_pack_outline(packer, model);
    pack_run(packer, &model->run);
    pack_processes(packer, model);
    pack_statuses(packer, model);
    pack_source(packer, model);
    pack_measurements(packer, model);
    pack_waiting(packer, model);
    pack_traffic(packer, &model->traffic);
    TW_PACK_ARRAY(packer, model->messages);
    pack_io_heap(packer, &model->io_heap);
    TW_PACK_ARRAY(packer, model->devices.commands);
    TW_EACH (command, model->devices.commands)
        TW_PACK_ARRAY(packer, command->sites);
}
