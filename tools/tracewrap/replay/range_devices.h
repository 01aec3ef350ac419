/* Makes a queue's rows again for a part of the run. */
#ifndef TW_REPLAY_RANGE_DEVICES_H
#define TW_REPLAY_RANGE_DEVICES_H

#include "read/reader.h"

/* The lane's paths are already those of the process's range, and `whole` is a copy from before.
 * With events, the rows of waiting go, since the replay finds those. */
void tw_recount_commands(const struct tw_stored_process *process, struct tw_stored_thread *lane,
                         const struct tw_path_row *whole, bool from_series);

#endif
