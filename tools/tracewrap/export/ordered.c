#include "export/ordered.h"

#include <math.h>
#include <unistd.h>

#include "export/spool.h"

struct call_step {
    int64_t at_ns;
    enum tw_step_kind kind;
    int node;
};

/* A step that is known only after the thread has gone on. */
struct late_step {
    struct tw_step step;
    int64_t latest_ns; /* of this and all that came before it */
    uint64_t order;    /* among steps of one time: what ends a call, and then what begins one */
};

static const uint64_t begins_call = 1ULL << 63;

struct thread_steps {
    struct tw_spool calls, late;
    int64_t latest_ns;
};

struct tw_ordered {
    const struct tw_export *export;
    void (*unshown)(void *context, uint32_t communicator, int rank);
    void *context;
    struct tw_spool_file file, sorting;
    struct thread_steps *threads;
    uint64_t collectives;
};

/* ---- Taking steps in ---- */

static void add_in_order(struct tw_ordered *ordered, int thread, struct tw_step step,
                         uint64_t order)
{
    struct thread_steps *steps = &ordered->threads[thread];
    if (step.at_ns > steps->latest_ns)
        steps->latest_ns = step.at_ns;
    tw_spool_add(&steps->late, &(struct late_step){step, steps->latest_ns, order});
}

static void add_late(struct tw_ordered *ordered, int thread, struct tw_step step, bool begins)
{
    add_in_order(ordered, thread, step,
                 ordered->threads[thread].late.count | (begins ? begins_call : 0));
}

static void on_begin(void *context, int thread, int node, int64_t at_ns)
{
    struct tw_ordered *ordered = context;
    tw_spool_add(&ordered->threads[thread].calls, &(struct call_step){at_ns, TW_STEP_ENTER, node});
}

static void on_end(void *context, const struct tw_slice *call)
{
    struct tw_ordered *ordered = context;
    tw_spool_add(&ordered->threads[call->thread].calls,
                 &(struct call_step){call->end_ns, TW_STEP_LEAVE, call->node});
}

static void on_gap(void *context, const struct tw_slice *span)
{
    struct tw_spool *calls = &((struct tw_ordered *)context)->threads[span->thread].calls;
    tw_spool_add(calls, &(struct call_step){span->begin_ns, TW_STEP_GAP_BEGIN, TW_NONE});
    tw_spool_add(calls, &(struct call_step){span->end_ns, TW_STEP_GAP_END, TW_NONE});
}

static void on_value(void *context, int thread, const struct tw_value_label *label, double value,
                     int64_t at_ns)
{
    add_late(context, thread,
             (struct tw_step){at_ns, TW_STEP_VALUE, TW_NONE, .label = label, .value = value},
             false);
}

/* OTF2's readers pair messages by the order of the receives, so one that was overtaken gets a
 * request. Receives of one time are in the order of completion, each after the requests that it
 * overtook. */
static uint64_t order_of_receive(uint64_t serial, uint32_t ahead)
{
    const uint32_t most_ahead = (1 << 20) - 1;
    return (serial << 20 | (ahead < most_ahead ? most_ahead - ahead : 0)) & ~begins_call;
}

static void add_receive(struct tw_ordered *ordered, const struct tw_range_message *message,
                        struct tw_step step)
{
    const struct tw_overtaking *overtaken = &message->matched->overtaken;
    step.request = overtaken->serial ? message->number : 0;
    add_in_order(ordered, message->to.thread, step, order_of_receive(message->matched->serial, 0));
    if (!step.request)
        return;
    int64_t at_ns = tw_nanoseconds(fmax(overtaken->at_s, ordered->export->from_s));
    step.kind = TW_STEP_RECEIVE_REQUEST;
    step.at_ns = at_ns < step.at_ns ? at_ns : step.at_ns;
    add_in_order(ordered, message->to.thread, step,
                 order_of_receive(overtaken->serial, overtaken->ahead));
}

static void on_message(void *context, const struct tw_range_message *message)
{
    const struct tw_message_end *from = &message->from, *to = &message->to;
    struct tw_step step = {
        .communicator = message->communicator, .tag = message->tag, .bytes = message->bytes};
    for (int sends = 1; sends >= 0 && from->in_time && to->in_time; sends--) {
        const struct tw_message_end *own = sends ? from : to;
        step.at_ns = own->at_ns;
        step.kind = sends ? TW_STEP_SEND : TW_STEP_RECEIVE;
        step.node = own->node;
        step.peer = sends ? to->rank : from->rank;
        if (!own->shown)
            continue;
        if (!sends)
            add_receive(context, message, step);
        else if (message->matched->place) /* one MPI_Startall may begin several */
            add_in_order(context, own->thread, step, begins_call | message->matched->place);
        else
            add_late(context, own->thread, step, true);
    }
}

static void on_launch(void *context, const struct tw_range_launch *launch)
{
    for (int is_end = 0; is_end <= 1 && launch->from.shown; is_end++) {
        const struct tw_message_end *own = is_end ? &launch->to : &launch->from;
        add_late(context, own->thread,
                 (struct tw_step){own->at_ns, TW_STEP_LAUNCH, own->node,
                                  .bytes = is_end ? launch->bytes : 0, .request = launch->number},
                 true);
    }
}

