/* tcc-wrap's own options. */
#ifndef TW_TCC_WRAP_OPTIONS_H
#define TW_TCC_WRAP_OPTIONS_H

#include <stdbool.h>

enum tw_hooks {
    TW_HOOKS_FUNCTIONS,
    TW_HOOKS_CALLS,
    TW_HOOKS_FENTRY,
    TW_HOOKS_NONE
};

enum tw_family {
    TW_FAMILY_control = 1 << 0,
    TW_FAMILY_locks = 1 << 1,
    TW_FAMILY_mpi = 1 << 2,
    TW_FAMILY_openmp = 1 << 3,
    TW_FAMILY_io = 1 << 4,
    TW_FAMILY_heap = 1 << 5,
    TW_FAMILY_opencl = 1 << 6,
    TW_FAMILY_cuda = 1 << 7,
    TW_FAMILY_cxx = 1 << 15, /* not chosen: it comes with `locks` where libstdc++ is linked */
};

enum tw_print {
    TW_PRINT_NOTHING = -1,
    TW_PRINT_CFLAGS,
    TW_PRINT_LDFLAGS,
    TW_PRINT_LDLIBS
};

struct tw_options {
    enum tw_hooks hooks;
    unsigned families;
    bool names_families; /* they are not the default ones */
    bool headers;
    bool show;
    enum tw_print print;
    const char *filter, *build_mpi; /* paths, or NULL */
};

/* Reads TRACE_WRAP_FLAGS and then the options at the start of `arguments`, and returns the rest.
 * Exits on a bad one. */
char **tw_options_read(struct tw_options *options, char **arguments);

void tw_options_print_help(void);

#endif
