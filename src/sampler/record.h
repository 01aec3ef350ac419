/* Stores a sample under the thread's current call path. For the signal handler: it may have
 * interrupted a hook, so it only reads the stack and writes only the sampler's own tables. */
#ifndef TW_SAMPLER_RECORD_H
#define TW_SAMPLER_RECORD_H

#include "sampler/source.h"

/* False on an ignored thread, and while samples are blocked or recording is paused. */
bool tw_samples_wanted(const struct tw_thread *thread);

/* `event` is the source's place in TRACE_EVENTS, and `context` the handler's third argument. */
void tw_sample_record(struct tw_thread *thread, size_t event, const struct tw_sample *sample,
                      const void *context);

/* Frees what that needed. On the thread, once it is acquired for the last time. */
void tw_sample_record_end(struct tw_thread *thread);

#endif
