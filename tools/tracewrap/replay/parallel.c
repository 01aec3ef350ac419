#include "replay/parallel.h"

#include <sched.h>
#include <unistd.h>

#include "replay/children.h"
#include "replay/transport.h"
#include "replay/workers.h"

enum {
    FEWEST_BYTES = 4 << 20,  /* of timeline, for child processes to be worth starting */
    STREAM_BYTES = 12 << 10, /* about what a pass needs in memory for each stream */
};

static int chosen_jobs;

void tw_set_jobs(int count)
{
    chosen_jobs = count;
}

/* Passes together take no more than a quarter of the machine's memory. */
static size_t count_jobs(const struct tw_model *model)
{
    if (chosen_jobs)
        return (size_t)chosen_jobs;
    cpu_set_t allowed;
    size_t cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                      ? (size_t)CPU_COUNT(&allowed)
                      : (size_t)sysconf(_SC_NPROCESSORS_ONLN);
    size_t memory = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    size_t fit = memory / 4 / STREAM_BYTES / (1 + tw_count_streams(model->tracks));
    return model->run.timeline_bytes < FEWEST_BYTES ? 1 : cpus < fit ? cpus : fit;
}

/* Another host would not see the same bytes of a file that is still growing. */
static bool can_be_read_elsewhere(const struct tw_tracks *tracks)
{
    TW_EACH (recording, tracks->recordings)
        if (recording->running || !recording->path)
            return false;
    return true;
}

bool tw_run_passes(const struct tw_model *model, const struct tw_pass *passes, tw_take_pass *take,
                   void *context)
{
    bool has_workers = tw_transport_size() > 1;
    if (arrlen(passes) > 1 && has_workers && can_be_read_elsewhere(model->tracks))
        return tw_run_on_workers(model, passes, take, context);
    size_t jobs = has_workers ? 1 : count_jobs(model); /* not every MPI survives a fork */
    if (arrlen(passes) > 1 && jobs > 1)
        return tw_run_in_children(model, passes, jobs, take, context);
    TW_EACH (asked, passes) {
        struct tw_pass pass = *asked;
        tw_run_pass(model, &pass);
        if (!take(context, &pass, asked))
            return false;
    }
    return true;
}
