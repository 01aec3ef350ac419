/* A thread's events, read and decoded by the member of the crew whose share their file is. That
 * member stays one batch ahead, and needs memory only for its streams' buffers. */
#ifndef TW_REPLAY_BATCHES_H
#define TW_REPLAY_BATCHES_H

#include "read/timeline.h"
#include "replay/workers.h"

/* The caller's to keep in one place until tw_feeds_close(). */
struct tw_feed {
    const char *at, *end;
    struct tw_batch *batch, *next;
    int member; /* 0 if the stream is not another's */
    uint32_t number;
    bool is_asked, broken;
};

/* Sets `member` to work on a stream of a finished file. It is one of about `streams`. */
void tw_feed_open(struct tw_feed *feed, int member, const char *path,
                  const struct tw_stored_events *stream, size_t streams);

/* As tw_timeline_next(). */
bool tw_feed_next(struct tw_feed *feed, struct tw_event *event);

void tw_feeds_close(void);
bool tw_feeds_are_open(void);

/* The other member's side. */
void tw_feed_serve(const struct tw_envelope *parcel);

#endif
