/* What a debugger needs of the runtime. It follows the pattern of OpenMP's OMPD, so that a debugger
 * works with any version of the runtime:
 *
 *     trace_debug_sizeof_*, trace_debug_offsetof_*   the layout, as listed in src/debugger.def
 *     trace_debug_threads, trace_debug_header        where to begin reading
 *     trace_debug_support     the path of the GDB extension, when tracewrap was built or installed
 *     trace_bp_*              the functions below, which are called with TRACE_DEBUG=enabled
 *
 * A core file leaves out shared file mappings, such as the run's file. TRACE_DEBUG=enabled has them
 * put in, the program's own too, through /proc/self/coredump_filter. */
#ifndef TW_CORE_DEBUGGER_H
#define TW_CORE_DEBUGGER_H

#include "core/entries.h"
#include "core/process.h"

extern const struct tw_part tw_debugger_part;

/* Empty functions to break on. A beginning is called once its frame is open, and an end before its
 * frame is closed. */
TW_EXPORT void trace_bp_thread_begin(void), trace_bp_thread_end(void);
TW_EXPORT void trace_bp_region_begin(void), trace_bp_region_end(void);
TW_EXPORT void trace_bp_parallel_begin(void), trace_bp_parallel_end(void);
TW_EXPORT void trace_bp_task_begin(void), trace_bp_task_end(void);

/* For slow paths only: with TRACE_DEBUG, the fast ones are never taken. */
#define TW_BREAKPOINT(name)                                                                        \
    (TW_UNLIKELY(tw_process.settings.debug) ? tw_call_breakpoint(trace_bp_##name) : (void)0)
void tw_call_breakpoint(void (*function)(void));

#endif
