/* What the families that are off unless asked for have in common. Each is compiled as one unit. */
#ifndef TW_WRAP_OPTIONAL_H
#define TW_WRAP_OPTIONAL_H

#include "wrap/forward.h"

/* Defines `chosen`, which says whether these wrappers record. A process may have a family twice,
 * linked in and preloaded. */
#define TW_OPTIONAL_FAMILY(family)                                                                 \
    static bool chosen;                                                                            \
    __attribute__((constructor(102))) static void offer_wrappers(void)                             \
    {                                                                                              \
        tw_connect();                                                                              \
        TW_TELL(choose_wrappers, family, &chosen);                                                 \
    }

#endif
