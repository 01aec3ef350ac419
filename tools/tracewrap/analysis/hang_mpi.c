/* What a blocking MPI call needs of other ranks. Only a need that is certain is given: a message on
 * its way, or a collective that need not hold everybody, is a slow job and not a stuck one. */
#include <string.h>

#include "analysis/hang.h"
#include "base/units.h"

/* A call that has had this long on a CPU would have returned if it did not need anybody. */
static const double long_enough_s = 0.25;

/* A message up to this size has arrived after this long, and so is not the one awaited. */
enum {
    SMALL_MESSAGE = 1 << 20
};
static const double delivered_s = 2;

struct blocked_call {
    const struct tw_model *model;
    int index;
    const struct tw_thread_status *status;
    struct tw_rank_state *own;
    struct tw_need *needs;
    bool unsure; /* some operation may finish by itself */
};

/* NULL for a rank that has finished, or of which too little is known. */
static struct tw_rank_state *state_of(const struct tw_model *model, int rank)
{
    size_t count = TW_COUNT_UP_TO(model->rank_states, rank, rank);
    struct tw_rank_state *state = count ? &model->rank_states[count - 1] : NULL;
    return state && state->rank == rank && !state->has_unseen_threads ? state : NULL;
}

/* Unless a rank's threads may call MPI at once, the one that is in a call speaks for it. */
static struct tw_need threads_of(const struct tw_model *model, const struct tw_rank_state *state)
{
    const struct tw_process *process = &model->processes[state->process];
    struct tw_need all = {process->first_status, process->status_count, false};
    for (int i = all.first; !state->multiple && i < all.first + all.count; i++)
        if (model->statuses[i].awaited == TW_AWAITS_MPI)
            return (struct tw_need){i, 1, false};
    return all;
}

/* MPI waits by polling, so a rank that gets a CPU keeps giving signs of life. */
static bool has_polled_for(const struct blocked_call *call, double seconds)
{
    const struct tw_process *process = tw_status_process(call->model, call->index);
    return call->status->for_s - (process->running && !process->remote ? process->silent_s : 0) >=
           seconds;
}

static void need_rank(struct blocked_call *call, const struct tw_rank_state *state, bool certain)
{
    /* A thread that has only just begun may not be in the file yet. */
    if (certain && (!state->multiple || has_polled_for(call, long_enough_s)))
        arrput(call->needs, threads_of(call->model, state));
    else
        call->unsure = true;
}

/* Whether a thread of the rank is blocked on the other half of the operation. */
static bool is_answering(const struct blocked_call *call, const struct tw_rank_state *peer,
                         const struct tw_awaited *own)
{
    const struct tw_process *process = &call->model->processes[peer->process];
    for (int i = 0; i < process->status_count; i++)
        TW_EACH (other, call->model->statuses[process->first_status + i].operations)
            if (other->action != TW_MPI_COLLECTIVE &&
                (other->action == TW_MPI_SEND) != (own->action == TW_MPI_SEND) &&
                other->communicator == own->communicator &&
                (other->peer == call->own->rank || other->peer == TW_ANY) &&
                (other->tag == own->tag || other->tag == TW_ANY || own->tag == TW_ANY))
                return true;
    return false;
}

static int64_t unreceived(const struct blocked_call *call, struct tw_rank_state *sender)
{
    return (int64_t)(hmgets(sender->peers, call->own->rank).sent -
                     hmgets(call->own->peers, sender->rank).received);
}

static bool has_nothing_on_its_way(const struct blocked_call *call, struct tw_rank_state *sender,
                                   const struct tw_awaited *receive)
{
    if (unreceived(call, sender) <= 0)
        return true;
    const struct tw_process *process = &call->model->processes[sender->process];
    bool quiet =
        has_polled_for(call, delivered_s) && !call->status->operations_unlisted &&
        arrlen(call->status->operations) == 1 &&
        hmgets(sender->peers, call->own->rank).largest_class <= tw_size_class(SMALL_MESSAGE);
    for (int i = 0; i < process->status_count; i++) {
        const struct tw_thread_status *thread = &call->model->statuses[process->first_status + i];
        quiet &= thread->ended || thread->for_s >= delivered_s;
    }
    return quiet && !is_answering(call, sender, receive);
}

static char *with_tag(char *text, int tag)
{
    tw_append(&text, tag == TW_ANY ? " with any tag" : " with tag %d", tag);
    return text;
}

static char *receive_from_any(struct blocked_call *call, const struct tw_awaited *receive)
{
    const struct tw_model *model = call->model;
    bool certain = arrlen(model->rank_states) >= call->own->ranks;
    TW_EACH (sender, model->rank_states)
        certain =
            certain && !sender->has_unseen_threads && has_nothing_on_its_way(call, sender, receive);
    if (certain && has_polled_for(call, long_enough_s))
        arrput(call->needs, ((struct tw_need){0, (int)arrlen(model->statuses), false}));
    else
        call->unsure = true;
    return with_tag(tw_format("a message from any rank"), receive->tag);
}

static char *receive_from(struct blocked_call *call, const struct tw_awaited *receive)
{
    if (receive->peer == TW_ANY)
        return receive_from_any(call, receive);
    struct tw_rank_state *sender = state_of(call->model, receive->peer);
    need_rank(call, sender, sender && has_nothing_on_its_way(call, sender, receive));
    char *text = with_tag(tw_format("a message from rank %d", receive->peer), receive->tag);
    if (sender && unreceived(call, sender) > 0)
        tw_append(&text, " (%s from it not yet received)",
                  tw_counted((uint64_t)unreceived(call, sender), "message").text);
    return text;
}

