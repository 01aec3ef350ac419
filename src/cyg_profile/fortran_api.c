/* The procedures of trace.f90 that take a name. Its length follows the other arguments. */
#include "common/limits.h"
#include "core/entries.h"

#define CALLER_SP ((uintptr_t)__builtin_dwarf_cfa())

#define PROCEDURE(name, parameters)                                                                \
    __attribute__((weak)) TW_EXPORT void name##_f1_ parameters;                                    \
    void name##_f1_ parameters

/* One byte past the limit, so that the runtime sees a name that is too long. */
typedef char c_name[TW_MAX_NAME_BYTES + 2];

static const char *ended(c_name copy, const char *name, size_t length)
{
    while (length > 0 && name[length - 1] == ' ')
        length--;
    length = length < sizeof(c_name) ? length : sizeof(c_name) - 1;
    memcpy(copy, name, length);
    copy[length] = '\0';
    return copy;
}

PROCEDURE(trace_push, (const char *name, size_t length))
{
    c_name copy;
    TW_TELL(region_push, ended(copy, name, length), CALLER_SP);
}

PROCEDURE(trace_pop, (const char *name, size_t length))
{
    c_name copy;
    TW_TELL(region_pop, ended(copy, name, length), CALLER_SP);
}

PROCEDURE(trace_pop_innermost, (void))
{
    TW_TELL(region_pop, NULL, CALLER_SP);
}

PROCEDURE(trace_thread_name, (const char *name, size_t length))
{
    c_name copy;
    TW_TELL(name_thread, ended(copy, name, length));
}

static void record(enum tw_label_kind kind, const char *name, size_t length, double value)
{
    c_name copy;
    TW_TELL(value, kind, ended(copy, name, length), value);
}

PROCEDURE(trace_mark, (const char *name, size_t length))
{
    record(TW_LABEL_MARK, name, length, 0);
}

PROCEDURE(trace_counter_double, (const char *name, const double *value, size_t length))
{
    record(TW_LABEL_COUNTER, name, length, *value);
}

PROCEDURE(trace_counter_float, (const char *name, const float *value, size_t length))
{
    record(TW_LABEL_COUNTER, name, length, *value);
}

PROCEDURE(trace_counter_int, (const char *name, const int *value, size_t length))
{
    record(TW_LABEL_COUNTER, name, length, *value);
}
