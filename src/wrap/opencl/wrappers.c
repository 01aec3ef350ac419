/* Puts the wrappers in front of the process's OpenCL library, which as a rule is the ICD loader. */
#include "core/thread.h"
#include "wrap/opencl/shapes.h"
#include "wrap/redirect/redirect.h"

#include "wrap/opencl/opencl.def"

/* By which tcc-wrap brings this file into a link. */
const char __tracewrap_opencl;

static const struct tw_redirection rows[] = {
#define TW_WRAPS(name) {#name, wrap_##name, (void **)&real_##name},
#define TW_REPLACES(name) {#name, wrap_##name, (void **)&tw_cl.name},
#define TW_CALLS(name) {#name, NULL, (void **)&tw_cl.name},
#include "opencl_names.def"
};

static const struct tw_redirections table = {rows, sizeof rows / sizeof *rows};

/* Another tool's wrappers have only some of these. */
static bool is_opencl(const struct tw_dynamic *library)
{
    for (const struct tw_redirection *row = rows; row < rows + table.count; row++)
        if (!row->wrapper && !tw_dynamic_find(library, row->name))
            return false;
    return tw_dynamic_find(library, "clGetEventProfilingInfo");
}

/* A vendor's library behind the loader may have the same names. */
static bool is_behind_loader(const struct tw_dynamic *library)
{
    return (tw_self && tw_self->is_in_driver) || tw_dynamic_find(library, "clIcdGetPlatformIDsKHR");
}

void tw_redirect_opencl(struct tw_dynamic *library)
{
    if (!is_opencl(library))
        return;
    if (!tw_cl.clSetEventCallback)
        tw_redirect(library, &table, "cl");
    else if (!is_behind_loader(library))
        tw_leave_unredirected(library, "the process has another OpenCL library");
}
