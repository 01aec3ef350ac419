#include "replay/parallel.h"

#include <unistd.h>

#include "parallel/children.h"
#include "parallel/transport.h"
#include "parallel/workers.h"
#include "replay/forked_passes.h"

enum {
    FEWEST_BYTES = 4 << 20,  /* of timeline, for child processes to be worth starting */
    STREAM_BYTES = 12 << 10, /* about what a pass needs in memory for each stream */
};

/* ---- On a launcher's ranks ---- */

struct shared_passes {
    struct tw_job job; /* borrowed */
    const int *owners;
    tw_take_pass *take;
    void *context;
    bool goes_on;
};

static char **run_own_passes(void *context, const char *bytes, const int *items)
{
    const struct shared_passes *shared = context;
    struct tw_job unpacked = {0};
    char **results = NULL;
    if (!shared)
        tw_pack_job(&(struct tw_packer){.in = bytes}, &unpacked);
    const struct tw_job *job = shared ? &shared->job : &unpacked;
    TW_EACH (item, items)
        arrput(results, tw_run_and_pack(&job->model, job->passes[*item]));
    tw_job_free(&unpacked);
    return results;
}

/* A pass whose files its worker cannot read is run by this process. */
static void take_results(void *context, int item, const char *bytes)
{
    struct shared_passes *shared = context;
    struct tw_pass pass = shared->job.passes[item];
    if (!shared->goes_on)
        return;
    tw_unpack_results(bytes, &pass);
    if (pass.broken && shared->owners[item] != 0) {
        tw_pass_free_results(&pass);
        pass = shared->job.passes[item];
        tw_run_pass(&shared->job.model, &pass);
    }
    shared->goes_on = shared->take(shared->context, &pass);
}

static bool run_on_workers(const struct tw_model *model, const struct tw_pass *passes,
                           tw_take_pass *take, void *context)
{
    int *owners = tw_deal_items((int)arrlen(passes));
    double *saving = TW_COPY(passes->saving, passes->saving ? arrlenu(model->nodes) : 0);
    struct shared_passes shared = {
        {*model, (struct tw_pass *)passes, saving}, owners, take, context, true};
    struct tw_packer packer = {0};
    tw_pack_job(&packer, &shared.job);
    tw_share_task(run_own_passes, packer.out, owners, take_results, &shared);
    arrfree(packer.out);
    arrfree(saving);
    arrfree(owners);
    return shared.goes_on;
}

/* Another host would not see the same bytes of a file that is still growing. */
static bool can_be_read_elsewhere(const struct tw_tracks *tracks)
{
    TW_EACH (recording, tracks->recordings)
        if (recording->running || !recording->path)
            return false;
    return true;
}

/* ---- Anywhere ---- */

/* Passes together take no more than a quarter of the machine's memory. */
static size_t count_jobs(const struct tw_model *model)
{
    size_t memory = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    size_t fit = memory / 4 / STREAM_BYTES / (1 + tw_count_streams(model->tracks));
    return tw_count_jobs(model->run.timeline_bytes < FEWEST_BYTES ? 1 : fit);
}

bool tw_run_passes(const struct tw_model *model, const struct tw_pass *passes, tw_take_pass *take,
                   void *context)
{
    bool has_ranks = tw_is_launched() && tw_transport_size() > 1;
    if (arrlen(passes) > 1 && has_ranks && can_be_read_elsewhere(model->tracks))
        return run_on_workers(model, passes, take, context);
    size_t jobs = tw_is_launched() ? 1 : count_jobs(model);
    if (arrlen(passes) > 1 && jobs > 1)
        return tw_run_in_children(model, passes, jobs, take, context);
    TW_EACH (asked, passes) {
        struct tw_pass pass = *asked;
        tw_run_pass(model, &pass);
        if (!take(context, &pass))
            return false;
    }
    return true;
}
