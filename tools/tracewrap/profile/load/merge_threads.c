/* Appends a shard's processes and threads to the whole model's, with the whole's indices. */
#include <math.h>

#include "profile/load/merging.h"
#include "profile/series.h"
#include "profile/steps.h"

static void renumber(const int *indices, int *index)
{
    *index = tw_in_whole(indices, *index);
}

static void merge_tracks(struct tw_merge *merge)
{
    struct tw_tracks *more = merge->more->tracks;
    TW_EACH (track, more->tracks) {
        TW_EACH (node, track->nodes)
            renumber(merge->shard.nodes, node);
        for (ptrdiff_t i = 0; i < hmlen(track->samples); i++)
            renumber(merge->shard.nodes, &track->samples[i].node);
    }
    TW_MOVE_ALL(merge->whole->tracks->recordings, more->recordings);
    TW_MOVE_ALL(merge->whole->tracks->tracks, more->tracks);
}

static void merge_time_series(struct tw_time_series *series, struct tw_time_series *more)
{
    series->start_s = series->processes ? fmin(series->start_s, more->start_s) : more->start_s;
    TW_MOVE_ALL(series->processes, more->processes);
    TW_MOVE_ALL(series->lives, more->lives);
}

static void merge_waits(struct tw_merge *merge)
{
    TW_EACH (wait, merge->more->waits) {
        renumber(merge->locks, &wait->lock);
        renumber(merge->shard.nodes, &wait->node);
        renumber(merge->shard.nodes, &wait->cause_node);
        wait->process += merge->shard.first_process;
        wait->cause_thread += wait->cause_thread == TW_NONE ? 0 : merge->shard.first_thread;
    }
    TW_MOVE_ALL(merge->whole->waits, merge->more->waits);
}

static void merge_statuses(struct tw_merge *merge)
{
    const struct tw_shard *shard = &merge->shard;
    struct tw_model *whole = merge->whole, *more = merge->more;
    TW_EACH (process, more->processes)
        process->first_status += (int)arrlen(whole->statuses);
    TW_EACH (status, more->statuses) {
        status->thread += shard->first_thread;
        renumber(shard->nodes, &status->node);
        renumber(merge->locks, &status->lock);
        TW_EACH (hold, status->holds)
            renumber(shard->nodes, &hold->node);
        renumber(shard->nodes, &status->command.site);
        if (status->command.count)
            renumber(shard->functions, &status->command.function);
    }
    TW_MOVE_ALL(whole->statuses, more->statuses);
    /* A rank's files may lie in two shards, and only its first has its state. */
    size_t left = 0;
    TW_EACH (state, more->rank_states) {
        state->process += shard->first_process;
        if (whole->rank_states && arrlast(whole->rank_states).rank >= state->rank)
            more->rank_states[left++] = *state;
        else
            arrput(whole->rank_states, *state);
    }
    TW_SHORTEN(more->rank_states, left);
}

void tw_merge_threads(struct tw_merge *merge)
{
    struct tw_model *whole = merge->whole, *more = merge->more;
    if (!more->processes)
        return;
    if (!whole->processes) {
        whole->tracks = tw_zeroed(1, sizeof *whole->tracks);
        whole->time_series = tw_zeroed(1, sizeof *whole->time_series);
    }
    if (!whole->threads && more->threads)
        whole->repetition = tw_zeroed(1, sizeof *whole->repetition);
    merge_tracks(merge);
    merge_time_series(whole->time_series, more->time_series);
    merge_waits(merge);
    merge_statuses(merge);
    TW_EACH (thread, more->threads) {
        thread->process += merge->shard.first_process;
        thread->device += thread->is_queue ? merge->first_device : 0;
    }
    TW_MOVE_ALL(whole->threads, more->threads);
    TW_MOVE_ALL(whole->processes, more->processes);
}
