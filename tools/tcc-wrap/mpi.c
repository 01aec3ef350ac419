#include "tcc-wrap/mpi.h"

#include <stdlib.h>
#include <string.h>

#include "common/system_library.h"
#include "tcc-wrap/mpi_wrappers.h"
#include "util/program.h"

/* The command's words and then the driver's, with those of -Wl apart. */
static struct tw_words linker_words(const struct tw_command *command, const struct tw_words *driver)
{
    struct tw_words all = {0}, words = {0};
    tw_words_add_all(&all, command->expanded.at);
    tw_words_add_all(&all, driver->at);
    for (const char **word = all.at; word && *word; word++) {
        tw_words_add(&words, *word);
        for (char *rest = tw_starts_with(*word, "-Wl,") ? tw_format("%s", *word + 4) : NULL; rest;)
            tw_words_add(&words, strsep(&rest, ","));
    }
    tw_words_add(&words, "-L/usr/local/lib"); /* the linker looks there untold */
    return words;
}

/* The library that this word of the link names, or NULL. */
static const char *library_at(const struct tw_words *words, const char **word)
{
    if (!tw_starts_with(*word, "-l")) {
        bool is_output = word > words->at && strcmp(word[-1], "-o") == 0;
        return (*word)[0] != '-' && !is_output && tw_starts_with(basename(*word), "lib") ? *word
                                                                                         : NULL;
    }
    const char *name = (*word)[2] || !word[1] ? *word + 2 : word[1];
    if (name[0] == ':')
        return tw_search_libraries(words, name + 1);
    const char *shared = tw_search_libraries(words, tw_format("lib%s.so", name));
    return shared ? shared : tw_search_libraries(words, tw_format("lib%s.a", name));
}

/* Vendors name their libraries as they please, so each is known by what it defines. */
struct mpi_libraries {
    const char *core;
    struct tw_words bindings; /* the shared ones for Fortran */
};

static struct mpi_libraries find_mpi(const struct tw_words *words)
{
    struct mpi_libraries found = {0};
    struct tw_words seen = {0};
    for (const char **word = words->at; *word; word++) {
        const char *path = library_at(words, word);
        if (!path || tw_words_have(&seen, path))
            continue;
        tw_words_add(&seen, path);
        struct tw_library library = tw_library_map(path);
        if (tw_library_defines(&library, TW_IN_EVERY_MPI))
            found.core = found.core ? found.core : path;
        else if (!tw_library_is_archive(&library) &&
                 (tw_library_defines(&library, "mpi_comm_rank_") ||
                  tw_library_defines(&library, "mpi_comm_rank_f08_")))
            tw_words_add(&found.bindings, path);
    }
    return found;
}

static const char *with_suffix(const char *library, const char *suffix)
{
    const char *name = basename(library);
    return tw_format("%.*s%s", (int)(name + strcspn(name, ".") - library), library, suffix);
}

static bool is_archive(const char *library)
{
    return strcmp(library, with_suffix(library, ".a")) == 0;
}

/* Some MPIs' compilers take an option that makes them link another library. */
struct tw_words tw_mpi_compiler(const struct tw_command *command)
{
    struct tw_words words = tw_command_compiler_with(command, NULL);
    for (const char **word = command->expanded.at; word && *word; word++)
        if (TW_IS_AMONG(*word, "-mpi-abi", "-mpi_abi"))
            tw_words_add(&words, *word);
    return words;
}

static struct tw_mpi_wrappers wrappers_for(const struct tw_command *command, const char *library)
{
    /* An archive counts as the shared library beside it. */
    const char *shared = is_archive(library) ? realpath(with_suffix(library, ".so"), NULL) : NULL;
    const char *path = shared ? shared : realpath(library, NULL);
    struct tw_library mapped = tw_library_map(path ? path : library);
    struct tw_words compiler = tw_mpi_compiler(command);
    struct tw_mpi_wrappers wrappers = tw_mpi_wrappers_for(&mapped, &compiler);
    if (!wrappers.functions && tw_has_installed_mpi_wrappers())
        tw_die("this link uses the MPI in %s, for which no wrappers could be built. To link "
               "without them, leave mpi out of --trace-wrap",
               mapped.path);
    if (!wrappers.functions)
        tw_complain("warning: MPI calls will not be timed: no wrappers could be built for %s",
                    mapped.path);
    return wrappers;
}

static bool is_linked_statically(const struct tw_words *words, const char *library)
{
    bool asked = tw_asks_for_static(words);
    for (const char **word = words->at; word && *word; word++)
        asked |= tw_starts_with(*word, "-Wl,") && strstr(*word, "-Bstatic");
    return is_archive(library) || (asked && tw_is_regular_file(with_suffix(library, ".a")));
}

static void add_wraps(struct tw_words *flags, const struct tw_mpi_wrappers *wrappers)
{
    struct tw_words pieces = {0};
    tw_words_add(&pieces, "-Wl");
    for (const char **function = wrappers->functions; *function; function++)
        tw_words_add(&pieces, tw_format("--wrap=%s", *function));
    tw_words_add(flags, tw_words_join(&pieces, ','));
}

/* With their names defined here, nothing else would keep MPI's libraries in the link. */
static void add_exports(struct tw_words *flags, const struct tw_mpi_wrappers *wrappers,
                        const struct mpi_libraries *mpi)
{
    TW_WORDS_ADD(flags, "-Xlinker", wrappers->exports);
    if (mpi->bindings.count)
        TW_WORDS_ADD(flags, "-Xlinker", wrappers->fortran);
    TW_WORDS_ADD(flags, "-Xlinker", wrappers->archive, "-Wl,--push-state,--no-as-needed");
    for (size_t i = 0; i < mpi->bindings.count; i++)
        TW_WORDS_ADD(flags, "-Xlinker", mpi->bindings.at[i]);
    TW_WORDS_ADD(flags, "-Xlinker", mpi->core, "-Wl,--pop-state");
}

void tw_link_mpi(struct tw_link *link, const struct tw_command *command,
                 const struct tw_words *driver, enum tw_mpi_use use, bool printing)
{
    struct tw_words words = linker_words(command, driver);
    struct mpi_libraries mpi = find_mpi(&words);
    if (!mpi.core)
        return;
    struct tw_mpi_wrappers wrappers = wrappers_for(command, mpi.core);
    if (!wrappers.functions)
        return;
    bool statically = is_linked_statically(&words, mpi.core);
    if (use == TW_MPI_IN_PROGRAM && !statically) {
        /* After the inputs, so that a PMPI tool among them is still linked. */
        add_exports(&link->after, &wrappers, &mpi);
        if (printing)
            add_exports(&link->before, &wrappers, &mpi);
        /* These flags may go to a plain compiler, whose program must still find the library. */
        if (printing && !tw_is_system_library(mpi.core))
            TW_WORDS_ADD(&link->after, "-Xlinker", "-rpath", "-Xlinker",
                         tw_format("%.*s", (int)(basename(mpi.core) - mpi.core), mpi.core));
        return;
    }
    if (use != TW_MPI_AS_LISTED)
        add_wraps(&link->before, &wrappers);
    TW_WORDS_ADD(&link->before, "-Wl,-u,__wrap_MPI_Init", "-Xlinker", wrappers.archive);
    if (printing && !statically)
        TW_WORDS_ADD(&link->before, "-Xlinker", mpi.core);
    if (printing && use != TW_MPI_AS_LISTED)
        add_wraps(&link->after, &wrappers);
    TW_WORDS_ADD(&link->after, "-Xlinker", wrappers.archive);
}
