/* The wrappers for one shared OpenMP runtime. A process may have several, as Python's packages
 * bring their own, so the build makes copies of wrappers.c's object. */
#ifndef TW_WRAP_OPENMP_GOMP_WRAPPERS_H
#define TW_WRAP_OPENMP_GOMP_WRAPPERS_H

#include "wrap/redirect/redirect.h"

struct tw_gomp_wrappers {
    struct tw_redirections table;
    bool serve_libomp; /* which has libgomp's functions too */
};

#endif
