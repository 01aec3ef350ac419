/* What is known of a function from its symbol alone. */
#ifndef TW_SYMBOLS_LOOPS_CALLEES_H
#define TW_SYMBOLS_LOOPS_CALLEES_H

#include "symbols/loops/instructions.h"

bool tw_never_returns(const char *name);

/* A hook, or a call of trace.h. */
bool tw_is_hook_name(const char *name);

/* If it is one of libm's functions or a vector form of one, gives the call its traits. */
bool tw_read_math_call(const char *name, struct tw_instruction *call);

#endif
