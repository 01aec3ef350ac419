/* A thread's events, read and decoded by the worker rank that was given their file, and sent to
 * rank 0 in batches. The worker stays one batch ahead, and needs memory only for its buffers. */
#ifndef TW_REPLAY_BATCHES_H
#define TW_REPLAY_BATCHES_H

#include "read/timeline.h"
#include "replay/transport.h"

/* The caller's to keep in one place until tw_batch_readers_close(). */
struct tw_batch_reader {
    const char *at, *end;
    struct tw_batch *batch, *next;
    int worker; /* 0 if no worker reads the stream */
    uint32_t number;
    bool is_asked, broken;
};

/* Has `worker` read a stream of a finished file. It is one of about `streams`. */
void tw_batch_reader_open(struct tw_batch_reader *reader, int worker, const char *path,
                          const struct tw_stored_events *stream, size_t streams);

/* As tw_timeline_next(). */
bool tw_batch_reader_next(struct tw_batch_reader *reader, struct tw_event *event);

void tw_batch_readers_close(void);
bool tw_batch_readers_are_open(void);

/* The worker's side. */
void tw_batches_serve(const struct tw_transport_header *message);

#endif
