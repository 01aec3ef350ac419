#include "replay/workers.h"

#include "replay/transport.h"

static bool are_busy;

/* In turn, and rank 0 last, since it has the results to add up too. */
static int rank_for(size_t pass)
{
    return tw_transport_size() - 1 - (int)(pass % (size_t)tw_transport_size());
}

/* A job goes down a binary tree of the ranks. An empty one dismisses them. */
static void pass_on(const char *job, size_t size)
{
    int first = 2 * tw_transport_rank() + 1;
    for (int rank = first; rank <= first + 1 && rank < tw_transport_size(); rank++)
        tw_transport_send(rank, job, size);
}

/* An array by pass, with the packed results of this rank's. None is sent before all are done, since
 * a send would hold the worker up until rank 0 has come to that pass. */
static char **run_own_passes(const struct tw_model *model, const struct tw_pass *passes)
{
    char **results = NULL;
    for (size_t i = 0; i < arrlenu(passes); i++)
        arrput(results,
               rank_for(i) == tw_transport_rank() ? tw_run_and_pack(model, passes[i]) : NULL);
    return results;
}

void tw_serve_passes(void)
{
    for (;;) {
        size_t size;
        char *bytes = tw_transport_receive((tw_transport_rank() - 1) / 2, &size);
        struct tw_job job;
        pass_on(bytes, size);
        if (size)
            tw_unpack_job(bytes, &job);
        free(bytes);
        if (!size)
            return;
        char **results = run_own_passes(&job.model, job.passes);
        TW_EACH (result, results) {
            if (*result)
                tw_transport_send(0, *result, arrlenu(*result));
            arrfree(*result);
        }
        arrfree(results);
        tw_job_free(&job);
    }
}

static struct tw_pass results_of(const struct tw_model *model, const struct tw_pass *asked,
                                 const char *bytes, bool is_own)
{
    struct tw_pass pass = *asked;
    tw_unpack_results(bytes, &pass);
    if (pass.broken && !is_own) {
        tw_pass_free_results(&pass);
        pass = *asked;
        tw_run_pass(model, &pass);
    }
    return pass;
}

bool tw_run_on_workers(const struct tw_model *model, const struct tw_pass *passes,
                       tw_take_pass *take, void *context)
{
    char *job = tw_pack_job(model, passes);
    bool goes_on = true;
    are_busy = true;
    pass_on(job, arrlenu(job));
    arrfree(job);
    char **own = run_own_passes(model, passes);
    for (size_t i = 0, size; i < arrlenu(own); i++) {
        char *received = own[i] ? NULL : tw_transport_receive(rank_for(i), &size);
        if (goes_on) {
            struct tw_pass pass =
                results_of(model, &passes[i], own[i] ? own[i] : received, !received);
            goes_on = take(context, &pass, &passes[i]);
        }
        arrfree(own[i]);
        free(received);
    }
    arrfree(own);
    are_busy = false;
    return goes_on;
}

bool tw_dismiss_workers(void)
{
    if (!are_busy)
        pass_on(NULL, 0);
    return !are_busy;
}
