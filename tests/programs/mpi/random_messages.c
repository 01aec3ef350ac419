/* random_messages SEED THREADS PAUSES: ranks send each other messages of one size, and receive them
 * in every way that MPI has, in a random order. Each is sent inside a region named for the identity
 * that it carries. The file delivered.RANK lists the identities in the order in which they came,
 * and has "half" for a message of which only one end is on the timeline. */
#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <trace.h>

#include "support/must.h"
#include "support/work.h"

enum {
    MESSAGES = 300, /* from each rank to each */
    SLOTS = 12,
    TAGS = 3,
    UNUSED_TAG = 99,
    MOST_RANKS = 4,
    MOST_THREADS = 4,
};

struct message {
    int identity, was_recorded;
};

/* Threads take turns, so that the order of their calls is defined. */
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static MPI_Comm comms[2];
static int rank, ranks, sent, received, freed;
static unsigned seed;
static bool pauses, paused;
static FILE *delivered;
static struct message outgoing[MOST_RANKS * MESSAGES], incoming[SLOTS];
static struct message of_freed[MOST_RANKS * MESSAGES];
static MPI_Request slots[SLOTS];
static bool is_persistent[SLOTS], is_noted[SLOTS];

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows only MPI_Wait and MPI_Waitall */

UNHOOKED int below(int limit)
{
    return (rand_r(&seed) >> 8) % limit;
}

UNHOOKED int some_source(void)
{
    return below(3) ? below(ranks) : MPI_ANY_SOURCE;
}

UNHOOKED int some_tag(void)
{
    return below(3) ? below(TAGS) : MPI_ANY_TAG;
}

static void note(const struct message *message)
{
    received++;
    if (message->was_recorded && !paused)
        fprintf(delivered, "%d m%d\n", rank, message->identity);
    else if (message->was_recorded || !paused)
        fputs("half\n", delivered);
}

static void send_one(void)
{
    if (sent == ranks * MESSAGES)
        return;
    MPI_Request request;
    char name[32];
    struct message *message = &outgoing[sent];
    bool reversed = below(2);
    int to = reversed ? ranks - 1 - sent % ranks : sent % ranks, tag = below(TAGS);
    MPI_Comm comm = comms[reversed];
    *message = (struct message){sent++ * ranks + rank, !paused};
    snprintf(name, sizeof name, "m%d", message->identity);
    trace_push(name);
    if (below(2)) {
        MPI_Isend(message, 2, MPI_INT, to, tag, comm, &request);
    } else {
        MPI_Send_init(message, 2, MPI_INT, to, tag, comm, &request);
        MPI_Start(&request);
    }
    MPI_Request_free(&request);
    trace_pop(name);
}

static void post(void)
{
    int i = below(SLOTS);
    if (slots[i] != MPI_REQUEST_NULL)
        return;
    is_persistent[i] = below(4) == 0;
    is_noted[i] = false;
    (is_persistent[i] ? MPI_Recv_init : MPI_Irecv)(&incoming[i], 2, MPI_INT, some_source(),
                                                   some_tag(), comms[below(2)], &slots[i]);
    if (is_persistent[i])
        MPI_Start(&slots[i]);
}

static void note_slot(int i, const MPI_Status *status)
{
    int cancelled = 0;
    MPI_Test_cancelled(status, &cancelled);
    if (!cancelled && !is_noted[i])
        note(&incoming[i]);
    is_noted[i] = true;
}

static void completed(int i, const MPI_Status *status)
{
    note_slot(i, status);
    if (!is_persistent[i])
        return;
    is_noted[i] = false;
    if (below(2))
        MPI_Start(&slots[i]);
    else
        MPI_Request_free(&slots[i]);
}

static void test_one(void)
{
    int i = below(SLOTS), done = 0;
    MPI_Status status;
    if (slots[i] == MPI_REQUEST_NULL)
        return;
    bool only_looks = below(4) == 0;
    if (only_looks)
        MPI_Request_get_status(slots[i], &done, &status);
    else
        MPI_Test(&slots[i], &done, &status);
    if (done)
        (only_looks ? note_slot : completed)(i, &status);
}

static void test_some(void)
{
    int count = 0, indices[SLOTS], first = below(SLOTS);
    MPI_Status statuses[SLOTS];
    MPI_Testsome(SLOTS - first, slots + first, &count, indices, statuses);
    for (int i = 0; i < count; i++)
        completed(first + indices[i], &statuses[i]);
}

