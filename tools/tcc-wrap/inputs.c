#include "tcc-wrap/inputs.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "tcc-wrap/wrappers.h"
#include "util/program.h"

bool tw_is_shared_library(const char *path)
{
    return fnmatch("*.so", path, 0) == 0 || strstr(basename(path), ".so.");
}

bool tw_takes_archives_after(const char *word, bool before)
{
    if (!tw_starts_with(word, "-Wl,"))
        return before;
    return strstr(word, "-Bstatic") || (before && !strstr(word, "-Bdynamic"));
}

const char *tw_find_library(const struct tw_words *line, const char *name, bool statically)
{
    if (*name == ':')
        return tw_search_libraries(line, name + 1);
    const char *shared = statically ? NULL : tw_search_libraries(line, tw_format("lib%s.so", name));
    return shared ? shared : tw_search_libraries(line, tw_format("lib%s.a", name));
}

static struct tw_words linked_files(const struct tw_command *command, const struct tw_words *driver)
{
    struct tw_words line = {0}, files = {0};
    tw_words_add_all(&line, command->expanded.at);
    tw_words_add_all(&line, driver->at);
    tw_words_add(&line, "-L/usr/local/lib"); /* the linker looks there untold */
    bool statically = tw_asks_for_static(&command->expanded);
    for (const char **word = command->expanded.at; word && *word; word++) {
        const char *file = NULL;
        statically = tw_takes_archives_after(*word, statically);
        if (strcmp(*word, "-o") == 0 && word[1])
            word++;
        else if (tw_starts_with(*word, "-l"))
            file = tw_find_library(&line, (*word)[2] || !word[1] ? *word + 2 : word[1], statically);
        else if (fnmatch("*.[oa]", *word, 0) == 0 || tw_is_shared_library(*word))
            file = *word;
        if (file && tw_is_regular_file(file) && !tw_starts_with(basename(file), "libc."))
            tw_words_add(&files, file);
    }
    return files;
}

static bool defines_any(const char *library, enum tw_family family)
{
    struct tw_words ask = {0};
    TW_WORDS_ADD(&ask, "nm", "--portability", "--defined-only",
                 tw_is_shared_library(library) ? "--dynamic" : "--extern-only", library);
    for (char *rest = tw_words_capture(&ask); rest;) {
        char *line = strsep(&rest, "\n");
        const char *name = strsep(&line, " @");
        for (const struct tw_wrapper *wrapper = tw_wrappers; wrapper->name; wrapper++)
            if (wrapper->family == family && strcmp(wrapper->name, name) == 0)
                return true;
    }
    return false;
}

struct tw_words tw_libraries_defining(const struct tw_command *command,
                                      const struct tw_words *driver, enum tw_family family)
{
    struct tw_words files = linked_files(command, driver), libraries = {0};
    for (size_t i = 0; i < files.count; i++)
        if (fnmatch("*.o", files.at[i], 0) != 0 && defines_any(files.at[i], family))
            tw_words_add(&libraries, files.at[i]);
    return libraries;
}

/* A symbol's name and a .symver directive spell it alike. Frees `bytes`, which may be NULL. */
static bool names_old_conditions(char *bytes, size_t size)
{
    static const char prefix[] = "pthread_cond_";
    bool found = false;
    for (const char *at = bytes;
         !found && at && (at = memmem(at, size - (size_t)(at - bytes), prefix, strlen(prefix)));) {
        at += strspn(at, "abcdefghijklmnopqrstuvwxyz_");
        found = tw_starts_with(at, "@GLIBC_2.2") || tw_starts_with(at, "@GLIBC_2.0");
    }
    free(bytes);
    return found;
}

const char *tw_user_of_old_conditions(const struct tw_command *command,
                                      const struct tw_words *driver)
{
    for (size_t i = 0; i < command->sources.count; i++) {
        char *text = TW_TRY_SOURCE(command, NULL, command->sources.at[i], "-O0", "-S");
        if (names_old_conditions(text, text ? strlen(text) : 0))
            return command->sources.at[i];
    }
    struct tw_words files = linked_files(command, driver);
    for (size_t i = 0; i < files.count; i++) {
        size_t size = 0;
        char *bytes = tw_is_shared_library(files.at[i]) ? NULL : tw_read_text(files.at[i], &size);
        if (names_old_conditions(bytes, size))
            return files.at[i];
    }
    return NULL;
}
