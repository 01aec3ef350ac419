/* For the statically linked tool. A library that it loaded would bring in the system's libc beside
 * its own, which works only if they are the same version. */
#include <stddef.h>

void *refuse_to_load(const char *path, int flags) __asm__("__wrap_dlopen");

void *refuse_to_load(const char *path, int flags)
{
    (void)path, (void)flags;
    return NULL;
}
