/* The functions that the kernel maps into every process. */
#ifndef TW_CORE_VDSO_H
#define TW_CORE_VDSO_H

/* The address of one, or NULL. Unlike dlsym(), this allocates nothing and works in static links. */
void *tw_vdso_function(const char *name);

#endif
