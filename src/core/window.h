/* TRACE_WINDOW: the part of the run in which the timeline records. Each thread finds the window's
 * edges by the times of its own events, so no timer is needed. Signal-safe. */
#ifndef TW_CORE_WINDOW_H
#define TW_CORE_WINDOW_H

#include "core/thread.h"

/* An acquired thread is about to write this event, at or after its stream's `edge`. Where the
 * window has opened or closed, the calls that were open then are resumed or ended on the timeline.
 */
void tw_window_follow(struct tw_thread *thread, enum tw_event_kind kind, uint64_t now);

bool tw_window_is_open(void);

#endif
