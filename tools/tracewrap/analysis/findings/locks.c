/* Findings about contended locks and barriers. */
#include "analysis/findings/finder.h"
#include "profile/openmp.h"

/* "thread 3 was", if one thread caused most of a holder's waiting. */
static const char *latecomer(struct tw_finder *finder, int lock, const struct tw_holder *holder)
{
    const struct tw_model *model = finder->model;
    double *time_s = tw_zeroed(arrlenu(model->threads), sizeof *time_s);
    const struct tw_profile_thread *late = NULL;
    TW_EACH (wait, model->waits)
        if (wait->lock == lock && wait->cause_node == holder->node &&
            (time_s[wait->cause_thread] += wait->wait_s) > 0.75 * holder->caused_wait_s)
            late = &model->threads[wait->cause_thread];
    free(time_s);
    return late ? TW_PHRASE("thread %u", late->number) : "the last thread";
}

const struct tw_function *tw_holder_caller(const struct tw_model *model, const struct tw_lock *lock,
                                           const struct tw_holder *holder)
{
    const struct tw_node *nodes = model->nodes;
    int nearest = TW_ROOT;
    if (lock->is_barrier || lock->contention_s == 0)
        return NULL;
    TW_EACH (site, lock->sites) {
        int own = holder->node, other = nodes[site->node].parent;
        while (own != TW_ROOT && other != TW_NONE && nodes[own].function == nodes[other].function) {
            own = nodes[own].parent;
            other = nodes[other].parent;
        }
        if (own != holder->node && nodes[own].depth > nodes[nearest].depth)
            nearest = own;
    }
    return nearest == TW_ROOT ? NULL : tw_node_function(model, nearest);
}

/* `site` is the place that the sentence before has named. */
static const char *blame(struct tw_finder *finder, int index, const char *site)
{
    const struct tw_lock *lock = &finder->model->locks[index];
    const struct tw_holder *holder = lock->holders;
    if (!holder || holder->node == TW_ROOT)
        return "";
    const char *place = tw_phrase_place(finder, holder->node, holder->file, holder->line);
    const char *part = tw_phrase_part(finder, holder->caused_wait_s, lock->contention_s);
    if (lock->is_barrier)
        return TW_PHRASE(" %s, %s was still in %s.", part, latecomer(finder, index, holder), place);
    const struct tw_function *caller = tw_holder_caller(finder->model, lock, holder);
    if (!caller && site && strcmp(place, site) == 0)
        return TW_PHRASE(" %s, it was held there too.", part);
    return TW_PHRASE(" %s, it was held in %s%s.", part, place,
                     caller ? TW_PHRASE(", under %s", tw_phrase_name(finder, caller)) : "");
}

void tw_find_locks(struct tw_finder *finder)
{
    const struct tw_model *model = finder->model;
    TW_EACH (index, model->lock_ranking) {
        const struct tw_lock *lock = &model->locks[*index];
        if (lock->contention_s <= TW_NOTABLE_WAIT * model->run.active_s)
            return;
        if (tw_is_openmp_barrier(lock))
            continue;
        const struct tw_lock_site *site = &lock->sites[0];
        int caller = model->nodes[site->node].parent;
        const char *place =
            caller == TW_ROOT ? NULL : tw_phrase_place(finder, caller, site->file, site->line);
        const char *where = place ? TW_PHRASE(", most of all in %s", place) : "";
        TW_FIND(lock->is_barrier ? "barrier" : "lock", lock->contention_s,
                "Threads waited %s %s %s%s.%s", tw_phrase_share(finder, lock->contention_s),
                lock->is_barrier ? "at" : "for", lock->name, where, blame(finder, *index, place));
        int holder = lock->holders ? lock->holders->node : caller;
        tw_finding_is_about(finder, holder == TW_ROOT ? NULL : tw_node_function(model, holder),
                            tw_node_function(model, site->node), &model->nodes[site->node]);
    }
}
