/* Writes runs that never happened, with the runtime's own writer. Times are true seconds since the
 * start of the run, which each process records by its own clock. */
#ifndef TESTS_SUPPORT_INVENT_H
#define TESTS_SUPPORT_INVENT_H

#include "output/format.h"

struct invented {
    int rank, ranks; /* no ranks: without MPI */
    const char *host, *cpus;
    double offset_s, drift; /* how wrong its clocks are */
    bool killed;
    bool numbers_messages; /* as the runtime does; format version 1 did not */
    double window_s;       /* its timeline begins here */
    double full_s;         /* and has no more room here, unless this is 0 */
};

/* Runs `body` in a child, as the main thread of that process. Exits if the file cannot be written.
 */
void invent_process(const char *directory, struct invented process, void (*body)(int rank));

/* Ends the thread, and goes on with another from that time. */
void invent_thread(double start_s);

double invented_now(void);
void pass_until(double at_s);

/* A name that begins with MPI_ or pthread_ is that call. Any other is a region. */
void enter(const char *name);
void leave(void);
void work(const char *name, double seconds);

/* Events of the open call. */
void put_message(enum tw_event_kind kind, int peer, int tag, bool pending);
void put_numbered(enum tw_event_kind kind, int peer, uint32_t number, uint64_t bytes);
void put_collective(enum tw_event_kind kind, struct tw_collective_event collective);
void put_token(enum tw_event_kind kind, uint32_t token);
void put_polling(double marked_s); /* less than 0 to mark a loop of polls, else to end it */

/* Whole calls, which return at `until_s`. A message has 8 bytes. */
void send_until(int peer, int tag, double until_s);
void receive_until(int peer, int tag, double until_s);
void allreduce_until(double until_s);

/* A call that launches a command; and a wait for that, which has no need to if it ends at once. */
struct invented_launch {
    uint32_t number, thread, path, waiter_path;
    double at_s, awaited_s;
};
struct invented_launch launch(double seconds);
void finish_until(struct invented_launch *launch, double until_s);

/* Like invent_thread(), for a queue. Its commands are kernels, but for copies of 1 KiB to the
 * device, whose names begin with "copy". Each name must have one launching path and one waiting
 * path. */
void invent_queue(double start_s);
void run_command(const char *name, const struct invented_launch *launch, double from_s,
                 double seconds);

#endif
