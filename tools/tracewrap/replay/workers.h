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
bool tw_workers_start(char **argv);

int tw_transport_size(void);

/* How each message begins. */
struct tw_transport_header {
    enum {
        TW_WORKER_EXIT,
        TW_BATCHES_OPEN,
        TW_BATCHES_MORE,
        TW_BATCHES_CLOSE,
        TW_PATH_LOG_BLOCK,
        TW_PATH_LOG_CLOSE,
    } kind;
    uint32_t number;
};

/* Takes over `message`, which is from malloc(). */
void tw_transport_send(int to, void *message, size_t size);
void tw_transport_send_header(int to, struct tw_transport_header header);

/* The caller frees the message. */
void *tw_transport_receive(int from, size_t *size);

#endif
