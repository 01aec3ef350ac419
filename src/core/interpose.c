#include "core/interpose.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/auxv.h>
#include <threads.h>

#include "core/entries.h"
#include "core/process.h"
#include "core/stack.h"
#include "core/thread_pool.h"

/* A static program has no next definition, but has libc's own under these names. Mentioning
 * thrd_create() brings in the first. The second comes with any dlopen(). */
extern __typeof__(pthread_create) __pthread_create_2_1 __attribute__((weak));
extern __typeof__(dlclose) __dlclose __attribute__((weak));
__attribute__((used)) static __typeof__(thrd_create) *const bring_in_threads = thrd_create;

/* Defined only in the preload library, which cannot be unloaded. */
extern const bool tw_is_preloaded __attribute__((weak, visibility("hidden")));

static void *next_definition(void **cache, const char *name)
{
    if (!TW_LOAD(*cache))
        TW_STORE(*cache, dlsym(RTLD_NEXT, name));
    return *cache;
}

static __typeof__(pthread_create) *real_pthread_create(void)
{
    static void *cache;
    if (__pthread_create_2_1)
        return __pthread_create_2_1;
    return next_definition(&cache, "pthread_create");
}

static __typeof__(dlclose) *real_dlclose(void)
{
    static void *cache;
    if (__pthread_create_2_1)
        return __dlclose;
    return next_definition(&cache, "dlclose");
}

void tw_interpose_init(void)
{
    /* Looking these up later would clear the program's dlerror(). */
    real_pthread_create();
    real_dlclose();
    const struct tw_module *module = tw_module_of((uintptr_t)tw_interpose_init);
    if (&tw_is_preloaded || !module || (uintptr_t)module->image.dlpi_phdr == getauxval(AT_PHDR))
        return;
    /* Naming dlopen() would make every static link print a warning. */
    __typeof__(dlopen) *open_library = dlsym(RTLD_DEFAULT, "dlopen");
    if (open_library)
        open_library(module->record->path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

/* The state for a thread that this one is about to start, or NULL. On the timeline, its start
 * follows from this moment. */
static struct tw_thread *prepare_thread(uintptr_t routine, void *argument)
{
    struct tw_thread *child = tw_is_recording_here() ? tw_thread_claim(routine) : NULL;
    if (!child)
        return NULL;
    child->argument = argument;
    struct tw_thread *parent = tw_thread_acquire(TW_CALLER_SP());
    if (parent) {
        child->is_for_driver = parent->is_in_driver;
        tw_stack_release(parent, tw_start_token(child));
        tw_thread_release(parent);
    }
    return child;
}

static void begin_thread(struct tw_thread *prepared)
{
    if (tw_is_recording())
        tw_thread_adopt(prepared);
}

static void *run_thread(void *claimed)
{
    struct tw_thread *thread = claimed;
    void *(*routine)(void *) = thread->routine;
    void *argument = thread->argument;
    begin_thread(thread);
    return routine(argument);
}

__attribute__((weak)) TW_EXPORT int pthread_create(pthread_t *handle,
                                                   const pthread_attr_t *attributes,
                                                   void *(*routine)(void *), void *argument)
{
    tw_connect(); /* a library's constructor may start threads before this module's has run */
    struct tw_thread *thread = prepare_thread((uintptr_t)routine, argument);
    if (!thread)
        return real_pthread_create()(handle, attributes, routine, argument);
    thread->routine = routine;
    int result = real_pthread_create()(handle, attributes, run_thread, thread);
    if (result != 0)
        tw_thread_unclaim(thread);
    return result;
}

static int run_c11_thread(void *claimed)
{
    struct tw_thread *thread = claimed;
    thrd_start_t routine = thread->c11_routine;
    void *argument = thread->argument;
    begin_thread(thread);
    return routine(argument);
}

int tw_create_c11_thread(tw_c11_create_function *real, thrd_t *handle, thrd_start_t routine,
                         void *argument)
{
    struct tw_thread *thread = prepare_thread((uintptr_t)routine, argument);
    if (!thread)
        return real(handle, routine, argument);
    thread->c11_routine = routine;
    int result = real(handle, run_c11_thread, thread);
    if (result != thrd_success)
        tw_thread_unclaim(thread);
    return result;
}

__attribute__((weak)) TW_EXPORT int dlclose(void *handle)
{
    int result = real_dlclose() ? real_dlclose()(handle) : -1;
    tw_modules_sweep(tw_labels_unload);
    return result;
}
