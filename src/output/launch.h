/* Recognises the processes that one mpirun or srun has started, without talking to it. */
#ifndef TW_OUTPUT_LAUNCH_H
#define TW_OUTPUT_LAUNCH_H

#include <stdint.h>

/* What they have in common, with any that they spawn, or 0 if this is no such process. May leave
 * links in `output`. */
uint64_t tw_launch_id(const char *output, const char *run_name);

/* Likewise for the processes of one MPI_Comm_spawn. May leave links in `run`. */
uint64_t tw_spawn_id(const char *run);

/* What the launcher says, or -1 and 0. */
void tw_launch_rank(int32_t *rank, int32_t *ranks);

#endif
