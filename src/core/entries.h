/* How hooks, wrappers and trace.h reach the process's one runtime.
 *
 * Those are linked into every instrumented module. The runtime is in the program, and may be in
 * shared libraries too, if they were linked with the full archive. An ELF note marks each copy, and
 * all modules use the first in load order. A note works whatever a link exports or hides. */
#ifndef TW_CORE_ENTRIES_H
#define TW_CORE_ENTRIES_H

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <threads.h>

#include "core/mpi_entries.h"
#include "output/format.h"

/* Libraries that earlier releases built use this table too, so it only grows, at its end. Any other
 * change needs a new version. A module that finds another version, or a shorter table than its own,
 * is left unrecorded. */
#define TW_ENTRIES_VERSION 1

#ifdef TW_STUBS
#define TW_EXPORT
#else
#define TW_EXPORT __attribute__((visibility("default")))
#endif

/* A wrapped function. Each wrapper has one, in the section tw_calls. */
struct tw_call {
    const char *name;
    enum tw_label_kind kind;
    const char *lock_kind; /* of the locks that it takes, if any */
};

/* One call of a wrapper. */
struct tw_site {
    const struct tw_call *call;
    uintptr_t return_address;
    uintptr_t sp; /* the caller's */
};

struct tw_lock_ref {
    const void *address;
    uint64_t *tag; /* a word in the lock that the runtime may use, or NULL */
};

/* What passes from the beginning of a wait to its end. */
struct tw_open_wait {
    struct tw_lock_row *row; /* NULL: the wait is not recorded, and needs no end */
    const void *object;
    uint32_t round;
    bool is_pending;
};

#include "core/device_entries.h"
#include "core/io_heap_entries.h"

enum {
    TW_HOOK_COUNT = 4
};

/* What a module says of itself. */
struct tw_attachment {
    uintptr_t hooks[TW_HOOK_COUNT];
    void (**fentry_targets)(void);
    const struct tw_call *calls, *calls_end;
};

typedef int tw_action_function(int number, const struct sigaction *action, struct sigaction *old);
typedef __typeof__(thrd_create) tw_c11_create_function;
typedef void tw_notification(union sigval value);
typedef int tw_mask_function(int how, const sigset_t *set, sigset_t *old);

#define TW_ENTRY(result, name, parameters) result tw_##name parameters;
#include "core/entries.def"
#undef TW_ENTRY

struct tw_entries {
    uint32_t version;
    uint32_t size; /* 0 in release 0.1.0 */
#define TW_ENTRY(result, name, parameters) __typeof__(tw_##name) *(name);
#include "core/entries.def"
#undef TW_ENTRY
};

/* The runtime in use, or NULL if there is none, or none yet. */
extern const struct tw_entries *tw_runtime __attribute__((visibility("hidden")));

/* The runtime in this module, or NULL among the stubs. */
extern const struct tw_entries *const tw_own_runtime;

/* Defined in attachment.c. */
extern const struct tw_attachment tw_this_module;

/* Sets tw_runtime, starting it if need be. Runs as a constructor; takes the loader's lock. */
void tw_connect(void);

#define TW_TELL(name, ...) (tw_runtime ? (void)tw_runtime->name(__VA_ARGS__) : (void)0)

#endif
