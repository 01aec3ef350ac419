/* The kernel's events, such as page faults and cycles, by a perf event on each thread. */
#include "sampler/perf_event.h"

TW_SOURCE_STATE_FITS(struct tw_perf_event);

static const char *start(void *event, const struct tw_event_request *request)
{
    int error = tw_perf_open(event, request);
    return error ? tw_event_refusal(request->type, error) : NULL;
}

static void stop(void *event)
{
    tw_perf_close(event);
}

static void thread_fini(void *event)
{
    tw_perf_end(event);
}

static const char *init(const struct tw_event_request *request, bool forked)
{
    struct tw_perf_event trial = {0};
    const char *problem = forked ? NULL : start(&trial, request);
    tw_perf_end(&trial);
    return problem;
}

static bool take(void *event, const struct tw_event_request *request, const siginfo_t *info,
                 struct tw_sample *sample)
{
    (void)info;
    *sample = (struct tw_sample){.weight = tw_perf_take(event, request)};
    return sample->weight > 0;
}

const struct tw_source tw_kernel_source = {init, NULL, start, stop, thread_fini, take, NULL};
