/* A call's native callers, and the rows that the `io` and `heap` families keep under them. */
#ifndef TW_WRAP_CALLERS_H
#define TW_WRAP_CALLERS_H

#include "core/entries.h"
#include "core/process.h"
#include "core/thread.h"

extern const struct tw_part tw_callers_part;

/* Up to `most` return addresses, from that of `origin` out to the innermost timed function. Needs
 * an acquired thread. Returns their number. */
size_t tw_native_callers(struct tw_thread *thread, const struct tw_origin *origin,
                         uintptr_t *addresses, size_t most);

/* The thread's row with the kind, file and call of `wanted`, for the stack that led to `origin`.
 * Needs an acquired thread. Returns NULL if there is no memory. */
struct tw_io_heap_row *tw_io_heap_row(struct tw_thread *thread, const struct tw_origin *origin,
                                      struct tw_io_heap_row *wanted);

/* Room for a path, which lasts as long as the thread is acquired. NULL if there is no memory. */
char *tw_io_heap_path_buffer(struct tw_thread *thread);

#endif
