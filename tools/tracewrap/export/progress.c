/* A thread of its own draws, so that steps which cannot say how far they are still show life. */
#include "export/progress.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    DRAWS_PER_SECOND = 5
};

static pthread_mutex_t drawing = PTHREAD_MUTEX_INITIALIZER;
static int drawn; /* the longest line's width */
static bool ended;
static const char *_Atomic stage;
static _Atomic int percent;

/* The cursor is left at the start of the line, so that a message covers it. */
static void draw(int seconds)
{
    char text[80], how_far[16] = "";
    int done = percent;
    if (done >= 0)
        snprintf(how_far, sizeof how_far, " %d%%", done);
    int width = snprintf(text, sizeof text, "%s%s (%d s)", stage, how_far, seconds);
    pthread_mutex_lock(&drawing);
    if (!ended) {
        drawn = width > drawn ? width : drawn;
        dprintf(STDERR_FILENO, "%-*s\r", drawn, text);
    }
    pthread_mutex_unlock(&drawing);
}

static void *keep_drawing(void *unused)
{
    sleep(1);
    for (int draws = DRAWS_PER_SECOND;; draws++) {
        pid_t foreground = tcgetpgrp(STDERR_FILENO);
        if (foreground < 0 || foreground == getpgrp())
            draw(draws / DRAWS_PER_SECOND);
        usleep(1000000 / DRAWS_PER_SECOND);
    }
    return unused;
}

void tw_progress_stage(const char *doing)
{
    percent = -1;
    if (atomic_exchange(&stage, doing) || !isatty(STDERR_FILENO))
        return;
    pthread_t thread;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (atexit(tw_progress_end) == 0 && pthread_create(&thread, NULL, keep_drawing, NULL) == 0)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void tw_progress(double fraction)
{
    int done = fraction >= 1 ? 100 : fraction > 0 ? (int)(100 * fraction) : 0;
    atomic_store_explicit(&percent, done, memory_order_relaxed);
}

void tw_progress_end(void)
{
    pthread_mutex_lock(&drawing);
    if (drawn && !ended)
        dprintf(STDERR_FILENO, "%*s\r", drawn, "");
    ended = true;
    pthread_mutex_unlock(&drawing);
}
