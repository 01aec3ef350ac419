/* Reads one stream of a thread's events, in order, through a buffer of fixed size. The file may be
 * cut, damaged, hostile or still growing. Any number of streams may be read side by side.
 *
 * Where thinning has left a gap, the open calls end, a TW_EVENT_GAP follows, and then the calls
 * that were open after the gap are resumed.
 *
 * Ids are as the file gave them, and entries and exits need not pair up: a stream may end with
 * calls open, and a signal handler that jumps out of a hook may leave one event too many. */
#ifndef TW_READ_TIMELINE_H
#define TW_READ_TIMELINE_H

#include "read/reader.h"

struct tw_event {
    enum tw_event_kind kind;
    uint64_t ticks; /* on the process's clock; never before the stream's previous event */
    union {
        uint32_t path;       /* ENTER, RESUME */
        uint32_t label;      /* VALUE */
        int32_t peer;        /* SEND */
        uint32_t sample_row; /* SAMPLE */
    };
    union {
        double value;    /* VALUE */
        uint64_t bytes;  /* SEND */
        uint64_t weight; /* SAMPLE */
        uint64_t until;  /* GAP; UINT64_MAX if the stream ends in it */
    };
    union {
        uint32_t payload[TW_EVENT_MAX_PAYLOAD];
        struct tw_message_event message;       /* SEND, RECEIVED, SENT, PROBED, WITHDRAWN */
        struct tw_collective_event collective; /* COLLECTIVE, COLLECTED */
        uint32_t token;                        /* RELEASE, WOKEN */
        struct tw_link_event link;             /* likewise */
        struct tw_blame_event blame;           /* BLAMED */
        struct tw_command_event command;       /* COMMAND */
        uint32_t launch;                       /* LAUNCH: the command's number */
        uint64_t marked;                       /* POLLING */
        struct {
            uint32_t ticket, number;
        } settled; /* SETTLED */
    };
};

enum {
    TW_TIMELINE_BUFFER_WORDS = 1024,
    TW_TIMELINE_TICKETS = 64,
};

/* Needs no freeing. Only `broken` is for the caller. */
struct tw_timeline {
    bool broken; /* it ended early: at a cut, damage, or a chunk that has moved since */
    FILE *file;
    const char *path;
    const struct tw_stored_events *chunks;
    size_t next_chunk;
    uint64_t offset, end; /* of what is left of the current chunk, beyond the buffer */
    bool live, cut, has_time;
    uint64_t ticks, latest;
    uint32_t depth;                       /* of the calls that it has shown as open */
    uint32_t closing, resuming, unlisted; /* events still to come for a gap */
    uint64_t gap_begin, gap_end;          /* the end is 0 once the gap has been told of */
    size_t at, count;
    uint32_t words[TW_TIMELINE_BUFFER_WORDS];
    uint32_t first_ticket, numbers[TW_TIMELINE_TICKETS]; /* seen further on, or 0 */
};

/* `stream` is the `events` or `sample_events` of a thread of `process`, which must outlast this.
 * If the process has a path and no open file, that is opened for each read. */
void tw_timeline_open(struct tw_timeline *timeline, const struct tw_stored_process *process,
                      const struct tw_stored_events *stream);

/* The chunks of a stream that may have events between two times: an array, for the caller to free,
 * that can be read as a stream. */
struct tw_stored_events *tw_stream_between(const struct tw_stored_events *stream, uint64_t from,
                                           uint64_t to);

/* Likewise, from one chunk to the end. */
struct tw_stored_events *tw_stream_from(const struct tw_stored_events *stream, size_t first);

/* Returns false at the end. Kinds of events that this version does not know are passed over.
 * A message with a ticket comes with its true number, if the stream has that further on. */
bool tw_timeline_next(struct tw_timeline *timeline, struct tw_event *event);

/* The net effect of some entries and exits. */
struct tw_skipped_calls {
    size_t left;       /* calls that were open before, and have ended */
    uint32_t *entered; /* an array: the paths of those that have begun since, and are open */
    uint64_t ticks;    /* of the last entry or exit; 0 if there was none */
};

/* Moves on to just after some later entry or exit before `until`, far faster than by reading each
 * event. That need not be the last one. Adds to `skipped`. */
void tw_timeline_skip(struct tw_timeline *timeline, uint64_t until,
                      struct tw_skipped_calls *skipped);

#endif
