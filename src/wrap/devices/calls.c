#include "wrap/devices/calls.h"

#include <string.h>

#include "core/unwind.h"
#include "output/file.h"
#include "wrap/calls.h"
#include "wrap/devices/commands.h"
#include "wrap/devices/full_queues.h"
#include "wrap/devices/order.h"
#include "wrap/devices/queues.h"
#include "wrap/devices/waits.h"

enum {
    MOST_REFUSALS_TOLD = 4
};

/* ---- The host's calls ---- */

static bool is_in_library(uintptr_t address, const char *const *prefixes)
{
    const struct tw_module *module = tw_module_known(address);
    const char *name = module ? basename(module->record->path) : "";
    while (*prefixes && strncmp(name, *prefixes, strlen(*prefixes)) != 0)
        prefixes++;
    return *prefixes;
}

/* Where the stack cannot be walked, the site stays in the driver. */
static void move_site_out(struct tw_thread *thread, struct tw_device_call *call)
{
    const struct tw_caller *callers;
    int count = tw_walk_callers && call->site.sp < thread->top->sp
                    ? tw_walk_callers(thread, tw_site_frame(&call->site).sp, &callers)
                    : -1;
    for (int i = 0; i < count; i++)
        if (!is_in_library(callers[i].address, call->driver_libraries)) {
            call->site.return_address = callers[i].address;
            call->site.sp = (uintptr_t)(callers[i].slot + 1);
            return;
        }
}

/* What MPI asks of a device gets no frame, so that the time stays MPI's. */
static bool open_frame(struct tw_thread *thread, const struct tw_site *site)
{
    if (tw_frame_label(thread->top)->kind == TW_LABEL_MPI) {
        tw_unwind_to(thread, site->sp, false);
        if (tw_frame_label(thread->top)->kind == TW_LABEL_MPI)
            return false;
    }
    struct tw_frame frame = tw_site_frame(site);
    if (thread->fast_path && tw_stack_try_enter(thread, tw_site_key(site), frame))
        return true;
    frame.path = tw_site_path(thread, site);
    return tw_stack_enter(thread, frame);
}

static struct tw_launcher launcher_of(const struct tw_thread *thread,
                                      const struct tw_device_call *call)
{
    if (!thread)
        return (struct tw_launcher){.ticks = tw_ticks()};
    return (struct tw_launcher){thread->number, thread->top->path->stored.row.id,
                                call->framed ? thread->record->last : tw_ticks()};
}

/* On the timeline, the commands behind a gate are launched anew by the call that opens it.
 * `thread` is NULL if that call has no frame. */
static void open_gate(struct tw_thread *thread, const struct tw_device_call *call)
{
    struct tw_live_command *gate = tw_find_command(call->events[0]);
    if (!gate || gate->queue)
        return;
    for (struct tw_dependency *link = gate->successors; link; link = link->next_of_earlier)
        if (thread && link->later->label)
            tw_stack_word_event(thread, TW_EVENT_LAUNCH, link->later->number);
    tw_command_report(gate, &(struct tw_command_report){0}, tw_ticks());
}

static void act(struct tw_thread *thread, struct tw_device_call *call)
{
    struct tw_live_queue *queue = tw_find_queue(call->queue);
    if (call->actions & (TW_LAUNCHES | TW_MARKS | TW_MAKES_GATE))
        call->command = tw_command_new(call, queue, launcher_of(thread, call));
    bool is_framed = thread && call->framed;
    if (is_framed && call->command && call->command->label)
        tw_stack_word_event(thread, TW_EVENT_LAUNCH, call->command->number);
    if (is_framed && call->actions & TW_WAITS)
        call->wait = tw_device_wait_begin(thread, call, queue);
    else if (is_framed && queue && call->site.call == call->when_waiting)
        call->room_wait = tw_room_wait_begin(thread, queue);
    if (call->actions & TW_OPENS_GATE)
        open_gate(is_framed ? thread : NULL, call);
}

static bool is_about_to_wait(const struct tw_device_call *call)
{
    if (call->actions & TW_LAUNCHES) {
        const struct tw_live_queue *queue = tw_find_queue(call->queue);
        return queue && tw_queue_is_full(queue);
    }
    const struct tw_live_device *device = tw_find_device(call->device);
    const struct tw_live_command *latest = device ? device->commands.last : NULL;
    return latest && !latest->ended_by && !latest->was_awaited;
}

static void choose_label(struct tw_device_call *call)
{
    if (!tw_devices_lock())
        return;
    if (is_about_to_wait(call))
        call->site.call = call->when_waiting;
    else
        call->actions &= ~(uint32_t)TW_WAITS;
    tw_devices_unlock();
}

void tw_device_call_begin(struct tw_device_call *call)
{
    if (!tw_is_recording())
        return;
    if (call->when_waiting)
        choose_label(call);
    struct tw_thread *thread = tw_site_acquire(&call->site);
    if (thread) {
        if (call->driver_libraries)
            move_site_out(thread, call);
        call->framed = open_frame(thread, &call->site);
        call->was_in_driver = thread->is_in_driver;
        thread->is_in_driver = true;
    }
    if (call->actions && tw_devices_lock()) {
        act(thread, call);
        tw_devices_unlock();
    }
    if (thread)
        tw_thread_release(thread);
}

static void tell_of_refusal(const struct tw_device_call *call, const char *error)
{
    struct tw_label *label = call->command->label;
    if (!label || TW_SWAP(label->warned, true) || tw_devices->refusals_told++ >= MOST_REFUSALS_TOLD)
        return;
    tw_warn("The driver refused %s %.100s: %s returned %s.",
            label->kind == TW_LABEL_KERNEL ? "the kernel" : "a", label->name, call->site.call->name,
            error);
}

