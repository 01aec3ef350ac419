#include "sampler/thread.h"

#include <string.h>

#include "core/process.h"
#include "core/timeline.h"
#include "output/arena.h"

static const char *ignored_threads = "";

bool tw_is_ignored_thread(uint32_t number)
{
    bool found = false;
    tw_search_numbers(ignored_threads, number, &found);
    return found;
}

/* The program may write over its environment. */
void tw_ignore_threads(const char *list)
{
    char *copy = tw_alloc(strlen(list) + 1);
    if (copy)
        ignored_threads = memcpy(copy, list, strlen(list) + 1);
}

static void forget_sources(struct tw_thread *thread)
{
    struct tw_sampling *self = tw_sampling_of(thread);
    memset(&self->unwinder, 0, sizeof *self - offsetof(struct tw_sampling, unwinder));
}

static void begin_state(struct tw_thread *thread)
{
    struct tw_sampling *self = tw_sampling_of(thread);
    forget_sources(thread);
    tw_table_init(&self->counts, TW_CHUNK_COUNTS, sizeof(struct tw_count_row), thread->number);
    tw_events_init(&self->events, TW_CHUNK_SAMPLE_EVENTS, thread->number,
                   tw_process.settings.mode != TW_MODE_PROFILE, tw_timeline_now_ns());
    tw_table_init(&self->rows, TW_CHUNK_SAMPLES, sizeof(struct tw_sample_row), thread->number);
    thread->sample_rows = &self->rows;
}

static void end_state(struct tw_thread *thread)
{
    tw_events_destroy(&tw_sampling_of(thread)->events, tw_timeline_now_ns());
    tw_table_destroy(&tw_sampling_of(thread)->rows);
    tw_table_destroy(&tw_sampling_of(thread)->counts);
}

static void inherit_state(struct tw_thread *thread, const struct tw_thread *parent)
{
    tw_sampling_of(thread)->blocks = tw_sampling_of(parent)->blocks;
}

TW_THREAD_STATE(tw_sampling_state) = {.size = sizeof(struct tw_sampling),
                                      .begin = begin_state,
                                      .go_on = forget_sources,
                                      .end = end_state,
                                      .inherit = inherit_state};
