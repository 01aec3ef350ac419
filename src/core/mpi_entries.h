/* What passes between the MPI wrappers, which know one MPI's types, and the runtime, which keeps
 * the process's communicators and requests and knows a handle only as a number. */
#ifndef TW_CORE_MPI_ENTRIES_H
#define TW_CORE_MPI_ENTRIES_H

#include "output/format.h"

/* The runtime's state of a thread's open MPI call. */
struct tw_mpi_thread;

/* Windows and files are treated as communicators of their own. */
enum tw_mpi_object {
    TW_MPI_COMMUNICATOR,
    TW_MPI_WINDOW,
    TW_MPI_FILE,
    TW_MPI_REQUEST,
    TW_MPI_GROUP, /* the runtime's own */
};

enum tw_mpi_mode {
    TW_MPI_BLOCKING,
    TW_MPI_POLLING,    /* completes it or does nothing */
    TW_MPI_IMMEDIATE,  /* begins it, and gives a request */
    TW_MPI_PERSISTENT, /* only gives a request */
};

enum tw_mpi_epoch_step {
    TW_MPI_WIN_POST,
    TW_MPI_WIN_START,
    TW_MPI_WIN_COMPLETE,
    TW_MPI_WIN_WAIT,
    TW_MPI_WIN_TEST,
};

struct tw_mpi_operation {
    struct tw_communicator_record *on;
    enum tw_mpi_action action;
    enum tw_collective_shape shape;
    int32_t peer; /* or root: a rank in `on`, TW_ANY or TW_NO_PEER */
    int32_t tag;
    uint64_t bytes;
};

/* What a status says. */
struct tw_mpi_outcome {
    int32_t source, tag;
    uint64_t bytes;
    bool cancelled;
};

struct tw_mpi_ending {
    bool succeeded;
    bool fruitless;                       /* a poll that found nothing */
    uintptr_t request;                    /* that the call made */
    const struct tw_mpi_outcome *outcome; /* of its receive, if it completed one */
};

/* The members of a new communicator: its own group, and then any remote one. */
struct tw_mpi_members {
    const int32_t *ranks; /* in the world; NULL if each has the rank that it has there */
    uint32_t count, local, own;
    bool is_world;
};

#endif
