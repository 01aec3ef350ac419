/* What tracewrap needs of an MPI. A plug-in for each MPI provides it, so the tool links with none.
 */
#ifndef TW_REPLAY_TRANSPORT_H
#define TW_REPLAY_TRANSPORT_H

#include <stddef.h>

/* Parcels from one process to another stay in order. Any failure ends the job. */
struct tw_post {
    void (*open)(int *member, int *members);
    /* Takes over `bytes`, which are from malloc(). Only member 0 is ever held up by this. */
    void (*send)(int to, void *bytes, size_t size);
    /* Returns bytes for the caller to free. */
    void *(*receive)(int from, size_t *size);
    void (*close)(void);
};

extern const struct tw_post tw_post;

#endif
