#include "replay/pass_packing.h"

#include <unistd.h>

#include "base/packing.h"
#include "replay/tallies.h"

/* A hash map travels as an array. */
#define PACK_MAP(out, map) tw_pack_elements(out, map, hmlenu(map), sizeof *(map))
#define UNPACK_MAP(in, map)                                                                        \
    do {                                                                                           \
        __typeof__(map) entries_;                                                                  \
        TW_UNPACK_ARRAY(in, entries_);                                                             \
        (map) = NULL;                                                                              \
        TW_EACH (entry_, entries_)                                                                 \
            hmputs(map, *entry_);                                                                  \
        arrfree(entries_);                                                                         \
    } while (0)

/* ---- Results ---- */

char *tw_run_and_pack(const struct tw_model *model, struct tw_pass pass)
{
    char *out = NULL;
    tw_run_pass(model, &pass);
    TW_PACK_VALUE(&out, pass);
    TW_PACK_ARRAY(&out, pass.waits);
    TW_PACK_ARRAY(&out, pass.critical);
    TW_PACK_ARRAY(&out, pass.times);
    TW_PACK_ARRAY(&out, pass.slice.chains);
    PACK_MAP(&out, pass.slice.tallies);
    PACK_MAP(&out, pass.links);
    for (ptrdiff_t i = 0; i < hmlen(pass.links); i++)
        for (int back = 0; back < 2; back++)
            TW_PACK_ARRAY(&out, pass.links[i].directions[back].corners);
    tw_pass_free_results(&pass);
    return out;
}

void tw_unpack_results(const char *bytes, struct tw_pass *pass)
{
    const double *saving = pass->saving;
    TW_UNPACK_VALUE(&bytes, *pass);
    pass->saving = saving;
    TW_UNPACK_ARRAY(&bytes, pass->waits);
    TW_UNPACK_ARRAY(&bytes, pass->critical);
    TW_UNPACK_ARRAY(&bytes, pass->times);
    TW_UNPACK_ARRAY(&bytes, pass->slice.chains);
    UNPACK_MAP(&bytes, pass->slice.tallies);
    UNPACK_MAP(&bytes, pass->links);
    for (ptrdiff_t i = 0; i < hmlen(pass->links); i++)
        for (int back = 0; back < 2; back++)
            TW_UNPACK_ARRAY(&bytes, pass->links[i].directions[back].corners);
}

/* ---- The call tree ---- */

static void pack_tree(const struct tw_model *model, char **out)
{
    TW_PACK_ARRAY(out, model->functions);
    TW_EACH (function, model->functions) {
        tw_pack_text(out, function->name);
        tw_pack_text(out, function->file);
        tw_pack_text(out, function->module);
    }
    TW_PACK_ARRAY(out, model->nodes);
    TW_EACH (node, model->nodes)
        TW_PACK_ARRAY(out, node->children);
}

static void unpack_tree(const char **in, struct tw_model *model)
{
    TW_UNPACK_ARRAY(in, model->functions);
    TW_EACH (function, model->functions) {
        function->name = tw_unpack_text(in);
        function->file = tw_unpack_text(in);
        function->module = tw_unpack_text(in);
    }
    TW_UNPACK_ARRAY(in, model->nodes);
    TW_EACH (node, model->nodes)
        TW_UNPACK_ARRAY(in, node->children);
}

/* ---- Threads and their events ---- */

/* Of a process, a replay needs only the rank. */
static void pack_threads(const struct tw_model *model, char **out)
{
    TW_PACK_VALUE(out, model->run.ranks);
    TW_PACK_ARRAY(out, model->threads);
    TW_PACK_ARRAY(out, model->devices.list);
    TW_PACK_VALUE(out, model->devices.latency_node);
    TW_EACH (process, model->processes)
        TW_PACK_VALUE(out, process->rank);
}

static void unpack_threads(const char **in, struct tw_model *model)
{
    TW_UNPACK_VALUE(in, model->run.ranks);
    TW_UNPACK_ARRAY(in, model->threads);
    TW_EACH (thread, model->threads) {
        thread->name = NULL;
        thread->spent = NULL;
    }
    TW_UNPACK_ARRAY(in, model->devices.list);
    TW_EACH (device, model->devices.list)
        device->name = device->api = NULL;
    TW_UNPACK_VALUE(in, model->devices.latency_node);
    for (ptrdiff_t i = 0; i < arrlen(model->tracks->recordings); i++) {
        struct tw_process process = {0};
        TW_UNPACK_VALUE(in, process.rank);
        arrput(model->processes, process);
    }
}

/* The other process may have been started in another directory. */
static void pack_tracks(const struct tw_tracks *tracks, char **out)
{
    char *here = getcwd(NULL, 0);
    TW_PACK_VALUE(out, *tracks);
    TW_PACK_ARRAY(out, tracks->recordings);
    TW_EACH (recording, tracks->recordings) {
        bool is_relative = here && recording->path[0] != '/';
        char *path = is_relative ? tw_format("%s/%s", here, recording->path) : NULL;
        tw_pack_text(out, path ? path : recording->path);
        TW_PACK_ARRAY(out, recording->gaps);
        free(path);
    }
    TW_PACK_ARRAY(out, tracks->tracks);
    TW_EACH (track, tracks->tracks) {
        TW_PACK_ARRAY(out, track->events);
        TW_PACK_ARRAY(out, track->sample_events);
        TW_PACK_ARRAY(out, track->nodes);
        PACK_MAP(out, track->samples);
    }
    free(here);
}

static struct tw_tracks *unpack_tracks(const char **in)
{
    struct tw_tracks *tracks = tw_zeroed(1, sizeof *tracks);
    TW_UNPACK_VALUE(in, *tracks);
    TW_UNPACK_ARRAY(in, tracks->recordings);
    TW_EACH (recording, tracks->recordings) {
        recording->path = tw_unpack_text(in);
        recording->value_labels = NULL;
        TW_UNPACK_ARRAY(in, recording->gaps);
    }
    TW_UNPACK_ARRAY(in, tracks->tracks);
    TW_EACH (track, tracks->tracks) {
        TW_UNPACK_ARRAY(in, track->events);
        TW_UNPACK_ARRAY(in, track->sample_events);
        TW_UNPACK_ARRAY(in, track->nodes);
        UNPACK_MAP(in, track->samples);
    }
    return tracks;
}

/* ---- Jobs ---- */

char *tw_pack_job(const struct tw_model *model, const struct tw_pass *passes)
{
    char *out = NULL;
    pack_tree(model, &out);
    pack_tracks(model->tracks, &out);
    pack_threads(model, &out);
    TW_PACK_ARRAY(&out, passes);
    tw_pack_elements(&out, passes->saving, passes->saving ? arrlenu(model->nodes) : 0,
                     sizeof *passes->saving);
    return out;
}

void tw_unpack_job(const char *bytes, struct tw_job *job)
{
    *job = (struct tw_job){0};
    unpack_tree(&bytes, &job->model);
    job->model.tracks = unpack_tracks(&bytes);
    unpack_threads(&bytes, &job->model);
    TW_UNPACK_ARRAY(&bytes, job->passes);
    TW_UNPACK_ARRAY(&bytes, job->saving);
    TW_EACH (pass, job->passes)
        pass->saving = job->saving;
}

void tw_job_free(struct tw_job *job)
{
    tw_model_free(&job->model);
    arrfree(job->passes);
    arrfree(job->saving);
}
