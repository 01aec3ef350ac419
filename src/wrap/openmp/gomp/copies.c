/* Gives each OpenMP runtime that is loaded a copy of the wrappers. */
#include "wrap/openmp/gomp/wrappers.h"

/* As many as mk/openmp.mk makes. */
extern struct tw_gomp_wrappers tw_gomp_wrappers_1, tw_gomp_wrappers_2, tw_gomp_wrappers_3,
    tw_gomp_wrappers_4, tw_gomp_wrappers_5, tw_gomp_wrappers_6;
static struct tw_gomp_wrappers *const copies[] = {&tw_gomp_wrappers_1, &tw_gomp_wrappers_2,
                                                  &tw_gomp_wrappers_3, &tw_gomp_wrappers_4,
                                                  &tw_gomp_wrappers_5, &tw_gomp_wrappers_6};

/* By which tcc-wrap brings this file into a link. */
const char __tracewrap_gomp;

/* Another tool's wrappers have only some of these. They pass their calls on to a runtime. */
static bool is_openmp_runtime(const struct tw_dynamic *library)
{
    static const char *const names[] = {"GOMP_barrier",        "omp_get_max_threads",
                                        "omp_get_num_threads", "omp_get_thread_num",
                                        "omp_test_lock",       "omp_test_nest_lock"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (!tw_dynamic_find(library, names[i]))
            return false;
    return true;
}

void tw_redirect_openmp(struct tw_dynamic *library)
{
    if (!is_openmp_runtime(library))
        return;
    for (size_t i = 0; i < sizeof copies / sizeof(void *); i++) {
        if (*tw_find_redirection(&copies[i]->table, "GOMP_barrier")->real)
            continue;
        copies[i]->serve_libomp = tw_dynamic_find(library, "__kmpc_fork_call") != NULL;
        tw_redirect(library, &copies[i]->table, "");
        return;
    }
    tw_leave_unredirected(library, "the process has six other OpenMP runtimes");
}