static void on_collective(void *context, const struct tw_collective_event *event,
                          const struct tw_slice *members)
{
    struct tw_ordered *ordered = context;
    struct tw_step step = {
        .communicator = event->communicator, .peer = event->root, .bytes = ++ordered->collectives};
    TW_EACH (member, members) {
        if (!tw_shows_thread(ordered->export, member->thread)) {
            ordered->unshown(ordered->context, event->communicator,
                             tw_rank_of_thread(ordered->export->model, member->thread));
            continue;
        }
        step.node = member->node;
        step.kind = TW_STEP_COLLECTIVE_BEGIN;
        step.at_ns = member->begin_ns;
        add_late(ordered, member->thread, step, true);
        step.kind = TW_STEP_COLLECTIVE_END;
        step.at_ns = member->end_ns;
        add_late(ordered, member->thread, step, member->begin_ns == member->end_ns);
    }
}

struct tw_ordered *tw_ordered_new(const struct tw_export *export,
                                  void (*unshown)(void *context, uint32_t communicator, int rank),
                                  void *context)
{
    size_t threads = arrlenu(export->model->threads);
    struct tw_ordered *ordered = tw_resize(NULL, sizeof *ordered);
    *ordered = (struct tw_ordered){.export = export,
                                   .unshown = unshown,
                                   .context = context,
                                   .file = tw_spool_file_open(export->path, export->destination),
                                   .sorting = tw_spool_file_open(export->path, export->destination),
                                   .threads = tw_zeroed(threads, sizeof *ordered->threads)};
    for (size_t i = 0; i < threads; i++) {
        ordered->threads[i].calls =
            (struct tw_spool){.file = &ordered->file, .record_size = sizeof(struct call_step)};
        ordered->threads[i].late =
            (struct tw_spool){.file = &ordered->file, .record_size = sizeof(struct late_step)};
    }
    tw_replay_range(export, &(struct tw_range_writer){.context = ordered,
                                                      .begin = on_begin,
                                                      .end = on_end,
                                                      .gap = on_gap,
                                                      .value = on_value,
                                                      .message = on_message,
                                                      .launch = on_launch,
                                                      .collective = on_collective});
    return ordered;
}

void tw_ordered_free(struct tw_ordered *ordered)
{
    for (ptrdiff_t i = 0; i < arrlen(ordered->export->model->threads); i++) {
        tw_spool_free(&ordered->threads[i].calls);
        tw_spool_free(&ordered->threads[i].late);
    }
    close(ordered->file.descriptor);
    close(ordered->sorting.descriptor);
    free(ordered->threads);
    free(ordered);
}

/* ---- Sorting the late ones ---- */

static bool is_later(const struct late_step *a, const struct late_step *b)
{
    return a->step.at_ns != b->step.at_ns ? a->step.at_ns > b->step.at_ns : a->order > b->order;
}

/* The heap is an array with the latest step first. */
static void heap_add(struct late_step **heap, struct late_step step)
{
    size_t at = arraddnindex(*heap, 1);
    for (; at > 0 && is_later(&step, &(*heap)[(at - 1) / 2]); at = (at - 1) / 2)
        (*heap)[at] = (*heap)[(at - 1) / 2];
    (*heap)[at] = step;
}

static void heap_drop_first(struct late_step *heap)
{
    struct late_step step = arrpop(heap);
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < arrlenu(heap); at = child) {
        child += child + 1 < arrlenu(heap) && is_later(&heap[child + 1], &heap[child]);
        if (!is_later(&heap[child], &step))
            break;
        heap[at] = heap[child];
    }
    heap[at] = step;
}

/* Read backwards, a step can be passed on as soon as nothing unread is as late. So the heap holds
 * only what was in flight at one moment. The result has the latest step first. */
static void sort_backwards(struct tw_spool *steps, struct tw_spool *sorted)
{
    struct late_step *heap = NULL;
    for (size_t unread = steps->count; unread > 0 || arrlen(heap) > 0;) {
        const struct late_step *next = unread ? tw_spool_at(steps, unread - 1) : NULL;
        if (next && (arrlen(heap) == 0 || heap->step.at_ns <= next->latest_ns)) {
            heap_add(&heap, *next);
            unread--;
        } else if (heap) {
            tw_spool_add(sorted, heap);
            heap_drop_first(heap);
        }
    }
    arrfree(heap);
}

/* ---- Giving them out ---- */

/* One call may end at the very time at which the next begins. */
static bool comes_before(const struct late_step *late, const struct call_step *next,
                         const struct call_step *last)
{
    if (late->step.at_ns != next->at_ns)
        return late->step.at_ns < next->at_ns;
    return !(late->order & begins_call) ||
           (last->kind == TW_STEP_ENTER && last->node == late->step.node &&
            last->at_ns == late->step.at_ns);
}

void tw_ordered_walk(struct tw_ordered *ordered, int thread,
                     void (*take)(void *context, const struct tw_step *step), void *context)
{
    struct thread_steps *steps = &ordered->threads[thread];
    struct tw_spool sorted = {.file = &ordered->sorting, .record_size = sizeof(struct late_step)};
    struct call_step last = {.kind = TW_STEP_LEAVE};
    ordered->sorting.size = 0;
    sort_backwards(&steps->late, &sorted);
    for (size_t calls = 0, left = sorted.count; calls < steps->calls.count || left > 0;) {
        const struct call_step *call =
            calls < steps->calls.count ? tw_spool_at(&steps->calls, calls) : NULL;
        const struct late_step *late = left ? tw_spool_at(&sorted, left - 1) : NULL;
        if (late && (!call || comes_before(late, call, &last))) {
            take(context, &late->step);
            left--;
        } else if (call) {
            last = *call;
            take(context,
                 &(struct tw_step){.at_ns = last.at_ns, .kind = last.kind, .node = last.node});
            calls++;
        }
    }
    tw_spool_free(&sorted);
    tw_spool_free(&steps->calls);
    tw_spool_free(&steps->late);
}
