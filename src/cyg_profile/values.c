/* Marks, counters and threads' names. */
#include <string.h>

#include "arch/floats.h"
#include "core/entries.h"
#include "core/history.h"
#include "core/process.h"
#include "core/stack.h"
#include "core/thread_state.h"

TW_DECLARE_THREAD_STATE(tw_values_state);

static struct tw_table *rows_of(const struct tw_thread *thread)
{
    return tw_state_of(thread, &tw_values_state);
}

static void begin_state(struct tw_thread *thread)
{
    tw_table_init(rows_of(thread), TW_CHUNK_VALUES, sizeof(struct tw_value_row), thread->number);
    thread->value_rows = rows_of(thread);
}

static void end_state(struct tw_thread *thread)
{
    tw_table_destroy(rows_of(thread));
}

TW_THREAD_STATE(tw_values_state) = {
    .size = sizeof(struct tw_table), .begin = begin_state, .end = end_state};

static void record_value(struct tw_thread *thread, struct tw_label *label, double value)
{
    uint64_t now = tw_thread_now(thread);
    tw_history_follow(thread, now);
    TW_HOLD_FLOATS();
    struct tw_value_row *row = tw_table_find(rows_of(thread), (uintptr_t)label, 0);
    if (!row) {
        struct tw_value_row first = {
            .row.key = {(uintptr_t)label}, .label = tw_label_id(label), .min = value, .max = value};
        row = tw_table_add(rows_of(thread), &first.row);
    }
    if (!row)
        return;
    row->count++;
    row->last = value;
    row->last_ticks = now;
    row->sum += value;
    row->min = value < row->min ? value : row->min;
    row->max = value > row->max ? value : row->max;

    uint32_t payload[3] = {row->label};
    memcpy(&payload[1], &value, sizeof value);
    thread->record->last = row->last_ticks;
    tw_stack_event(thread, TW_EVENT_VALUE, row->last_ticks, payload, 3);
}

void tw_value(enum tw_label_kind kind, const char *name, double value)
{
    struct tw_thread *thread = tw_thread_acquire(TW_CALLER_SP());
    if (!thread)
        return;
    name = name ? name : "(null)";
    struct tw_label *label = thread->paused ? NULL : tw_label_named(kind, tw_name_key(name), name);
    if (label)
        record_value(thread, label, value);
    tw_thread_release(thread);
}

void tw_name_thread(const char *name)
{
    struct tw_thread *thread = tw_thread_acquire(TW_CALLER_SP());
    if (!thread)
        return;
    size_t most = sizeof thread->record->name - 1;
    strncpy(thread->record->name, name ? name : "", most);
    static bool warned;
    if (name && strlen(name) > most && !TW_SWAP(warned, true))
        tw_warn("The thread name \"%s...\" was cut to %zu bytes.", thread->record->name, most);
    tw_thread_release(thread);
}
