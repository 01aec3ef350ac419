#include "sampler/record.h"

#include "arch/arch.h"
#include "common/limits.h"
#include "core/stack.h"
#include "output/file.h"

/* Passes over frames that the thread has left, but will close only at its next hook. */
static const struct tw_path *current_path(const struct tw_thread *thread, uintptr_t sp)
{
    const struct tw_frame *frame = thread->top;
    for (int steps = 0; steps < TW_MAX_DEPTH && frame > thread->frames; steps++, frame--) {
        const struct tw_label *label = tw_frame_label(frame);
        if (!TW_LOAD(label->retired) && (frame->sp >= sp || label->kind == TW_LABEL_REGION))
            break;
    }
    return frame->path;
}

static struct tw_sample_row *find_row(struct tw_table *rows, struct tw_sample_row *wanted)
{
    wanted->row.key[0] = wanted->address;
    wanted->row.key[1] = (uint64_t)wanted->path << 32 | wanted->module << 8 |
                         (uint32_t)wanted->source << 1 | wanted->in_runtime;
    struct tw_sample_row *row = tw_table_find(rows, wanted->row.key[0], wanted->row.key[1]);
    if (!row && (rows->count < TW_MAX_SAMPLE_SITES || !wanted->address))
        row = tw_table_add(rows, &wanted->row);
    return row;
}

static void record(struct tw_thread *thread, struct tw_sample_row *wanted,
                   const struct tw_sample *sample)
{
    struct tw_sampling *sampling = &thread->sampling;
    wanted->module = tw_module_id(tw_module_of(wanted->address));
    struct tw_sample_row *row = find_row(&sampling->rows, wanted);
    if (!row) {
        tw_file_count_loss(TW_LOST_SAMPLE_SITES, 1);
        wanted->address = wanted->module = 0;
        row = find_row(&sampling->rows, wanted);
    }
    if (!row)
        return;
    row->weight += sample->weight;
    row->runnable_ns += sample->runnable_ns;
    row->count++;
    uint32_t payload[] = {row->row.id, (uint32_t)sample->weight, (uint32_t)(sample->weight >> 32)};
    if (sampling->events.state == TW_EVENTS_ON)
        tw_events_put(&sampling->events, TW_EVENT_SAMPLE, tw_ticks(), payload, 3);
}

void tw_sample_record(struct tw_thread *thread, size_t event, const struct tw_sample *sample,
                      const void *context)
{
    struct tw_sample_row wanted = {
        .path = current_path(thread, tw_arch_context_sp(context))->stored.row.id,
        .source = (uint16_t)event,
        .in_runtime = thread->busy != 0,
        .address = tw_arch_context_pc(context)};
    /* The program may have instrumented replacements for the libc functions used here. */
    uintptr_t busy = thread->busy;
    thread->busy = TW_CALLER_SP();
    TW_BARRIER();
    record(thread, &wanted, sample);
    TW_BARRIER();
    thread->busy = busy;
}
