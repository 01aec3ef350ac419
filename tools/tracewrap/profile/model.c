#include "profile/model.h"

#include <string.h>

#include "profile/loops.h"
#include "profile/metrics.h"
#include "profile/series.h"
#include "profile/steps.h"
#include "profile/tracks.h"
#include "profile/wait_analysis.h"

enum {
    MOST_WARNINGS = 100
};

void tw_model_warn(struct tw_model *model, char *warning)
{
    bool drop = arrlen(model->run.warnings) > MOST_WARNINGS;
    TW_EACH (earlier, model->run.warnings)
        drop |= strcmp(*earlier, warning) == 0;
    if (drop) {
        free(warning);
        return;
    }
    if (arrlen(model->run.warnings) == MOST_WARNINGS) {
        free(warning);
        warning = tw_format("There are more warnings than the %d shown.", MOST_WARNINGS);
    }
    arrput(model->run.warnings, warning);
}

const char *tw_note_source_file(struct tw_model *model, const char *path, double built_s)
{
    if (shgeti(model->source_files, path) < 0 || built_s < shget(model->source_files, path))
        shput(model->source_files, path, built_s);
    return shgetp(model->source_files, path)->key;
}

bool tw_is_under(const struct tw_model *model, int node, int above)
{
    while (model->nodes[node].depth > model->nodes[above].depth)
        node = model->nodes[node].parent;
    return node == above;
}

int tw_enclosing_call(const struct tw_model *model, int node)
{
    while (node != TW_ROOT && tw_node_function(model, node)->kind == TW_KIND_REGION)
        node = model->nodes[node].parent;
    return node;
}

int tw_host_rows(const struct tw_model *model)
{
    int count = 0;
    TW_EACH (thread, model->threads)
        count += !thread->is_queue;
    return count;
}

int tw_compare_nodes(const void *a, const void *b, void *nodes)
{
    int left = *(const int *)a, right = *(const int *)b;
    const struct tw_node *all = nodes;
    int order =
        TW_ORDER(all[right].times.estimated_inclusive_s, all[left].times.estimated_inclusive_s);
    return order ? order : left - right;
}

int tw_compare_waits(const void *a, const void *b)
{
    const struct tw_wait *left = a, *right = b;
    int order = tw_is_waiting_for_work(left) - tw_is_waiting_for_work(right);
    return order ? order : TW_ORDER(right->wait_s, left->wait_s);
}

static void free_locks(struct tw_lock *locks)
{
    TW_EACH (lock, locks) {
        TW_EACH (site, lock->sites)
            free(site->file);
        TW_EACH (holder, lock->holders)
            free(holder->file);
        arrfree(lock->sites);
        arrfree(lock->holders);
        free(lock->name);
        free(lock->kind);
    }
    arrfree(locks);
}

void tw_model_free_tables(struct tw_model *model)
{
    free(model->run.directory);
    free(model->run.program);
    tw_free_texts(model->run.warnings);
    TW_EACH (process, model->processes) {
        free(process->host);
        free(process->cpus);
        free(process->command);
    }
    TW_EACH (thread, model->threads)
        free(thread->name);
    TW_EACH (spent, model->spent)
        arrfree(*spent);
    arrfree(model->spent);
    TW_EACH (function, model->functions) {
        free(function->name);
        free(function->signature);
        free(function->file);
        free(function->module);
    }
    TW_EACH (node, model->nodes)
        arrfree(node->children);
    TW_EACH (series, model->series)
        free(series->name);
    TW_EACH (line, model->lines)
        free(line->file);
    arrfree(model->lines);
    tw_loops_free(model->loops);
    shfree(model->source_files);
    tw_metrics_free(model);
    free(model->run.vectors);
    free(model->run.slow_clock);
    free(model->run.rate_limit);
    tw_thread_statuses_free(model->statuses, model->rank_states);
    free_locks(model->locks);
    tw_tracks_free(model->tracks);
    tw_repetition_free(model->repetition);
    tw_time_series_free(model->time_series);
    tw_wait_analysis_free(model->wait_analysis);
    TW_EACH (region, model->openmp.regions)
        free(region->name);
    arrfree(model->openmp.regions);
    tw_io_heap_free(&model->io_heap);
    tw_devices_free(&model->devices);
    arrfree(model->processes);
    arrfree(model->threads);
    arrfree(model->functions);
    arrfree(model->ranking);
    arrfree(model->nodes);
    arrfree(model->lock_ranking);
    arrfree(model->waits);
    arrfree(model->messages);
    tw_traffic_free(&model->traffic);
    arrfree(model->series);
}
