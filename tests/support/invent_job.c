/* invent_job DIRECTORY RANKS EVENTS [RANKS_PER_HOST]
 * Writes a ring of ranks that compute, pass on a halo and reduce, with about that many events in
 * all. The middle rank computes for twice as long. Hosts' clocks differ in offset and drift. With
 * INVENT_DEVICES set, the computing is a copy and a kernel. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/invent.h"

enum {
    EVENTS_PER_STEP = 13
};

static const double compute_s = 1e-3, hop_s = 2e-6;
static int ranks;
static long steps;

/* With a jitter of up to 1%, which any rank can work out for any other. */
static double computing_s(int rank, long step)
{
    uint64_t noise = ((uint64_t)rank << 32 | (uint64_t)step) * 0x9e3779b97f4a7c15;
    noise = (noise ^ noise >> 31) * 0x9e3779b97f4a7c15;
    return rank == ranks / 2 ? 2 * compute_s : compute_s * (1 + (double)(noise >> 54) / 102400);
}

static void offload(struct invented_launch *launches, double seconds)
{
    launches[0] = launch(0);
    launches[1] = launch(0);
    finish_until(&launches[1], invented_now() + seconds);
}

static void run_queue(int rank, const struct invented_launch *launches)
{
    invent_queue(launches->at_s);
    for (long step = 0; step < steps; step++, launches += 2) {
        run_command("copy to device", &launches[0], launches->at_s + hop_s, hop_s);
        run_command("compute_forces", &launches[1], launches->at_s + 9 * hop_s,
                    computing_s(rank, step) - 10 * hop_s);
    }
}

static void run_rank(int rank)
{
    struct invented_launch *launches =
        getenv("INVENT_DEVICES") ? calloc((size_t)steps + 1, 2 * sizeof *launches) : NULL;
    int before = (rank + ranks - 1) % ranks;
    allreduce_until(hop_s);
    for (long step = 0; step < steps; step++) {
        double start_s = invented_now();
        if (launches)
            offload(&launches[2 * step], computing_s(rank, step));
        else
            work("compute_forces", computing_s(rank, step));
        enter("exchange");
        send_until((rank + 1) % ranks, 0, invented_now() + hop_s / 2);
        receive_until(before, 0, fmax(invented_now(), start_s + computing_s(before, step)) + hop_s);
        leave();
        allreduce_until(start_s + 2 * compute_s + 3 * hop_s);
    }
    if (launches)
        run_queue(rank, launches);
    free(launches);
}

int main(int argc, char **argv)
{
    ranks = argc > 3 ? (int)strtol(argv[2], NULL, 10) : 0;
    long per_host = argc > 4 ? strtol(argv[4], NULL, 10) : ranks;
    if (ranks < 2 || per_host < 1) {
        fputs("usage: invent_job DIRECTORY RANKS EVENTS [RANKS_PER_HOST]\n", stderr);
        return 2;
    }
    steps = strtol(argv[3], NULL, 10) / ranks / EVENTS_PER_STEP;
    for (int rank = 0; rank < ranks; rank++) {
        char host[32];
        long number = rank / per_host;
        snprintf(host, sizeof host, "node%ld", number);
        invent_process(argv[1],
                       (struct invented){.rank = rank,
                                         .ranks = ranks,
                                         .host = host,
                                         .numbers_messages = true,
                                         .offset_s = 0.01 * (double)(number % 7),
                                         .drift = 1e-5 * (double)(number % 5)},
                       run_rank);
    }
    printf("late %.9f\n", (double)steps * compute_s);
    return 0;
}