void tw_device_launched(struct tw_device_call *call, const char *error)
{
    uint64_t now = tw_ticks();
    struct tw_live_command *command = call->command;
    if (!tw_devices_lock())
        return;
    if (error) {
        tell_of_refusal(call, error);
        tw_command_refuse(command, now);
    } else {
        if (!command->is_reported || !command->label) {
            tw_command_set_key(command, call->key);
            command->bytes = call->bytes;
        }
        tw_command_accept(command, now);
    }
    tw_commands_give_up_overdue(now);
    tw_devices_unlock();
}

void tw_device_call_end(struct tw_device_call *call, bool succeeded)
{
    struct tw_thread *thread = tw_site_acquire(&call->site);
    bool has_waited = call->wait || call->room_wait;
    if (has_waited && tw_devices_lock()) {
        if (call->wait)
            tw_device_wait_end(call->wait, tw_ticks(),
                               succeeded && !(call->actions & TW_MAY_LEAVE_EARLY));
        else
            tw_room_wait_end(call->room_wait, tw_ticks());
        tw_devices_unlock();
    }
    if (!thread)
        return;
    struct tw_frame *frame = call->framed ? tw_site_open_frame(thread, &call->site) : NULL;
    if (frame && has_waited)
        tw_stack_woken(thread, tw_device_wait_token(thread->number));
    tw_site_close(thread, frame);
    thread->is_in_driver = call->was_in_driver;
    tw_thread_release(thread);
}

/* ---- What the driver says ---- */

static struct tw_live_command *unannounced_command(const struct tw_command_report *report,
                                                   uint64_t now)
{
    const struct tw_device_call call = {
        .actions = TW_LAUNCHES, .kind = report->kind, .kernel = report->kernel};
    struct tw_live_queue *queue = tw_find_queue(report->queue);
    if (tw_is_paused(TW_LOAD(tw_header->pauses)))
        return NULL;
    if (queue && !queue->lanes)
        tw_lanes_begin(queue, tw_header->start.ticks);
    struct tw_live_command *command = tw_command_new(&call, queue, (struct tw_launcher){0});
    if (command)
        tw_command_accept(command, now);
    return command;
}

bool tw_device_has_command(const void *key)
{
    if (!tw_devices_lock())
        return false;
    const struct tw_live_command *command = tw_find_command(key);
    bool is_expected = command && !command->is_reported;
    tw_devices_unlock();
    return is_expected;
}

void tw_device_report(const struct tw_command_report *report)
{
    uint64_t now = tw_ticks();
    if (!tw_devices_lock())
        return;
    struct tw_live_command *command = tw_find_command(report->key);
    if (!command || command->is_reported)
        command = report->queue ? unannounced_command(report, now) : NULL;
    if (command)
        tw_command_report(command, report, now);
    tw_commands_give_up_overdue(now);
    tw_devices_unlock();
}

void tw_device_read_clock(const void *device, uint64_t (*read)(void))
{
    uint64_t before = tw_ticks(), ns = read(), after = tw_ticks();
    if (!ns || !tw_devices_lock())
        return;
    struct tw_live_device *found = tw_find_device(device);
    if (found)
        tw_device_clock_bound(&found->clock, ns, before, after);
    tw_devices_unlock();
}

void tw_device_set_flush(void (*flush)(void))
{
    if (!tw_devices_lock())
        return;
    tw_devices->flush = flush;
    tw_devices_unlock();
}

void tw_device_warn(const char *message, uint64_t lost_commands)
{
    if (tw_process.pid != TW_SYS(getpid))
        return;
    tw_file_count_loss(TW_LOST_COMMANDS, lost_commands);
    if (message)
        tw_warn("%s", message);
}

/* ---- The life cycle ---- */

/* A driver may wake a waiting thread first and report afterwards. A thread that only polls leaves
 * no sign of what it knows to have ended, so any command gets a moment. */
static bool expects_reports(uint64_t since)
{
    enum {
        MOMENT_NS = 50 * 1000 * 1000
    };
    const struct tw_live_command *overdue = tw_devices->overdue.last;
    uint64_t now = tw_ticks();
    if (overdue && now < overdue->due && !(overdue->queue->flags & TW_QUEUE_REPORTS_LATE))
        return true;
    return tw_devices->commands.first && now < since + tw_ticks_in_ns(MOMENT_NS);
}

/* Returns with the lock, unless that fails. */
static bool collect_reports(void)
{
    void (*flush)(void) = tw_devices ? TW_LOAD(tw_devices->flush) : NULL;
    if (flush)
        flush();
    for (uint64_t since = tw_ticks(); tw_devices && tw_devices_lock();) {
        if (!expects_reports(since))
            return true;
        tw_devices_unlock();
        TW_SYS(nanosleep, &(struct timespec){.tv_nsec = 100000});
    }
    return false;
}

static void process_end(void)
{
    if (!collect_reports())
        return;
    tw_commands_give_up_all();
    tw_devices->is_closed = true;
    tw_devices_unlock();
}

static void executing(bool beginning)
{
    if (beginning && collect_reports())
        tw_devices_unlock();
}

static void process_begin(struct tw_thread *thread, bool forked)
{
    (void)thread;
    if (forked && tw_devices && tw_devices->device_count) /* not every kernel has wiped it */
        memset(tw_devices, 0, sizeof *tw_devices);
}

const struct tw_part tw_devices_part = {
    .process_begin = process_begin, .process_end = process_end, .executing = executing};
