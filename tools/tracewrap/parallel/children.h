/* Child processes that help this one. Threads would not do: even a look-up in one of the model's
 * hash maps writes to it. */
#ifndef TW_PARALLEL_CHILDREN_H
#define TW_PARALLEL_CHILDREN_H

#include <sys/types.h>

/* How many processes may work at once. With 0, which is the default, one for each CPU. */
void tw_set_jobs(int count);

/* That many, or the default, but then no more than `most_by_default`. */
size_t tw_count_jobs(size_t most_by_default);

/* As fork(), but the child does not outlive this process. It must leave by _exit(). */
pid_t tw_fork_child(void);

#endif
