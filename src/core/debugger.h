/* What a debugger needs of the runtime. docs/debugging.md describes it for those who write one. */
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
#define TW_BREAKPOINT(name) (TW_UNLIKELY(tw_process.settings.debug) ? trace_bp_##name() : (void)0)

#endif
