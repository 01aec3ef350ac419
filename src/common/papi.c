#include "common/papi.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>

/* As in papi.h. */
enum {
    PRESET_MASK = INT_MIN,
    ENUM_EVENTS = 0,
    ENUM_FIRST = 1,
    PRESET_ENUM_AVAIL = 2,
};

/* Versions to try, each as ten times the major plus the minor. */
enum {
    NEWEST = 85,
    OLDEST = 53
};

struct tw_papi tw_papi;

static void *open_library(__typeof__(dlopen) *open)
{
    int flags = RTLD_NOW | RTLD_GLOBAL; /* libraries with events of their own look for it */
    void *library = open("libpapi.so", flags);
    for (int version = NEWEST; !library && version >= OLDEST; version--) {
        char name[32];
        snprintf(name, sizeof name, "libpapi.so.%d.%d", version / 10, version % 10);
        library = open(name, flags);
    }
    return library ? library : open("libpapi.so.5", flags); /* as older ones are named */
}

/* The library accepts only the version of its own header. */
static bool initialise(void)
{
    for (int version = NEWEST; version >= OLDEST; version--) {
        tw_papi.major = version / 10;
        tw_papi.minor = version % 10;
        int number = tw_papi.major << 24 | tw_papi.minor << 16;
        if (tw_papi.library_init(number) == number)
            return tw_papi.thread_init(pthread_self) == 0;
    }
    return false;
}

static const char *load(void)
{
    /* A thread can run only one set of a component's events. */
    if (dlsym(RTLD_DEFAULT, "PAPI_library_init"))
        return "the program uses PAPI itself";
    /* Naming dlopen() would make every static link print a warning. */
    __typeof__(dlopen) *open = dlsym(RTLD_DEFAULT, "dlopen");
    if (!open)
        return "libpapi.so cannot be loaded by a statically linked executable, as this one is";
    void *library = open_library(open);
    if (!library)
        return "libpapi.so cannot be loaded; install libpapi-dev or set LD_LIBRARY_PATH";
    bool complete = true;
#define LOOK_UP(result, name, parameters)                                                          \
    tw_papi.name = dlsym(library, "PAPI_" #name);                                                  \
    complete &= tw_papi.name != NULL;
    TW_PAPI_CALLS(LOOK_UP)
#undef LOOK_UP
    return complete && initialise() ? NULL : "the PAPI library would not start";
}

const char *tw_papi_load(void)
{
    static bool tried;
    static const char *problem;
    if (!tried) {
        problem = load();
        dlerror(); /* the program should not find these errors there */
    }
    tried = true;
    return problem;
}

/* PAPI calls a preset available if the CPU's model has it, even where nothing can count it. */
static bool can_count(int code)
{
    int set = TW_PAPI_NO_SET;
    if (tw_papi.create_eventset(&set) != 0)
        return false;
    bool added = tw_papi.add_event(set, code) == 0;
    tw_papi.cleanup_eventset(set);
    tw_papi.destroy_eventset(&set);
    return added;
}

int tw_papi_next_preset(int *code, int only_available, char *name)
{
    for (;;) {
        bool first = *code == 0;
        *code |= PRESET_MASK;
        int modifier = only_available ? PRESET_ENUM_AVAIL : ENUM_EVENTS;
        if (tw_papi.enum_event(code, first ? ENUM_FIRST : modifier) != 0)
            return 0;
        if (tw_papi.event_code_to_name(*code, name) == 0 && (!only_available || can_count(*code)))
            return 1;
    }
}
