#include "core/debugger.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/thread.h"
#include "output/file.h"

/* The number keeps a linker from folding them into one. */
#define BREAKPOINT(name)                                                                           \
    __attribute__((noinline, weak)) void trace_bp_##name(void)                                     \
    {                                                                                              \
        __asm__ volatile("" ::"r"(__COUNTER__) : "memory");                                        \
    }
BREAKPOINT(thread_begin)
BREAKPOINT(thread_end)
BREAKPOINT(region_begin)
BREAKPOINT(region_end)
BREAKPOINT(parallel_begin)
BREAKPOINT(parallel_end)
BREAKPOINT(task_begin)
BREAKPOINT(task_end)

/* If a sample arrives while a thread stands at a breakpoint, GDB counts a second hit. */
void tw_call_breakpoint(void (*function)(void))
{
    uint64_t signals = tw_signals_block();
    tw_signals_restore(~(1ULL << (SIGTRAP - 1)));
    function();
    tw_signals_restore(signals);
}

extern uint64_t trace_debug_threads; /* one of debugger.def */

/* With room for the path that `make install` writes over it. */
__attribute__((weak)) TW_EXPORT char trace_debug_support[1024] = TW_DEBUGGER_SUPPORT;

/* Most of what a debugger reads is in the run's file. Core files leave such mappings out. */
static void include_file_in_core_dumps(void)
{
    enum {
        SHARED_FILE_MAPPINGS = 1 << 3
    };
    static const char path[] = "/proc/self/coredump_filter";
    char text[32];
    if (!tw_read_file(path, text, sizeof text))
        return;
    snprintf(text, sizeof text, "%#lx", strtoul(text, NULL, 16) | SHARED_FILE_MAPPINGS);
    int fd = tw_open(path, O_WRONLY);
    TW_SYS(write, fd, text, strlen(text));
    tw_close(fd);
}

static void process_begin(struct tw_thread *thread, bool forked)
{
    (void)thread;
    __asm__ volatile("" ::"r"(&trace_debug_threads),
                     "r"(trace_debug_support)); /* against --gc-sections */
    if (tw_process.settings.debug && !forked)
        include_file_in_core_dumps();
}

static void thread_begin(struct tw_thread *thread)
{
    (void)thread;
    TW_BREAKPOINT(thread_begin);
}

static void thread_end(struct tw_thread *thread)
{
    (void)thread;
    TW_BREAKPOINT(thread_end);
}

const struct tw_part tw_debugger_part = {
    .process_begin = process_begin, .thread_begin = thread_begin, .thread_end = thread_end};
