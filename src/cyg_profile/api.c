/* trace.h. Compiled twice: under the symbols that the header names, and under the plain ones. */
#include "trace.h"

#include <stddef.h>

#include "core/entries.h"

#define API __attribute__((weak)) TW_EXPORT
#define CALLER_SP ((uintptr_t)__builtin_dwarf_cfa())

API void trace_push(const char *name)
{
    TW_TELL(region_push, name, CALLER_SP);
}

API void trace_pop(const char *name)
{
    TW_TELL(region_pop, name, CALLER_SP);
}

API void trace_scope_end(const char *unused)
{
    (void)unused;
    TW_TELL(region_pop, NULL, CALLER_SP);
}

API void trace_mark(const char *name)
{
    TW_TELL(value, TW_LABEL_MARK, name, 0);
}

API void trace_counter(const char *name, double value)
{
    TW_TELL(value, TW_LABEL_COUNTER, name, value);
}

API void trace_thread_name(const char *name)
{
    TW_TELL(name_thread, name);
}

API void trace_stop(void)
{
    TW_TELL(pause, true);
}

API void trace_start(void)
{
    TW_TELL(pause, false);
}

API void trace_block_samples(void)
{
    TW_TELL(block_samples, true);
}

API void trace_unblock_samples(void)
{
    TW_TELL(block_samples, false);
}

API void trace_flush(void)
{
    TW_TELL(flush);
}

API void trace_finalize(void)
{
    TW_TELL(finalize);
}
