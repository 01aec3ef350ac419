/* Every function that the runtime wraps, from the families' tables. */
#ifndef TW_TCC_WRAP_WRAPPERS_H
#define TW_TCC_WRAP_WRAPPERS_H

#include "tcc-wrap/options.h"

struct tw_wrapper {
    enum tw_family family;
    const char *name;
};

/* Ends with a NULL name. */
extern const struct tw_wrapper tw_wrappers[];

#endif
