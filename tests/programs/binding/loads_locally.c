/* Loads each library as Python loads a module, and prints what its `answer` returns. A name after ?
 * is looked up instead. After ! comes a library that is unloaded again. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    setlinebuf(stdout);
    for (int i = 1; i < argc; i++) {
        const char *word = argv[i];
        if (*word == '?') {
            printf("%s %s\n", word + 1, dlsym(RTLD_DEFAULT, word + 1) ? "found" : "missing");
            continue;
        }
        void *library = dlopen(word + (*word == '!'), (i % 2 ? RTLD_LAZY : RTLD_NOW) | RTLD_LOCAL);
        long (*answer)(void) = library ? dlsym(library, "answer") : NULL;
        if (!answer)
            return puts(dlerror());
        if (*word == '!')
            dlclose(library);
        else
            printf("%ld\n", answer());
    }
    return 0;
}
