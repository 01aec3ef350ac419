/* Loads, calls and unloads each library named, with one call more each time. */
#include <dlfcn.h>

#include "support/must.h"

KEEP static void *use(const char *name, int calls)
{
    void *library = dlopen(name, RTLD_NOW);
    MUST(library);
    void (*entry)(int) = dlsym(library, "entry");
    entry(calls);
    MUST(dlclose(library) == 0 && !dlerror() && !dlopen(name, RTLD_NOW | RTLD_NOLOAD));
    return entry;
}

int main(int argc, char **argv)
{
    void *previous = NULL;
    int reuses = 0;
    for (int i = 1; i < argc; i++) {
        void *address = use(argv[i], getenv("ONE_CALL") ? 1 : i);
        reuses += address == previous;
        previous = address;
    }
    puts(reuses ? "addresses were reused" : "no address was reused");
    return 0;
}
