/* What a parallel report needs of an MPI. A plug-in for each MPI provides it, so that the tool
 * links with none. */
#ifndef TW_PARALLEL_PLUGIN_TRANSPORT_H
#define TW_PARALLEL_PLUGIN_TRANSPORT_H

#include <stddef.h>

/* Messages from one process to another stay in order. Any failure ends the job. */
struct tw_transport {
    void (*open)(int *own_rank, int *rank_count);
    /* May wait until the other process receives. */
    void (*send)(int to, const void *bytes, size_t size);
    /* Returns bytes for the caller to free. */
    void *(*receive)(int from, size_t *size);
    void (*close)(void);
};

extern const struct tw_transport tw_transport;

#endif
