/* The finding that some of a pool's threads get no work, while others in it are busy. */
#include <math.h>

#include "analysis/findings/finder.h"
#include "profile/tracks.h"

static double work_of(const struct tw_profile_thread *thread)
{
    return fmax(0, thread->time_s - thread->wait_s);
}

static bool is_idle(const struct tw_model *model, const struct tw_profile_thread *thread)
{
    return thread->number > 0 && thread->count <= 1 && thread->time_s > model->run.wall_s / 2 &&
           thread->waiting_s[TW_KIND_WAIT] > 0.95 * thread->time_s &&
           model->tracks->tracks[thread - model->threads].joining_s < thread->time_s / 2;
}

/* Where a thread waits for work: the caller of its longest such call. Else TW_ROOT. */
static int loop_of(const struct tw_model *model, const struct tw_track *track)
{
    const struct tw_node *longest = NULL;
    TW_EACH (node, track->nodes)
        if (*node > TW_ROOT && tw_node_function(model, *node)->kind == TW_KIND_WAIT &&
            (!longest || model->nodes[*node].times.self_s > longest->times.self_s))
            longest = &model->nodes[*node];
    return longest ? longest->parent : TW_ROOT;
}

/* A pool is the threads that wait for work in one place. With no busy one among them, there may
 * be no work that they could do: think of a logger. */
static void look_at_pool(struct tw_finder *finder, int loop)
{
    const struct tw_model *model = finder->model;
    const struct tw_profile_thread *busiest = NULL;
    double work_s = 0, idle_s = 0;
    int members = 0, *idle = NULL;
    TW_EACH (thread, model->threads) {
        if (thread->number == 0 || thread->count > 1 ||
            !tw_has_been_in(model, (int)(thread - model->threads), loop))
            continue;
        members++;
        work_s += work_of(thread);
        busiest = !busiest || work_of(thread) > work_of(busiest) ? thread : busiest;
        if (is_idle(model, thread)) {
            idle_s += thread->waiting_s[TW_KIND_WAIT];
            arrput(idle, (int)thread->number);
        }
    }
    /* One that mostly waits too has spare time enough. */
    if (idle && work_of(busiest) > 0.75 * busiest->time_s &&
        work_of(busiest) > model->run.wall_s / 2) {
        const char *who = tw_phrase_keep(finder, tw_numbered("thread", idle));
        TW_FIND(((struct tw_finding){TW_FINDING_IDLE_WORKERS, .time_s = idle_s,
                                     .gain_s = work_of(busiest) - work_s / members,
                                     .work = tw_node_function(model, loop)}),
                "idle", who, "all", tw_counted((uint64_t)members, "worker").text, "busy",
                TW_PHRASE("thread %u", busiest->number), "work", tw_seconds(work_of(busiest)).text);
    }
    arrfree(idle);
}

void tw_find_idle_workers(struct tw_finder *finder)
{
    const struct tw_model *model = finder->model;
    bool *is_seen = tw_zeroed(arrlenu(model->nodes), sizeof *is_seen);
    TW_EACH (finding, finder->findings)
        if (finding->site)
            is_seen[finding->site->parent] = true; /* that waiting has its finding already */
    TW_EACH (thread, model->tracks ? model->threads : NULL) {
        int loop = is_idle(model, thread)
                       ? loop_of(model, &model->tracks->tracks[thread - model->threads])
                       : TW_ROOT;
        if (loop != TW_ROOT && !is_seen[loop])
            look_at_pool(finder, loop);
        is_seen[loop] = true;
    }
    free(is_seen);
}
