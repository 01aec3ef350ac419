/* Messages among the ranks of a report that runs under mpirun. Until it is opened there is one. */
#ifndef TW_REPLAY_TRANSPORT_H
#define TW_REPLAY_TRANSPORT_H

#include <stdint.h>

#include "replay/plugin/transport.h"

void tw_transport_open(const struct tw_transport *plugin);
int tw_transport_rank(void);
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