/* One send among several requests may be done already. */
static char *send_to(struct blocked_call *call, const struct tw_awaited *send)
{
    const struct tw_rank_state *receiver = state_of(call->model, send->peer);
    need_rank(call, receiver,
              receiver && arrlen(call->status->operations) == 1 &&
                  has_polled_for(call, long_enough_s) && receiver->posted_receives <= 0 &&
                  !is_answering(call, receiver, send));
    return with_tag(tw_format("rank %d to receive a message", send->peer), send->tag);
}

/* ---- Collectives ---- */

static const char *name_of_call(const struct tw_model *model, int status)
{
    return tw_node_function(model, model->statuses[status].node)->name;
}

static bool holds_everybody(const char *name)
{
    static const char *const names[] = {"MPI_Barrier", "MPI_Allreduce", "MPI_Allgather",
                                        "MPI_Alltoall", "MPI_Finalize"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

/* The rank's thread that has another call for this very collective, or TW_NONE. */
static int mismatch(const struct blocked_call *call, const struct tw_rank_state *state,
                    const struct tw_awaited *own)
{
    const struct tw_process *process = &call->model->processes[state->process];
    const char *name = name_of_call(call->model, call->index);
    for (int i = process->first_status; i < process->first_status + process->status_count; i++) {
        const struct tw_awaited *other = call->model->statuses[i].operations;
        if (other && other->action == TW_MPI_COLLECTIVE &&
            other->communicator == own->communicator && other->tag == own->tag &&
            strcmp(name_of_call(call->model, i), name) != 0 &&
            !strstr(name_of_call(call->model, i), "MPI_Wait") && !strstr(name, "MPI_Wait"))
            return i;
    }
    return TW_NONE;
}

static char *describe_collective(const struct blocked_call *call, int *absent, int *mismatched,
                                 int example)
{
    char *list = tw_numbered("rank", absent ? absent : mismatched);
    char *text = absent       ? tw_format("%s to enter the collective", list)
                 : mismatched ? tw_format("%s, which entered %s in place of this collective", list,
                                          name_of_call(call->model, example))
                              : tw_format("a collective that no rank is known to be missing from");
    free(list);
    return text;
}

static char *collect(struct blocked_call *call, const struct tw_awaited *own)
{
    struct tw_communicator_state *communicator =
        hmgetp_null(call->own->communicators, own->communicator);
    int *absent = NULL, *mismatched = NULL, example = TW_NONE;
    bool all_needed = holds_everybody(name_of_call(call->model, call->index)), unsure = false;
    ptrdiff_t first_need = arrlen(call->needs);
    for (int i = 0; communicator && i < communicator->members; i++) {
        struct tw_rank_state *state =
            state_of(call->model, communicator->ranks ? communicator->ranks[i] : i);
        const struct tw_communicator_state *theirs =
            state ? hmgetp_null(state->communicators, own->communicator) : NULL;
        int other = theirs ? mismatch(call, state, own) : TW_NONE;
        unsure |= !theirs;
        if (other != TW_NONE) {
            arrput(mismatched, state->rank);
            example = other;
        } else if (theirs && (int32_t)(theirs->begun - (uint32_t)own->tag) <= 0) {
            arrput(absent, state->rank);
        } else {
            continue;
        }
        struct tw_need need =
            other == TW_NONE ? threads_of(call->model, state) : (struct tw_need){other, 1, false};
        need.or_next = !all_needed;
        arrput(call->needs, need);
    }
    bool certain = has_polled_for(call, long_enough_s) &&
                   (all_needed || (!unsure && arrlen(call->status->operations) == 1));
    if (!certain)
        arrsetlen(call->needs, (size_t)first_need);
    if (arrlen(call->needs) > first_need)
        arrlast(call->needs).or_next = false;
    call->unsure |= arrlen(call->needs) == first_need;
    char *text = describe_collective(call, absent, mismatched, example);
    arrfree(absent);
    arrfree(mismatched);
    return text;
}

static char *describe(struct blocked_call *call, const struct tw_awaited *operation)
{
    if (operation->action == TW_MPI_COLLECTIVE)
        return collect(call, operation);
    if (operation->action == TW_MPI_SEND)
        return send_to(call, operation);
    if (operation->action == TW_MPI_RECEIVE || operation->action == TW_MPI_PROBE)
        return receive_from(call, operation);
    call->unsure = true;
    return tw_format("a transfer");
}

struct tw_wait_for tw_wait_for_mpi(const struct tw_model *model, int index)
{
    const struct tw_thread_status *status = &model->statuses[index];
    struct blocked_call call = {
        model, index, status, state_of(model, tw_status_process(model, index)->rank), NULL, false};
    if (!call.own || !status->operations)
        return (struct tw_wait_for){tw_format("MPI"), NULL};
    char *text = NULL;
    TW_EACH (operation, status->operations) {
        char *part = describe(&call, operation);
        tw_append(&text, "%s%s", !text ? "" : status->any_will_do ? ", or " : ", and ", part);
        free(part);
    }
    if (status->any_will_do)
        TW_EACH (need, call.needs)
            need->or_next = need != &arrlast(call.needs);
    if (!arrlen(call.needs) ||
        (status->any_will_do && (call.unsure || status->operations_unlisted)))
        arrfree(call.needs);
    return (struct tw_wait_for){text, call.needs};
}
