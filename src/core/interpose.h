/* pthread_create and dlclose, taken over for the whole process. Wrapping would miss the calls that
 * libraries make: a thread may run no instrumented code at all, and any unloaded library's
 * addresses may be used again. */
#ifndef TW_CORE_INTERPOSE_H
#define TW_CORE_INTERPOSE_H

/* Keeps the module that holds the runtime from being unloaded. */
void tw_interpose_init(void);

#endif
