/* libgomp reads and writes a task's data, so nothing can be added to that. Each body gets a
 * stand-in of its own instead, which times it. */
#ifndef TW_WRAP_OPENMP_TASK_BODIES_H
#define TW_WRAP_OPENMP_TASK_BODIES_H

#include "wrap/openmp/team.h"

/* The stand-in, or `body` itself if they are all taken. Lock-free. */
tw_body *tw_timed_task(tw_body *body);

/* What the body's tasks are known by. */
static inline uintptr_t tw_task_address(tw_body *body)
{
    return (uintptr_t)body + 1;
}

#endif
