/* Words for the state of a run that has not finished, which its text and its JSON share. */
#ifndef TW_ANALYSIS_HANG_TEXT_H
#define TW_ANALYSIS_HANG_TEXT_H

#include "analysis/hang.h"

/* finished, running, dead or, for one on another host, unknown. */
const char *tw_process_state_name(const struct tw_process *process);

/* The innermost frames of a path, as "... > solve > MPI_Wait". The caller frees it. */
char *tw_status_path_text(const struct tw_model *model, int node);

/* "A waits in PATH for B", for the caller to free. */
char *tw_deadlock_step(const struct tw_model *model, const struct tw_hang *hang, int status);

#endif
