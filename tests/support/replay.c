/* replay FILE: rebuilds each thread's call tree from its timeline alone, and compares it with the
 * stored totals: of a thread that was killed, only the calls, one of which may be under way. Prints
 * the number of events, or what differs. */
#include <inttypes.h>

#include "base/containers.h"
#include "read/timeline.h"

const char tw_program_name[] = "replay";

struct replay {
    struct tw_stored_process *process;
    const struct tw_stored_thread *thread;
    struct tw_path_totals *totals; /* by path id */
    uint32_t *stack;
    uint64_t now;
};

static const struct tw_path_row *path_row(const struct replay *replay, uint32_t id)
{
    if (id == 0 || id > arrlenu(replay->thread->paths))
        tw_die("there is no path %" PRIu32, id);
    return &replay->thread->paths[id - 1];
}

static unsigned kind_of(const struct replay *replay, uint32_t id)
{
    uint32_t label = path_row(replay, id)->label;
    return hmgets(replay->process->labels, label).kind;
}

static bool is_folded(const struct replay *replay, uint32_t id)
{
    uint32_t parent = path_row(replay, id)->parent;
    return parent && kind_of(replay, parent) == TW_LABEL_FOLDED;
}

/* A folded path has only its own time. */
static void pass_time(struct replay *replay, uint64_t until)
{
    for (ptrdiff_t i = 0; until > replay->now && i < arrlen(replay->stack); i++)
        if (i == arrlen(replay->stack) - 1 || !is_folded(replay, replay->stack[i]))
            replay->totals[replay->stack[i]].ticks += until - replay->now;
    replay->now = until;
}

static void apply(struct replay *replay, const struct tw_event *event)
{
    pass_time(replay, event->ticks);
    if (event->kind == TW_EVENT_EXIT) {
        if (arrlen(replay->stack) < 2)
            tw_die("an exit has no entry");
        (void)arrpop(replay->stack);
    } else if (event->kind == TW_EVENT_ENTER || event->kind == TW_EVENT_RESUME) {
        if (!is_folded(replay, event->path) &&
            path_row(replay, event->path)->parent != arrlast(replay->stack))
            tw_die("path %" PRIu32 " is entered from outside its parent", event->path);
        replay->totals[event->path].calls += event->kind == TW_EVENT_ENTER;
        arrput(replay->stack, event->path);
    }
}

static void compare(const struct replay *replay)
{
    TW_EACH (path, replay->thread->paths) {
        struct tw_path_totals got = replay->totals[path->row.id], stored = path->totals[0];
        bool same = replay->thread->record.end
                        ? got.calls == stored.calls && got.ticks == stored.ticks
                        : got.calls + 1 >= stored.calls && got.calls <= stored.calls + 1;
        if (!same && kind_of(replay, path->row.id) != TW_LABEL_CALIBRATION)
            tw_die("path %" PRIu32 " replays to %" PRIu64 " calls and %" PRIu64
                   " ticks, not %" PRIu64 " and %" PRIu64,
                   path->row.id, got.calls, got.ticks, stored.calls, stored.ticks);
    }
}

static uint64_t replay_thread(struct tw_stored_process *process,
                              const struct tw_stored_thread *thread)
{
    struct replay replay = {process, thread,
                            tw_zeroed(arrlenu(thread->paths) + 1, sizeof *replay.totals), NULL,
                            thread->record.start};
    struct tw_timeline timeline;
    uint64_t count = 0;
    arrput(replay.stack, 1);
    tw_timeline_open(&timeline, process, thread->events);
    for (struct tw_event event; tw_timeline_next(&timeline, &event); count++)
        apply(&replay, &event);
    if (timeline.broken || (thread->record.end && arrlen(replay.stack) != 1))
        tw_die("the timeline of thread %" PRIu32 " is not whole", thread->key);
    pass_time(&replay, thread->record.end);
    compare(&replay);
    arrfree(replay.stack);
    free(replay.totals);
    return count;
}

int main(int argc, char **argv)
{
    struct tw_stored_process process;
    const char *problem = argc == 2 ? tw_read_process_file(&process, argv[1]) : "give one file";
    if (problem)
        tw_die("%s", problem);
    uint64_t count = 0;
    for (ptrdiff_t i = 0; i < hmlen(process.threads); i++)
        count += replay_thread(&process, &process.threads[i]);
    printf("%" PRIu64 "\n", count);
    tw_stored_process_free(&process);
    return 0;
}
