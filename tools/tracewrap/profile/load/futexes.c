/* Names a wait on a futex after the C++ class whose header made it, and places it at the program's
 * call of that class. */
#include <string.h>

#include "base/strings.h"
#include "profile/load/loader.h"

static const struct waitable {
    const char *clue; /* in the name of a function at the call site */
    const char *name;
    bool is_barrier;
} waitables[] = {{"barrier", "std::barrier", true},
                 {"latch", "std::latch", false},
                 {"semaphore", "std::counting_semaphore", false},
                 {"atomic", "std::atomic", false}};

enum {
    WAITABLES = sizeof waitables / sizeof *waitables,
    MOST_CALLERS = 64 /* a damaged file may have a chain without end */
};

/* For code without line numbers. A template's name starts with its result type. */
static bool is_standard_name(const char *name)
{
    const char *space = strchr(name, ' ');
    return strncmp(name, "std::", 5) == 0 || (space && strncmp(space + 1, "std::__", 7) == 0);
}

/* Moves the label out to the first call that the program's own code made. Returns the class whose
 * functions lay between, or NULL. All come down to an atomic wait, so that is the last resort. */
static const struct waitable *leave_headers(struct tw_loader *loader, struct tw_stored_label *label)
{
    size_t found = WAITABLES;
    const struct tw_stored_label *link = label;
    for (int steps = 0; link && steps < MOST_CALLERS; steps++) {
        struct tw_place place = tw_loader_call_site(loader, link);
        bool is_own = false;
        TW_EACH (frame, place.frames) {
            const char *name = loader->model->functions[frame->function].name;
            bool is_standard = frame->file ? frame->in_system_header : is_standard_name(name);
            is_own |= !is_standard;
            for (size_t i = 0; is_standard && i < found; i++)
                found = strstr(name, waitables[i].clue) ? i : found;
        }
        label->module = link->module;
        label->address = link->address;
        link = is_own ? NULL : tw_loader_label(loader, link->context);
    }
    return found < WAITABLES ? &waitables[found] : NULL;
}

static void rename_label(struct tw_stored_label *label, const struct waitable *waitable)
{
    bool is_call = label->kind == TW_LABEL_WAITING;
    char *name = tw_format("%s%s", waitable->name,
                           !is_call                       ? ""
                           : strstr(label->name, "timed") ? "::wait_for"
                                                          : "::wait");
    free(label->name);
    label->name = name;
    if (is_call && waitable->is_barrier)
        label->kind = TW_LABEL_BARRIER;
}

/* The runtime took each for a wait for work. */
static void count_barriers_as_contention(struct tw_stored_process *stored)
{
    for (ptrdiff_t i = 0; i < hmlen(stored->threads); i++)
        TW_EACH (blame, stored->threads[i].blame) {
            const struct tw_stored_label *lock = hmgetp_null(stored->labels, blame->lock);
            if (lock && strcmp(lock->name, waitables[0].name) == 0)
                blame->idle = false;
        }
}

void tw_name_futexes(struct tw_loader *loader)
{
    struct tw_stored_process *stored = loader->stored;
    for (ptrdiff_t i = 0; i < hmlen(stored->labels); i++) {
        struct tw_stored_label *label = &stored->labels[i];
        bool is_futex = (label->kind == TW_LABEL_WAITING || label->kind == TW_LABEL_LOCK_SITE ||
                         label->kind == TW_LABEL_SIGNALLING) &&
                        strncmp(label->name, TW_FUTEX_KIND, strlen(TW_FUTEX_KIND)) == 0;
        const struct waitable *waitable = is_futex ? leave_headers(loader, label) : NULL;
        if (waitable && label->kind != TW_LABEL_SIGNALLING)
            rename_label(label, waitable);
    }
    count_barriers_as_contention(stored);
}
