#include "sampler/perf_event.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/mman.h>

#include "arch/registers.h"
#include "core/process.h"

enum {
    MOST_EVENTS = 512, /* each locks two pages, which count against the program's own limit */
    UNPREPARED = -1,
    CLOSE_RANGE = 436, /* on every processor; older headers lack these two */
    UNSHARE_FIRST = 2,
};

/* clone() under a name that sanitizers and wrappers leave alone. */
int __clone(int (*routine)(void *), void *stack, int flags, void *argument, ...);

static int open_events, preparation = UNPREPARED;

static size_t mapping_size(void)
{
    return 2 * tw_page_size();
}

void tw_perf_close(struct tw_perf_event *event)
{
    void *mapping = TW_SWAP(event->mapping, NULL);
    if (mapping) {
        tw_unmap(mapping, mapping_size());
        TW_ADD(open_events, -1);
    }
}

void tw_perf_end(struct tw_perf_event *event)
{
    TW_STORE_FENCED(event->ended, true);
    tw_perf_close(event);
}

static void put_back(struct tw_perf_event *event, void *mapping)
{
    TW_STORE_FENCED(event->mapping, mapping);
    if (__atomic_load_n(&event->ended, __ATOMIC_SEQ_CST))
        tw_perf_close(event);
}

/* Returns the mapping, or minus errno. Being read-only, it is overwritten when full. */
static long open_mapped(const struct tw_event_request *request)
{
    struct perf_event_attr attributes;
    struct f_owner_ex owner = {F_OWNER_TID, (pid_t)TW_SYS(gettid)};
    tw_event_attributes(&attributes, request->type, request->period, request->is_rate);
    long fd = TW_SYS(perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return fd;
    long mapping = TW_SYS(mmap, NULL, mapping_size(), PROT_READ, MAP_SHARED, fd, 0);
    if (mapping >= 0 &&
        (TW_SYS(fcntl, fd, F_SETOWN_EX, &owner) || TW_SYS(fcntl, fd, F_SETSIG, TW_SAMPLE_SIGNAL) ||
         TW_SYS(fcntl, fd, F_SETFL, O_ASYNC) || TW_SYS(ioctl, fd, PERF_EVENT_IOC_ENABLE, 0))) {
        tw_unmap((void *)mapping, mapping_size());
        mapping = -EINVAL;
    }
    tw_close((int)fd);
    return mapping == -EPERM ? -ENOMEM : mapping;
}

int tw_perf_open(struct tw_perf_event *event, const struct tw_event_request *request)
{
    if (TW_LOAD(event->ended) || TW_LOAD(event->mapping))
        return 0;
    if (!tw_descriptor_turn_begin())
        return EMFILE;
    long mapping = TW_ADD(open_events, 1) < MOST_EVENTS ? open_mapped(request) : -ENOMEM;
    tw_descriptor_turn_end();
    if (mapping < 0) {
        TW_ADD(open_events, -1);
        return (int)-mapping;
    }
    event->read_to = 0;
    put_back(event, (void *)mapping);
    return 0;
}

static void warn_of_throttling(void)
{
    static bool said;
    tw_warn_once(
        &said,
        "The kernel held a perf event back for sampling too often, so its samples miss part of the "
        "run. Ask for fewer in TRACE_EVENTS, or raise kernel.perf_event_max_sample_rate.");
}

/* The kernel lets hardware events take turns when it has too few counters. It may update these two
 * times between the readings, which in this order can only hide a shortfall. */
static void check_turns(const struct perf_event_mmap_page *mapping)
{
    static bool said;
    uint64_t enabled = TW_LOAD(mapping->time_enabled), running = TW_LOAD(mapping->time_running);
    if (running < enabled - enabled / 50)
        tw_warn_once(&said, "A hardware event had a counter for only part of the time, so its "
                            "totals are too low. Name fewer in TRACE_EVENTS and TRACE_COUNTERS, or "
                            "on a processor with two kinds of core, run on one kind.");
}

/* Records are whole words, so none straddles the end in the middle of one. */
static uint64_t sum_periods(const char *ring, uint64_t from, uint64_t to,
                            const struct tw_event_request *request)
{
    size_t size = tw_page_size(), word = sizeof(uint64_t);
    uint64_t sum = 0;
    if (to - from > size) /* the signal was blocked, and the oldest are gone */
        return request->is_rate ? 0 : (to - from) / word * request->period;
    while (from < to) {
        const struct perf_event_header *header = (const void *)(ring + from % size);
        if (header->type == PERF_RECORD_SAMPLE)
            sum += request->is_rate ? *(const uint64_t *)(ring + (from + word) % size)
                                    : request->period;
        if (header->type == PERF_RECORD_THROTTLE)
            warn_of_throttling();
        from += header->size ? tw_round_up(header->size, word) : word;
    }
    return sum;
}

uint64_t tw_perf_take(struct tw_perf_event *event, const struct tw_event_request *request)
{
    struct perf_event_mmap_page *mapping = TW_SWAP(event->mapping, NULL);
    if (!mapping)
        return 0;
    uint64_t head = TW_LOAD(mapping->data_head);
    uint64_t sum = sum_periods((char *)mapping + tw_page_size(), event->read_to, head, request);
    event->read_to = head;
    if (request->type->type == PERF_TYPE_HARDWARE)
        check_turns(mapping);
    put_back(event, mapping);
    return sum;
}

/* ---- Preparing ---- */

static int open_and_keep(long (*call)(long number, const long arguments[6]),
                         struct perf_event_attr *attributes)
{
    long fd = call(SYS_perf_event_open,
                   (const long[6]){(long)attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC});
    if (fd < 0)
        return (int)-fd;
    call(SYS_mmap, (const long[6]){0, (long)tw_page_size(), PROT_READ, MAP_SHARED, fd});
    call(SYS_close, (const long[6]){fd});
    return 0;
}

/* libc does not know this thread. It leaves the program's descriptors first, since the kernel would
 * hold the lowest free one all the while. */
static int prepare_aside(void *attributes)
{
    long result = tw_arch_bare_syscall(CLOSE_RANGE, (const long[6]){0, ~0U, UNSHARE_FIRST});
    if (result != 0)
        result = tw_arch_bare_syscall(SYS_unshare, (const long[6]){CLONE_FILES});
    TW_STORE(preparation, result ? (int)-result : open_and_keep(tw_arch_bare_syscall, attributes));
    return 0;
}

int tw_perf_prepare(const struct tw_event_type *type, bool at_once)
{
    static struct perf_event_attr attributes;
    static _Alignas(16) char stack[4096];
    int state = UNPREPARED;
    if (!TW_CAS(preparation, state, EINPROGRESS))
        return state;
    tw_event_attributes(&attributes, type, type->period, false);
    uint64_t signals = tw_signals_block();
    if (at_once || !tw_arch_has_bare_syscall)
        TW_STORE(preparation, open_and_keep(tw_syscall, &attributes));
    else if (__clone(prepare_aside, stack + sizeof stack,
                     CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
                         CLONE_SYSVSEM,
                     &attributes) < 0)
        TW_STORE(preparation, EAGAIN);
    tw_signals_restore(signals);
    return TW_LOAD(preparation);
}

void tw_perf_forget(void)
{
    open_events = 0;
    if (preparation == 0 || preparation == EINPROGRESS)
        preparation = UNPREPARED;
}
