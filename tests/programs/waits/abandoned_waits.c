/* abandoned_waits WAY: a thread's wait is cut short, and it goes on for much longer without a hook.
 * Meanwhile the main thread keeps the mutex that may have been waited for. */
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/work.h"

static pthread_mutex_t kept = PTHREAD_MUTEX_INITIALIZER, guard = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static sem_t semaphore;
static pthread_t main_thread;
static sigjmp_buf escape;
static int channel[2];
static const char *way;
static volatile double began, ended;

UNHOOKED int is(const char *name)
{
    return strcmp(way, name) == 0;
}

/* With a file `linger`, it stays until that is gone, and the main thread asks for `guard`. */
__attribute__((no_instrument_function)) static void clean_up(void *unused)
{
    (void)unused;
    ended = now();
    tell("waited", ended - began);
    nap(0.2);
    while (access("linger", F_OK) == 0)
        nap(0.01);
    if (is("condition"))
        pthread_mutex_unlock(&guard);
}

__attribute__((no_instrument_function)) static void interrupt(int number)
{
    (void)number;
    if (is("exit"))
        pthread_exit(NULL); /* NOLINT(bugprone-signal-handler): programs do */
    siglongjmp(escape, 1);
}

KEEP static void block(void)
{
    char byte;
    began = now();
    if (is("semaphore"))
        sem_wait(&semaphore);
    else if (is("condition") && pthread_mutex_lock(&guard) == 0)
        pthread_cond_wait(&condition, &guard);
    else if (is("join"))
        pthread_join(main_thread, NULL);
    else if (!is("read") || read(channel[0], &byte, 1) < 0)
        pthread_mutex_lock(&kept);
    abort();
}

KEEP static void *victim(void *unused)
{
    pthread_cleanup_push(clean_up, NULL);
    if (!sigsetjmp(escape, 1))
        block();
    pthread_cleanup_pop(1);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    way = argc > 1 ? argv[1] : "";
    main_thread = pthread_self();
    if (pipe(channel) != 0 || sem_init(&semaphore, 0, 0) != 0)
        return 1;
    signal(SIGUSR1, interrupt);
    pthread_mutex_lock(&kept);
    pthread_create(&thread, NULL, victim, NULL);
    while (!began)
        nap(0.001);
    nap(0.1);
    if (is("exit") || is("jump"))
        pthread_kill(thread, SIGUSR1);
    else
        pthread_cancel(thread);
    while (!ended)
        nap(0.001);
    if (access("linger", F_OK) == 0)
        pthread_mutex_lock(&guard);
    pthread_join(thread, NULL);
    pthread_mutex_unlock(&kept);
}
