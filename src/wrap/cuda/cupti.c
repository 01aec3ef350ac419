#include "wrap/cuda/cupti.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/entries.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

struct tw_cupti tw_cupti;

void tw_cuda_give_reason(const char *format, ...)
{
    char message[400];
    int length = snprintf(message, sizeof message, "CUDA's kernels and copies are not recorded: ");
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + length, sizeof message - (size_t)length, format, arguments);
    va_end(arguments);
    TW_TELL(device_warn, message, 0);
}

/* `directory` is empty, or ends in a slash. */
static void *open_in(const char *root, const char *directory, int flags)
{
    static const char *const versions[] = {"", ".13", ".12", ".11.8"};
    void *library = NULL;
    for (size_t i = 0; i < COUNT(versions) && !library; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s%slibcupti.so%s", root, directory, versions[i]);
        library = dlopen(path, RTLD_NOW | flags);
    }
    return library;
}

/* `root` may be NULL. */
static void *open_in_toolkit(const char *root)
{
    static const char *const directories[] = {"/lib64/", "/extras/CUPTI/lib64/", "/lib/"};
    void *library = NULL;
    for (size_t i = 0; i < COUNT(directories) && !library && root && *root; i++)
        library = open_in(root, directories[i], 0);
    return library;
}

/* A process must not have two, so the program's own comes first. Then comes the user's choice. */
static void *open_cupti(void)
{
    void *library = open_in("", "", RTLD_NOLOAD);
    library = library ? library : open_in_toolkit(getenv("CUDA_HOME"));
    library = library ? library : open_in_toolkit(getenv("CUDA_PATH"));
    library = library ? library : open_in("", "", 0);
    library = library ? library : open_in_toolkit(getenv("CONDA_PREFIX"));
    return library ? library : open_in_toolkit("/usr/local/cuda");
}

static void find_driver_functions(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    if (!driver)
        return;
    tw_cupti.cuDeviceGetName = dlsym(driver, "cuDeviceGetName");
    tw_cupti.cuGetErrorName = dlsym(driver, "cuGetErrorName");
    tw_cupti.cuPointerGetAttributes = dlsym(driver, "cuPointerGetAttributes");
    tw_cupti.cuStreamGetFlags = dlsym(driver, "cuStreamGetFlags");
    tw_cupti.cuStreamIsCapturing = dlsym(driver, "cuStreamIsCapturing");
}

bool tw_cupti_load(void)
{
    void *library = open_cupti();
    const char *missing = NULL;
#define FIND(name, parameters)                                                                     \
    if (library && !(tw_cupti.name = dlsym(library, "cupti" #name)))                               \
        missing = "cupti" #name;
    TW_EACH_CUPTI_FUNCTION(FIND)
    find_driver_functions();
    dlerror();
    if (!library)
        tw_cuda_give_reason("libcupti.so was not found. Set CUDA_HOME to the toolkit, or add that "
                            "library's directory to LD_LIBRARY_PATH.");
    else if (missing)
        tw_cuda_give_reason("libcupti.so lacks %s. It takes CUDA 11.8 or later.", missing);
    return library && !missing;
}