static void cancel(void)
{
    int i = below(SLOTS);
    MPI_Request request = slots[i];
    MPI_Status status;
    if (request == MPI_REQUEST_NULL || is_noted[i] || is_persistent[i])
        return;
    slots[i] = MPI_REQUEST_NULL;
    MPI_Cancel(&request);
    if (below(2)) /* others complete while it is not known whether this one was cancelled */
        test_some();
    MPI_Wait(&request, &status);
    note_slot(i, &status);
}

static void cancel_and_free(void)
{
    MPI_Request request;
    MPI_Irecv(NULL, 0, MPI_INT, some_source(), UNUSED_TAG, comms[below(2)], &request);
    MPI_Cancel(&request);
    MPI_Request_free(&request);
}

static void probe_and_receive(void)
{
    int found = 0, source = some_source(), tag = some_tag();
    MPI_Comm comm = comms[below(2)];
    MPI_Status status;
    MPI_Request request;
    struct message message;
    MPI_Iprobe(source, tag, comm, &found, &status);
    if (found && pauses && below(8) == 0) {
        MPI_Irecv(&of_freed[freed++], 2, MPI_INT, status.MPI_SOURCE, status.MPI_TAG, comm,
                  &request);
        MPI_Request_free(&request);
        received++;
    } else if (found) {
        MPI_Recv(&message, 2, MPI_INT, source, tag, comm, MPI_STATUS_IGNORE);
        note(&message);
    }
}

static void matched_probe(void)
{
    int found = 0;
    MPI_Message handle;
    struct message message;
    MPI_Improbe(some_source(), some_tag(), comms[below(2)], &found, &handle, MPI_STATUS_IGNORE);
    if (!found)
        return;
    MPI_Mrecv(&message, 2, MPI_INT, &handle, MPI_STATUS_IGNORE);
    note(&message);
}

static void maybe_pause(void)
{
    if (pauses && below(paused ? 4 : 24) == 0)
        MPI_Pcontrol(!(paused = !paused));
}

static void *act(void *finished)
{
    static void (*const actions[])(void) = {send_one,
                                            send_one,
                                            send_one,
                                            post,
                                            post,
                                            post,
                                            test_one,
                                            test_one,
                                            test_some,
                                            cancel,
                                            cancel_and_free,
                                            matched_probe,
                                            maybe_pause,
                                            probe_and_receive};
    for (bool done = false; !done;) {
        pthread_mutex_lock(&turn);
        done = sent == ranks * MESSAGES && received == ranks * MESSAGES;
        if (!done)
            actions[below(sizeof actions / sizeof *actions)]();
        else if (paused)
            MPI_Pcontrol(!(paused = false));
        bool yields = below(16) == 0;
        pthread_mutex_unlock(&turn);
        if (yields)
            sched_yield();
    }
    /* A thread learns at its next call of the numbers that other threads' receives have settled. */
    if (pthread_barrier_wait(finished) != 0)
        for (int i = 0; i < SLOTS; i++)
            if (slots[i] != MPI_REQUEST_NULL) {
                if (!is_noted[i])
                    MPI_Cancel(&slots[i]);
                MPI_Wait(&slots[i], MPI_STATUS_IGNORE);
            }
    pthread_barrier_wait(finished);
    MPI_Pcontrol(2);
    return NULL;
}

int main(int argc, char **argv)
{
    MUST(argc == 4);
    int threads = (int)strtol(argv[2], NULL, 10), level;
    pthread_t others[MOST_THREADS];
    pthread_barrier_t finished;
    char name[32];
    MPI_Init_thread(&argc, &argv, threads > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MUST(ranks <= MOST_RANKS && threads <= MOST_THREADS);
    comms[0] = MPI_COMM_WORLD;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &comms[1]);
    seed = (unsigned)strtol(argv[1], NULL, 10) * MOST_RANKS + (unsigned)rank;
    pauses = *argv[3] == '1';
    snprintf(name, sizeof name, "delivered.%d", rank);
    MUST(delivered = fopen(name, "w"));
    for (int i = 0; i < SLOTS; i++)
        slots[i] = MPI_REQUEST_NULL;
    pthread_barrier_init(&finished, NULL, (unsigned)threads);
    for (int i = 1; i < threads; i++)
        MUST(pthread_create(&others[i], NULL, act, &finished) == 0);
    act(&finished);
    for (int i = 1; i < threads; i++)
        pthread_join(others[i], NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < freed; i++)
        if (of_freed[i].was_recorded)
            fputs("half\n", delivered);
    fclose(delivered);
    return MPI_Finalize();
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
