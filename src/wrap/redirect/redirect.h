/* Puts wrappers in front of a library that a process may lack, or have several copies of.
 *
 * A wrapper that is exported under the real name cannot serve there. It would be found in a process
 * without the library, and could not know which copy each caller is meant to reach. So the wrappers
 * have no names. As a library is loaded, its own symbols are changed to hold their addresses, and
 * so are the words in which the loader has already bound those symbols. The loader thus still
 * decides who reaches what, by its own rules of scope and version, and each wrapper has one real
 * function. A library that is left alone merely goes unrecorded.
 *
 * All this runs under the loader's lock, perhaps before the runtime has started. */
#ifndef TW_WRAP_REDIRECT_REDIRECT_H
#define TW_WRAP_REDIRECT_REDIRECT_H

#include "wrap/redirect/dynamic.h"

struct tw_redirection {
    const char *name;
    void *wrapper; /* NULL for a function that is only to be found */
    void **real;   /* holds NULL while no loaded library's function is behind the wrapper */
};

struct tw_redirections {
    const struct tw_redirection *rows; /* sorted by name */
    size_t count;
};

/* The row of that name, or NULL. */
const struct tw_redirection *tw_find_redirection(const struct tw_redirections *table,
                                                 const char *name);

/* Redirects each function of the library whose wrapper is free, and whose name starts so. */
void tw_redirect(struct tw_dynamic *library, const struct tw_redirections *table,
                 const char *prefix);

/* Leaves the warning "Calls into LIBRARY are not recorded: REASON." */
void tw_leave_unredirected(const struct tw_dynamic *library, const char *reason);

/* The families. Each that is linked is shown every library once, and calls one of the last two if
 * the library is of its kind. */
void tw_redirect_openmp(struct tw_dynamic *library);
void tw_redirect_mpi(struct tw_dynamic *library);
void tw_redirect_opencl(struct tw_dynamic *library);

#endif
