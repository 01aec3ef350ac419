/* Drives the runtime's lock-free parts from many threads, for ThreadSanitizer to watch. It writes
 * to the memory that it is given without atomics, so a block handed out twice is a race. */
#include <assert.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

#include "core/thread_pool.h"
#include "core/thread_state.h"
#include "output/arena.h"
#include "output/file.h"

enum {
    THREADS = 8,
    ROUNDS = 3000,
    EVENTS_PER_ROUND = 8,
    ALLOWANCE = 300 * 1024
};

TW_THREAD_STATE(own_state) = {.size = 64};

static pthread_barrier_t start;
static struct worker {
    pthread_t thread;
    uint32_t number;
    struct tw_label *labels[ROUNDS];
    uint32_t *blocks[ROUNDS];
    struct tw_chunk *chunks[ROUNDS];
    size_t timeline_bytes;
} workers[THREADS];
static int uses_of_number[THREADS * ROUNDS];

long __real_syscall(long number, ...);
long __wrap_syscall(long number, ...);

/* The sanitizer must see memory come and go. */
long __wrap_syscall(long number, ...)
{
    long a[6];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < 6; i++)
        a[i] = va_arg(arguments, long);
    va_end(arguments);
    if (number == SYS_mmap)
        return (long)mmap((void *)a[0], (size_t)a[1], (int)a[2], (int)a[3], (int)a[4], a[5]);
    if (number == SYS_munmap)
        return munmap((void *)a[0], (size_t)a[1]);
    return __real_syscall(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

static void use_thread_state(void)
{
    struct tw_thread *state = tw_thread_claim(0);
    assert(state && state->number < THREADS * ROUNDS);
    uses_of_number[state->number]++;
    state->open_regions++;
    tw_thread_unclaim(state);
}

/* A chunk that two streams shared would not be empty where the next event goes. */
static void put_event(struct worker *worker, struct tw_events *events, uint32_t round)
{
    if (!tw_events_have_room(events)) {
        if (!tw_events_next_chunk(events, round + 1, (round + 1ULL) << 20, 0))
            return;
        worker->timeline_bytes += events->slot->size;
    }
    assert(events->slot->chunk->thread == worker->number && *events->cursor == 0);
    tw_events_put(events, TW_EVENT_RESUME, round + 1, &round, 1);
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct tw_events events;
    tw_events_init(&events, TW_CHUNK_EVENTS, worker->number, true, 0);
    for (uint32_t round = 0; round < ROUNDS; round++) {
        if (round % 50 == 0)
            pthread_barrier_wait(&start);
        worker->labels[round] = tw_label_get(TW_LABEL_REGION, round + 1, 0, "name");
        worker->blocks[round] = tw_alloc(64 + round % 700);
        *worker->blocks[round] = worker->number;
        worker->chunks[round] = tw_chunk_new(round % 100 ? 64 + round % 500 : 20000);
        worker->chunks[round]->thread = worker->number;
        worker->chunks[round]->detail = round;
        use_thread_state();
        for (int i = 0; i < EVENTS_PER_ROUND && events.state == TW_EVENTS_ON; i++)
            put_event(worker, &events, round);
    }
    return NULL;
}

static void check_results(void)
{
    size_t timeline_bytes = 0, states = 0, claims = 0;
    for (const struct worker *worker = workers; worker < workers + THREADS; worker++) {
        timeline_bytes += worker->timeline_bytes;
        for (uint32_t round = 0; round < ROUNDS; round++) {
            assert(worker->labels[round] == tw_label_find(TW_LABEL_REGION, round + 1));
            assert(*worker->blocks[round] == worker->number);
            assert(worker->chunks[round]->thread == worker->number);
            assert(worker->chunks[round]->detail == round);
            assert(uses_of_number[worker->number * ROUNDS + round] == 1);
        }
    }
    size_t kept = timeline_bytes - tw_header->losses[TW_THINNED_BYTES];
    assert(timeline_bytes > 4 * (size_t)ALLOWANCE && kept <= ALLOWANCE && kept > ALLOWANCE / 2);
    for (const struct tw_thread *state = tw_threads(); state; state = state->next, states++)
        claims += state->open_regions;
    assert(claims == (size_t)THREADS * ROUNDS && states < ROUNDS);
    struct stat status;
    assert(stat(tw_file_path(), &status) == 0 && (uint64_t)status.st_size == tw_header->size);
}

int main(void)
{
    tw_sys_init();
    tw_thread_pool_init();
    if (tw_file_create(".", "races", &(struct tw_header){0}) != 0)
        return 1;
    tw_event_space_restart();
    tw_event_space_set_allowance(ALLOWANCE);
    pthread_barrier_init(&start, NULL, THREADS);
    for (uint32_t i = 0; i < THREADS; i++) {
        workers[i].number = i;
        pthread_create(&workers[i].thread, NULL, work, &workers[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
    check_results();
    puts("consistent");
    return 0;
}
