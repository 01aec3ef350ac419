/* Messages among the ranks of a report that runs under mpirun. Until it is opened there is one. */
#ifndef TW_REPLAY_TRANSPORT_H
#define TW_REPLAY_TRANSPORT_H

#include "replay/plugin/transport.h"

void tw_transport_open(const struct tw_transport *plugin);
int tw_transport_rank(void);
int tw_transport_size(void);

void tw_transport_send(int to, const void *message, size_t size);

/* The caller frees the message. */
void *tw_transport_receive(int from, size_t *size);

#endif
