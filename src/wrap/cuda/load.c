/* The part of the `cuda` family that is linked into a rebuilt program. The rest has to be a shared
 * library, since NVIDIA's driver loads tools by their paths. A program runs without it. */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>

#include "core/entries.h"
#include "core/process.h"

/* By which tcc-wrap brings this file into a link, and the path that it defines. */
const char __tracewrap_cuda;
extern const char __tracewrap_cuda_library[] __attribute__((visibility("hidden")));

__attribute__((constructor(102))) static void load_library(void)
{
    int saved_errno = errno;
    tw_connect();
    if (tw_is_recording() && !dlopen(__tracewrap_cuda_library, RTLD_NOW)) {
        char message[400];
        snprintf(message, sizeof message,
                 "CUDA is not recorded: %.250s. If tracewrap has moved, link the program again.",
                 dlerror());
        tw_warn_aloud(message);
    }
    errno = saved_errno;
}
