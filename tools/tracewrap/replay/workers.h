/* The processes that a launcher started for one report. The first, member 0, loads the run, matches
 * its events and prints. The others serve it: they read the files (feed.h), and one keeps the
 * chains of work (ledger.h). They need no model. Without a launcher, the crew is one process. */
#ifndef TW_REPLAY_WORKERS_H
#define TW_REPLAY_WORKERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Returns only in the first process, and says whether a launcher started it. The others exit when
 * it does. `argv` is the subcommand's, for starting again alone if the others never come. */
bool tw_crew_join(char **argv);

int tw_crew_size(void);

/* How each parcel begins. */
struct tw_envelope {
    enum {
        TW_DISMISSAL,
        TW_FEED_OPEN,
        TW_FEED_MORE,
        TW_FEED_CLOSE,
        TW_LEDGER_PAGE,
        TW_LEDGER_CLOSE,
    } subject;
    uint32_t number;
};

/* Takes over `parcel`, which is from malloc(). */
void tw_crew_send(int to, void *parcel, size_t size);
void tw_crew_tell(int to, struct tw_envelope label);

/* The caller frees the parcel. */
void *tw_crew_receive(int from, size_t *size);

#endif
