/* The part of the file that holds the timeline. format.h includes this.
 *
 * A thread has two streams: its own events, and its samples. Each is its chunks in the order of
 * their `detail`, from 0. A busy writer saves a copy of a full chunk and uses the mapped one again,
 * so a killed process may leave two chunks with one place, which hold the same events.
 *
 * Thinning drops whole chunks, so that no hook has to look for the end of an epoch. A missing place
 * is a gap if the header counts TW_TIMELINE_FULL, TW_TIMELINE_UNCOPIED or TW_THINNED_BYTES.
 * Otherwise it is damage, and the stream ends there. After reading from a chunk of a live file, a
 * reader must check that its `kind`, `thread` and `detail` are unchanged.
 *
 * 64-bit values have their low word first. Version 1 has no struct tw_events_head, and its messages
 * have no numbers, so they are matched in the order of completion. */
#ifndef TW_OUTPUT_FORMAT_EVENTS_H
#define TW_OUTPUT_FORMAT_EVENTS_H

#include <stdint.h>

/* Follows the header of a chunk of events, so that the chunk can be read without those before. */
struct tw_events_head {
    uint64_t begin, end; /* it has all of its stream's events between these; end is 0 in the last */
    uint32_t depth;      /* calls that were open when it began */
    uint32_t listed;     /* how many of them, the outermost, have their paths here */
    uint32_t paths[];
};

/* Then come 32-bit words, up to a zero word. The low two bits of an event's first word, which is
 * stored last, give its form. A delta counts from the event before, so the first event is long. */
enum tw_event_form {
    TW_FORM_LONG,       /* kind << 2 | n << 8, then the time in two words, then n words */
    TW_FORM_ENTER,      /* path << 2 | delta << 16 */
    TW_FORM_EXIT,       /* delta << 2 */
    TW_FORM_WIDE_ENTER, /* path << 2, then the delta */
};

#define TW_SHORT_PATH_BITS 14
#define TW_SHORT_DELTA_BITS 16
#define TW_EXIT_DELTA_BITS 30
#define TW_LONG_EVENT_WORDS 3
#define TW_EVENT_MAX_PAYLOAD 9 /* words that this version writes at most */

enum tw_event_kind {
    TW_EVENT_ENTER = 1, /* path */
    TW_EVENT_RESUME,    /* path: an entry that continues a call already counted */
    TW_EVENT_EXIT,
    TW_EVENT_VALUE,      /* label, then a double in two words */
    TW_EVENT_SEND,       /* struct tw_message_event */
    TW_EVENT_SAMPLE,     /* sample row, then weight in two words */
    TW_EVENT_RECEIVED,   /* struct tw_message_event: the open call has completed a receive, */
    TW_EVENT_SENT,       /* or a send that an earlier call began */
    TW_EVENT_COLLECTIVE, /* struct tw_collective_event: the open call begins one, */
    TW_EVENT_COLLECTED,  /* or has completed one that an earlier call began */
    TW_EVENT_RELEASE,    /* token: what this thread does here may end other threads' waits */
    TW_EVENT_WOKEN,      /* token: its latest release ended the open call, or began this thread */
    TW_EVENT_PROBED,     /* struct tw_message_event: the open call saw one, and left it there */
    TW_EVENT_WITHDRAWN,  /* likewise: a send failed or was cancelled, and gives its number back */
    TW_EVENT_SETTLED,    /* the ticket of an earlier event in this stream, then its true number */
    TW_EVENT_POLLING, /* u64: 0 in a loop of polls; or that event's time, in the call ending it */
    TW_EVENT_BLAMED,  /* struct tw_blame_event */
    TW_EVENT_LAUNCH,  /* a command's number: the open call launches it */
    TW_EVENT_COMMAND, /* struct tw_command_event: follows the entry of a command, in a lane */
    TW_EVENT_KINDS,
    TW_EVENT_GAP = 64 /* never stored: see read/timeline.h */
};

/* A release or a wake-up. Most have only the token. */
struct tw_link_event {
    uint32_t token;
    uint32_t pool; /* of tasks that any of a team's threads may run: one is made, or taken */
};

/* For a wake-up: the open call stands still while its thread runs a task that was ready. */
#define TW_NO_TOKEN 0

/* More waiting has been charged to a lock's holder. Times are in units of this many ticks. */
#define TW_BLAME_UNIT (1 << 14)
struct tw_blame_event {
    uint32_t token;
    uint32_t thread, path; /* that took the lock */
    uint32_t waited;
    uint32_t span; /* about how far back from the event that waiting lies */
};

struct __attribute__((packed, aligned(4))) tw_command_event {
    uint32_t number;       /* from 1 in the process, in order of launch */
    uint32_t thread, path; /* of the call that launched it; path 0: not known */
    uint32_t after;        /* of the commands that it had to follow, the last to end; or 0 */
    uint64_t launched;     /* when that call was entered */
    uint64_t bytes;
};

/* All ranks of a communicator know it by the same number, which is never 0. */
#define TW_WORLD 1

struct __attribute__((packed, aligned(4))) tw_message_event {
    int32_t peer; /* a world rank, or TW_NO_PEER; never a wildcard */
    uint64_t bytes;
    uint32_t communicator; /* 0 if no receive matches it, as with a collective's bytes */
    int32_t tag;
    union {
        uint32_t pending; /* of a send: a later call completes it */
        uint32_t ticket;  /* of a receive or a probe, if not 0: see TW_EVENT_SETTLED */
    };
    uint64_t begun;  /* when the earlier call was entered, or 0 if there was none */
    uint32_t number; /* the same on both sides: see below */
};

_Static_assert(sizeof(struct tw_message_event) <= TW_EVENT_MAX_PAYLOAD * sizeof(uint32_t),
               "a message must fit in an event");

/* A message's number counts, from 1, those of its communicator, sender, receiver and tag. */
#define TW_COUNT_MASK 0x3fffffffU
#define TW_NUMBERED 0x40000000U          /* the bits of TW_COUNT_MASK hold the count */
#define TW_NUMBER_AT_LEAST 0x80000000U   /* a receive that was posted earlier may add to it */
#define TW_UNNUMBERED TW_NUMBER_AT_LEAST /* there was no room for a counter */

static inline uint32_t tw_message_number(uint32_t count)
{
    return TW_NUMBERED | (count & TW_COUNT_MASK);
}

/* The tags of the empty messages that stand for MPI_Win_post and MPI_Win_complete. */
#define TW_TAG_POSTED (-3)
#define TW_TAG_COMPLETED (-4)

enum tw_collective_shape {
    TW_ALL_TO_ALL, /* nobody leaves before everybody has come */
    TW_ROOT_TO_ALL,
    TW_ALL_TO_ROOT,
    TW_UNORDERED, /* scans and neighbourhoods: any may wait for any, and none need wait for all */
};

struct tw_collective_event {
    uint32_t communicator;
    uint32_t sequence; /* counts the collectives begun on it, recorded or not */
    uint32_t members;
    int32_t root; /* a world rank, or TW_NO_PEER */
    uint32_t shape;
    uint32_t pending; /* a later call completes it */
};

#endif
