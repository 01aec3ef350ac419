#include "tcc-wrap/openmp.h"

#include <unistd.h>

#include "tcc-wrap/wrappers.h"
#include "util/program.h"

static void add_wraps(struct tw_words *flags)
{
    struct tw_words pieces = {0};
    tw_words_add(&pieces, "-Wl");
    for (const struct tw_wrapper *wrapper = tw_wrappers; wrapper->name; wrapper++)
        if (wrapper->family == TW_FAMILY_openmp)
            tw_words_add(&pieces, tw_format("--wrap=%s", wrapper->name));
    tw_words_add(flags, tw_words_join(&pieces, ','));
}

static void add_tool(struct tw_words *flags)
{
    const char *archive = tw_installed("lib/libtracewrap-ompt.a");
    if (access(archive, R_OK) != 0) {
        tw_complain("warning: OpenMP will not be recorded: tracewrap was built without "
                    "omp-tools.h; install libomp-dev and rebuild it");
        return;
    }
    TW_WORDS_ADD(flags, "-Wl,-u,ompt_start_tool,--export-dynamic-symbol=ompt_start_tool",
                 "-Xlinker", archive);
}

void tw_add_openmp_flags(struct tw_link *link, const struct tw_command *command,
                         struct tw_uses uses)
{
    struct tw_words *flags = &link->before;
    bool is_static = tw_asks_for_static(&command->expanded) || uses.gomp_archive;
    if (uses.kokkos)
        tw_words_add(flags, "-Wl,-u,kokkosp_begin_parallel_for");
    if (uses.libomp)
        add_tool(flags);
    if (uses.gomp && is_static)
        add_wraps(flags);
    else if ((uses.gomp || uses.libomp) && !is_static) /* for libomp, see tw_lock_test */
        TW_WORDS_ADD(flags, "-Wl,-u,__tracewrap_gomp,--export-dynamic-symbol=__gmon_start__",
                     "-Xlinker", tw_installed("lib/libtracewrap-gomp.a"));
    /* Or else the functions that only the wrappers call would come from the shared libgomp.
     * Since GCC 15, libgomp also calls a wrapped function of its own. */
    if (uses.gomp_archive)
        TW_WORDS_ADD(&link->after, "-Wl,--start-group", "-Xlinker",
                     tw_installed("lib/libtracewrap.a"), "-Xlinker", uses.gomp_archive,
                     "-Wl,--end-group");
}
