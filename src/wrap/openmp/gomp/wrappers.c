/* The whole table as one unit, in which each __real_NAME is a pointer. */
#include "wrap/openmp/gomp/wrappers.h"

#include "wrap/wrapper.h"

extern struct tw_gomp_wrappers tw_gomp_wrappers __attribute__((visibility("hidden")));

#undef TW_DECLARE_WRAPPER
#define TW_DECLARE_WRAPPER(result, name, parameters)                                               \
    static result(*__real_##name) parameters;                                                      \
    static result __wrap_##name parameters
#define TW_HELPER(name, parameters) static int(*__real_##name) parameters
#define TW_HELP(name) __real_##name
#define TW_SERVES_LIBOMP tw_gomp_wrappers.serve_libomp

#include "wrap/openmp/shapes.h"

/* Once, for all the rows. */
TW_TEAM_BODY
#undef TW_TEAM_BODY
#define TW_TEAM_BODY

#include "wrap/openmp/openmp.def"

static const struct tw_redirection rows[] = {
#define TW_WRAPS(name) {#name, __wrap_##name, (void **)&__real_##name},
#define TW_CALLS(name) {#name, NULL, (void **)&__real_##name},
#include "gomp_names.def"
};

struct tw_gomp_wrappers tw_gomp_wrappers = {.table = {rows, sizeof rows / sizeof *rows}};
