/* How libtracewrap-cuda.so starts and ends.
 *
 * The driver loads the library that CUDA_INJECTION64_PATH names, and calls it from cuInit(). So
 * CUPTI is started only in a process that uses CUDA, in time for its first context, and not before
 * a fork whose child may want CUDA for itself. This library names itself there. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "output/sys.h"
#include "wrap/cuda/calls.h"
#include "wrap/cuda/records.h"
#include "wrap/wrapper.h"

static bool chosen;     /* there is a recording */
static bool is_settled; /* the driver has called, or a warning says why it will not */
static pid_t tracing;   /* the process in which CUPTI runs, or 0. A child must not call it */
static bool is_flushing;

static void sleep_for(time_t seconds, long ns)
{
    syscall(SYS_nanosleep, &(struct timespec){seconds, ns}, NULL);
}

/* One flush at a time, and none after the last: the driver is taken down at exit. */
static bool flush(uint32_t flags, bool is_last)
{
    if (TW_LOAD(tracing) != getpid())
        return false;
    while (TW_SWAP(is_flushing, true))
        sleep_for(0, 100000);
    if (TW_LOAD(tracing))
        tw_cupti.ActivityFlushAll(flags);
    if (is_last)
        TW_STORE(tracing, 0);
    TW_STORE(is_flushing, false);
    return true;
}

/* CUPTI's own timer delivers only full buffers, which a killed job would lose. */
static void *flush_regularly(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    do
        sleep_for(0, 500000000);
    while (flush(0, false));
    return unused;
}

static void flush_at_exit(void)
{
    flush(TW_CUPTI_ACTIVITY_FLAG_FLUSH_FORCED, true);
}

static void explain_silence(void)
{
    if (dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD))
        tw_cuda_give_reason("the driver was loaded but never started, as when there is no GPU.");
    else if (!dlopen("libcuda.so.1", RTLD_LAZY))
        tw_cuda_give_reason("NVIDIA's driver is missing (%.200s).", dlerror());
}

static void before_recording_ends(void)
{
    flush(TW_CUPTI_ACTIVITY_FLAG_FLUSH_FORCED, false);
    if (!TW_SWAP(is_settled, true))
        explain_silence();
}

static bool succeeded(int status)
{
    const char *name = NULL;
    if (status == TW_CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
        tw_cuda_give_reason("another profiler or a debugger is using CUPTI. Run without it.");
    } else if (status != TW_CUPTI_SUCCESS) {
        tw_cupti.GetResultString(status, &name);
        tw_cuda_give_reason("CUPTI did not start: %s (%d). If it is too new for the driver, set "
                            "CUDA_HOME to an older toolkit.",
                            name ? name : "an error", status);
    }
    return status == TW_CUPTI_SUCCESS;
}

static void start_cupti(void)
{
    void *subscriber;
    pthread_t flusher;
    /* Subscribing comes first, since only that tells whether another tool has CUPTI. */
    if (!tw_cupti_load() || !succeeded(tw_cupti.Subscribe(&subscriber, tw_cuda_on_call, NULL)))
        return;
    if (!succeeded(tw_cuda_watch_records())) {
        tw_cupti.Unsubscribe(subscriber);
        return;
    }
    tw_cuda_watch_calls(subscriber);
    TW_STORE(tracing, getpid());
    tw_runtime->device_set_flush(before_recording_ends);
    atexit(flush_at_exit);
    if (pthread_create(&flusher, NULL, flush_regularly, NULL) == 0)
        pthread_detach(flusher);
}

__attribute__((visibility("default"))) int InitializeInjection(void);
int InitializeInjection(void)
{
    static const struct tw_call call = {"[starting CUPTI]", TW_LABEL_CALL, NULL};
    struct tw_device_call starting = {TW_THIS_SITE, .driver_libraries = tw_cuda_libraries};
    if (!chosen || TW_SWAP(is_settled, true))
        return true;
    int saved_errno = errno;
    tw_runtime->device_call_begin(&starting);
    start_cupti();
    tw_runtime->device_call_end(&starting, true);
    errno = saved_errno;
    return true;
}

/* Returns what the variable names instead, or NULL. */
static const char *claim(const char *variable, const char *own_path)
{
    const char *value = getenv(variable);
    if (value && *value && strcmp(basename(value), basename(own_path)) != 0)
        return value;
    setenv(variable, own_path, true);
    return NULL;
}

__attribute__((constructor(102))) static void offer_injection(void)
{
    int saved_errno = errno;
    Dl_info own;
    tw_connect();
    TW_TELL(choose_wrappers, TW_FAMILY_CUDA, &chosen);
    if (chosen && dladdr(&chosen, &own)) {
        const char *other = claim("CUDA_INJECTION64_PATH", own.dli_fname);
        if (other)
            tw_cuda_give_reason("CUDA_INJECTION64_PATH names another tool, %.200s.", other);
        is_settled = other;
        claim("NVTX_INJECTION64_PATH", own.dli_fname);
        tw_runtime->device_set_flush(before_recording_ends);
    }
    errno = saved_errno;
}
