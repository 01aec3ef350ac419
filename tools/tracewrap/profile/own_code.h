/* Which function on a path answers for the time at its end. */
#ifndef TW_PROFILE_OWN_CODE_H
#define TW_PROFILE_OWN_CODE_H

#include "profile/model.h"

struct tw_seconds_by_index {
    int key;
    double value;
};

/* A thread's time, less its waits for other threads. Hash maps. */
struct tw_work {
    struct tw_seconds_by_index *own;         /* by node */
    struct tw_seconds_by_index *inclusive;   /* by node; this and the next are made on demand */
    struct tw_seconds_by_index *by_function; /* inclusive */
    struct tw_seconds_by_index *calls;       /* by node; counts, not seconds */
};

/* A sleep, I/O, or what samples found in a system library is the work of the program's function
 * that called it. Returns the node of that function. */
int tw_program_code(const struct tw_model *model, int node);

/* The same for a cause, which also goes out past helpers to the function that explains it. Helpers
 * are told by the times of one thread, or with NULL by the model's totals, once those are added up.
 */
int tw_own_code_in(const struct tw_model *model, struct tw_work *work, int node);

static inline int tw_own_code(const struct tw_model *model, int node)
{
    return tw_own_code_in(model, NULL, node);
}

/* The program's function that made the launching call at a node. Either may be TW_ROOT, for
 * unknown. */
int tw_launcher_of(const struct tw_model *model, int call);

/* The function that launched the most of a command's time, by whatever calls and paths. */
struct tw_main_launcher {
    int node; /* one of that function's, or TW_ROOT */
    double time_s;
    int others; /* functions */
};
struct tw_main_launcher tw_main_launcher(const struct tw_model *model,
                                         const struct tw_device_command *command);

#endif
