/* Messages among the processes of a report: the ranks that mpirun has started, or else this
 * process, as rank 0, and its children. At first there is one. */
#ifndef TW_PARALLEL_TRANSPORT_H
#define TW_PARALLEL_TRANSPORT_H

#include <stdbool.h>

#include "parallel/plugin/transport.h"

void tw_transport_open(const struct tw_transport *plugin);

/* Whether that has been called. Then no child is started, since not every MPI survives a fork. */
bool tw_is_launched(void);

/* Starts children until there are that many processes, or no more can be had. Each runs `serve`,
 * and can reach only rank 0. They are ended when this process exits. */
void tw_transport_add_children(int size, void (*serve)(void));

int tw_transport_rank(void);
int tw_transport_size(void);

/* What is sent to a child that has ended is lost, and what comes from one is empty. */
void tw_transport_send(int to, const void *message, size_t size);

/* The caller frees the message. */
void *tw_transport_receive(int from, size_t *size);

#endif
