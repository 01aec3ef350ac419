/* A Kokkos tool that makes a region of each kernel and of each of Kokkos's own regions. It is
 * linked into programs that use Kokkos, and is also a library for KOKKOS_TOOLS_LIBS. */
#include <stdlib.h>

#include "core/entries.h"
#include "core/process.h"
#include "core/thread.h"

static void begin_kernel(const char *name, uint32_t device, uint64_t *id)
{
    (void)device;
    *id = 0;
    TW_TELL(region_push, name, TW_CALLER_SP());
}

static void end_kernel(uint64_t id)
{
    (void)id;
    TW_TELL(region_pop, NULL, TW_CALLER_SP());
}

static void push_region(const char *name)
{
    TW_TELL(region_push, name, TW_CALLER_SP());
}

static void pop_region(void)
{
    TW_TELL(region_pop, NULL, TW_CALLER_SP());
}

/* Each callback's name in a tool, its definition, and the end of the symbol of its setter. */
#define EACH_CALLBACK(row)                                                                         \
    row(begin_parallel_for, begin_kernel, "31set_begin_parallel_for_callbackEPFvPKcjPmE");         \
    row(begin_parallel_reduce, begin_kernel, "34set_begin_parallel_reduce_callbackEPFvPKcjPmE");   \
    row(begin_parallel_scan, begin_kernel, "32set_begin_parallel_scan_callbackEPFvPKcjPmE");       \
    row(end_parallel_for, end_kernel, "29set_end_parallel_for_callbackEPFvmE");                    \
    row(end_parallel_reduce, end_kernel, "32set_end_parallel_reduce_callbackEPFvmE");              \
    row(end_parallel_scan, end_kernel, "30set_end_parallel_scan_callbackEPFvmE");                  \
    row(push_profile_region, push_region, "24set_push_region_callbackEPFvPKcE");                   \
    row(pop_profile_region, pop_region, "23set_pop_region_callbackEPFvvE")

#define EXPORT(name, function, setter)                                                             \
    extern __typeof__(function) kokkosp_##name                                                     \
        __attribute__((weak, alias(#function), visibility("default")))
EACH_CALLBACK(EXPORT);

#ifndef TW_STUBS
#define DECLARE(name, function, setter)                                                            \
    extern void set_##name(__typeof__(function) *) __asm__(                                        \
        "_ZN6Kokkos5Tools12Experimental" setter) __attribute__((weak, visibility("default")))
EACH_CALLBACK(DECLARE);

static bool names_a_tool(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value;
}

/* Kokkos fences around each kernel for a tool's sake, so it gets none that would record nothing. */
__attribute__((constructor(102))) static void offer_callbacks(void)
{
    tw_connect();
    if (!tw_is_recording() || names_a_tool("KOKKOS_TOOLS_LIBS") ||
        names_a_tool("KOKKOS_PROFILE_LIBRARY"))
        return;
#define SET(name, function, setter) (set_##name ? set_##name(function) : (void)0)
    EACH_CALLBACK(SET);
}
#endif
