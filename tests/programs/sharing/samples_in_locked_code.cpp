/* Threads spend their time where locks are held: in malloc, the loader, the unwinder and hooks. */
#include <dlfcn.h>

#include "support/must.h"

LEAF(leaf)

KEEP static void allocate()
{
    void *volatile block = malloc(100000);
    free(block);
}

KEEP static void load()
{
    void *library = dlopen("./libfirst.so", RTLD_NOW);
    MUST(library && dlclose(library) == 0);
}

KEEP static void throw_and_catch()
{
    try {
        throw 1;
    } catch (int) {
        EFFECT();
    }
}

KEEP static void *repeat(void *step)
{
    FOR_CPU_TIME (0.15)
        for (int i = 0; i < 50; i++)
            reinterpret_cast<void (*)()>(step)();
    return nullptr;
}

int main()
{
    void (*steps[])() = {allocate, load, throw_and_catch, leaf};
    pthread_t threads[4];
    alarm(120);
    for (int i = 0; i < 4; i++)
        threads[i] = start_thread(repeat, reinterpret_cast<void *>(steps[i]));
    for (pthread_t thread : threads)
        join_thread(thread);
    return 0;
}
