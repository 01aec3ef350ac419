#include "sampler/record.h"

#include "arch/registers.h"
#include "common/limits.h"
#include "core/history.h"
#include "core/stack.h"
#include "core/timeline.h"
#include "core/window.h"
#include "output/file.h"
#include "sampler/native_stack.h"

/* New callers stop here, which leaves rows for the interrupted addresses, which matter more. */
enum {
    MOST_ROWS_FOR_CALLERS = TW_MAX_SAMPLE_SITES / 4 * 3
};

/* Passes over frames that the thread has left, but will close only at its next hook. */
static const struct tw_frame *current_frame(const struct tw_thread *thread, uintptr_t sp)
{
    const struct tw_frame *frame = thread->top;
    for (int steps = 0; steps < TW_MAX_DEPTH && frame > thread->frames; steps++, frame--) {
        const struct tw_label *label = tw_frame_label(frame);
        if (!TW_LOAD(label->retired) && (frame->sp >= sp || label->kind == TW_LABEL_REGION))
            break;
    }
    return frame;
}

static struct tw_sample_row *find_row(struct tw_table *rows, struct tw_sample_row *wanted,
                                      struct tw_native_frame frame, uint32_t most_rows)
{
    wanted->address = frame.address;
    wanted->module = tw_module_id(frame.module);
    wanted->row.key[0] = wanted->address;
    wanted->row.key[1] = (uint64_t)(wanted->caller ? ~wanted->caller : wanted->path) << 32 |
                         wanted->module << 8 | (uint32_t)wanted->source << 1 | wanted->in_runtime;
    struct tw_sample_row *row = tw_table_find(rows, wanted->row.key[0], wanted->row.key[1]);
    return row || rows->count >= most_rows ? row : tw_table_add(rows, &wanted->row);
}

static struct tw_sample_row *pass_through(struct tw_sample_row *row, const struct tw_sample *sample)
{
    if (row && sample->runnable_ns) {
        row->inclusive_weight += sample->weight;
        row->inclusive_runnable_ns += sample->runnable_ns;
    }
    return row;
}

/* From the outermost frame in, so that stacks share their callers' rows. */
static struct tw_sample_row *find_stack(struct tw_table *rows, struct tw_sample_row *wanted,
                                        const struct tw_native_frame *frames, size_t count,
                                        const struct tw_sample *sample)
{
    struct tw_sample_row *row;
    while (--count > 0) {
        row = find_row(rows, wanted, frames[count], MOST_ROWS_FOR_CALLERS);
        if (!row) {
            row = find_row(rows, wanted, (struct tw_native_frame){.address = TW_STACK_GAP},
                           TW_MAX_SAMPLE_SITES);
            count = 1;
        }
        wanted->caller = pass_through(row, sample) ? row->row.id : 0;
    }
    row = find_row(rows, wanted, frames[0], TW_MAX_SAMPLE_SITES);
    if (row)
        return row;
    tw_file_count_loss(TW_LOST_SAMPLE_SITES, 1);
    wanted->caller = 0;
    return find_row(rows, wanted, (struct tw_native_frame){0}, UINT32_MAX);
}

/* What a sample of CPU time says of the kernel. Outside system calls, a thread is in the kernel for
 * a page fault or, far more briefly, for an interrupt. */
static void add_kernel_time(struct tw_thread *thread, struct tw_sample_row *row,
                            const struct tw_sample *sample, const void *context)
{
    struct tw_sampling *sampling = tw_sampling_of(thread);
    row->system_ns += sample->system_ns;
    sampling->unplaced_faults += sample->faults;
    if (sample->system_ns && sample->faults && !tw_arch_context_is_system_call(context))
        row->faults += TW_SWAP(sampling->unplaced_faults, 0);
}

static void record(struct tw_thread *thread, struct tw_sample_row *wanted,
                   const struct tw_sample *sample, const void *context)
{
    struct tw_sampling *sampling = tw_sampling_of(thread);
    const struct tw_frame *timed = current_frame(thread, tw_arch_context_sp(context));
    struct tw_native_frame alone = {.address = tw_arch_context_pc(context)};
    const struct tw_native_frame *frames = &alone;
    size_t count = 1;
    if (!sampling->unwinder && !wanted->in_runtime)
        sampling->unwinder = tw_unwinder_new(thread->record->tid);
    if (sampling->unwinder && !wanted->in_runtime)
        frames = tw_native_stack(sampling->unwinder, context, timed->sp, &count);
    else
        alone.module = tw_module_of(alone.address);
    wanted->path = timed->path->stored.row.id;
    struct tw_sample_row *row =
        pass_through(find_stack(&sampling->rows, wanted, frames, count, sample), sample);
    if (!row)
        return;
    row->weight += sample->weight;
    row->runnable_ns += sample->runnable_ns;
    row->count++;
    if (sample->runnable_ns) {
        add_kernel_time(thread, row, sample, context);
        tw_history_add_sample(thread, row->row.id, sample->runnable_ns, sample->weight, tw_ticks());
    }
    uint32_t payload[] = {row->row.id, (uint32_t)sample->weight, (uint32_t)(sample->weight >> 32)};
    uint64_t now = tw_ticks();
    if (sampling->events.state == TW_EVENTS_ON && tw_window_is_open() &&
        tw_timeline_make_sample_room(&sampling->events, now))
        tw_events_put(&sampling->events, TW_EVENT_SAMPLE, now, payload, 3);
}

bool tw_samples_wanted(const struct tw_thread *thread)
{
    return tw_sampling_of(thread)->on && !tw_sampling_of(thread)->blocks &&
           !tw_is_paused(TW_LOAD(tw_header->pauses));
}

void tw_sample_record(struct tw_thread *thread, size_t event, const struct tw_sample *sample,
                      const void *context)
{
    struct tw_sample_row wanted = {.source = (uint16_t)event, .in_runtime = thread->busy != 0};
    /* The program may have instrumented replacements for the libc functions used here. */
    uintptr_t busy = thread->busy;
    thread->busy = TW_CALLER_SP();
    TW_BARRIER();
    if (!busy && !thread->may_wait_untimed)
        tw_history_follow(thread, tw_thread_now(thread));
    record(thread, &wanted, sample, context);
    TW_BARRIER();
    thread->busy = busy;
}

void tw_sample_record_end(struct tw_thread *thread)
{
    tw_unwinder_free(TW_SWAP(tw_sampling_of(thread)->unwinder, NULL));
}
