/* The state of the process's recording, and the parts that take part in its life cycle. */
#ifndef TW_CORE_PROCESS_H
#define TW_CORE_PROCESS_H

#include "common/settings.h"
#include "output/sys.h"

enum tw_state {
    TW_UNSTARTED,
    TW_STARTING,
    TW_RECORDING,
    TW_FINISHED, /* or off from the start */
};

struct tw_process_state {
    enum tw_state state;
    int pid;
    struct tw_settings settings;
};
extern struct tw_process_state tw_process;

static inline bool tw_is_recording(void)
{
    return TW_LOAD(tw_process.state) == TW_RECORDING;
}

/* Also false in a child of vfork() or clone(), which has this memory but is not this process. */
static inline bool tw_is_recording_here(void)
{
    return tw_is_recording() && TW_SYS(getpid) == tw_process.pid;
}

struct tw_attachment;
struct tw_module;
struct tw_thread;

/* A source of events, as the core sees it. Any member may be NULL. */
struct tw_part {
    /* With the first thread, before its thread_begin. Called again in a forked child. */
    void (*process_begin)(struct tw_thread *thread, bool forked);
    /* These two run on the thread itself. Threads that outlive the recording get no end. */
    void (*thread_begin)(struct tw_thread *thread);
    void (*thread_end)(struct tw_thread *thread);
    void (*process_end)(void);
    /* On the thread that is about to call exec, and again if that fails. */
    void (*executing)(bool beginning);
    /* From a module's constructor, also when nothing is recorded. `module` may be NULL. */
    void (*module_attached)(const struct tw_attachment *attachment, struct tw_module *module);
};

/* Ends with NULL. */
extern const struct tw_part *const tw_parts[];

#define TW_TELL_PARTS(event, ...)                                                                  \
    for (const struct tw_part *const *part_ = tw_parts; *part_; part_++)                           \
        if ((*part_)->event)                                                                       \
    (*part_)->event(__VA_ARGS__)

/* Leaves a sentence for the report. Lock-free, and allocates nothing. In a sample handler it is
 * only counted as dropped. */
void tw_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The same for a fixed sentence, unless *said. It needs little stack, so handlers may call it. */
void tw_warn_once(bool *said, const char *text);

/* Of a job's ranks and their children, one process speaks for all. */
bool tw_speaks(void);

/* Leaves a warning, which that process also prints. */
void tw_warn_aloud(const char *message);

/* Leaves the number of warnings past the limit, if any. For the end of the process. */
void tw_count_dropped_warnings(void);

#endif
