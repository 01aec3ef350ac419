/* For test programs that check their own steps. */
#ifndef TESTS_SUPPORT_MUST_H
#define TESTS_SUPPORT_MUST_H

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/work.h"

#define MUST(condition)                                                                            \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, "line %d: not true: %s\n", __LINE__, #condition), _exit(99)))

/* Defines a function that does nothing but be called. */
#define LEAF(name)                                                                                 \
    KEEP static void name(void)                                                                    \
    {                                                                                              \
        EFFECT();                                                                                  \
    }

UNHOOKED pthread_t start_thread(void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, routine, argument) == 0);
    return thread;
}

UNHOOKED void *join_thread(pthread_t thread)
{
    void *value;
    MUST(pthread_join(thread, &value) == 0);
    return value;
}

/* As waitpid() gives it. */
UNHOOKED int status_of(pid_t child)
{
    int status;
    MUST(child > 0 && waitpid(child, &status, 0) == child);
    return status;
}

UNHOOKED void handle(int number, void (*handler)(int), int flags)
{
    static struct sigaction action;
    action.sa_handler = handler;
    action.sa_flags = flags;
    MUST(sigaction(number, &action, NULL) == 0);
}

#endif
