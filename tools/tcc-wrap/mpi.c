#include "tcc-wrap/mpi.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "util/program.h"

/* From the file NAME.mpi, which the build leaves for each MPI. */
struct wrappers {
    const char *name, *library;
    const char **functions;
};

static const char *stem_of(const char *library)
{
    const char *name = basename(library);
    name += tw_starts_with(name, "lib") ? strlen("lib") : 0;
    return tw_format("%.*s", (int)strcspn(name, "."), name);
}

static int is_description(const struct dirent *file)
{
    return fnmatch("*.mpi", file->d_name, 0) == 0;
}

/* Ends with a NULL name. */
static struct wrappers *installed_wrappers(void)
{
    const char *directory = tw_installed("lib/tracewrap");
    struct dirent **files = NULL;
    int count = scandir(directory, &files, is_description, alphasort);
    struct wrappers *all = tw_zeroed(count > 0 ? (size_t)count + 1 : 1, sizeof *all), *next = all;
    for (int i = 0; i < count; i++) {
        char *text = tw_read_text(tw_format("%s/%s", directory, files[i]->d_name), NULL);
        const char *library = strsep(&text, "\n");
        struct tw_words functions = {0};
        tw_words_split(&functions, text ? text : "");
        if (functions.count)
            *next++ = (struct wrappers){stem_of(files[i]->d_name), library, functions.at};
    }
    return all;
}

/* The file that the link has for libSTEM, or NULL. */
static const char *linked_file(const struct tw_words *words, const char *stem)
{
    for (const char **word = words->at; word && *word; word++) {
        if (strcmp(*word, tw_format("-l%s", stem)) == 0) {
            const char *shared = tw_search_libraries(words, tw_format("lib%s.so", stem));
            return shared ? shared : tw_search_libraries(words, tw_format("lib%s.a", stem));
        }
        if ((*word)[0] != '-' && tw_starts_with(basename(*word), tw_format("lib%s.", stem)) &&
            tw_is_regular_file(*word))
            return *word;
    }
    return NULL;
}

static const char *mpi_library(const struct tw_words *words, const struct wrappers *all)
{
    const char *file = linked_file(words, "mpich");
    file = file ? file : linked_file(words, "mpi");
    for (; !file && all->name; all++)
        file = linked_file(words, stem_of(all->library));
    return file;
}

static const char *with_suffix(const char *library, const char *suffix)
{
    return tw_format("%.*slib%s%s", (int)(basename(library) - library), library, stem_of(library),
                     suffix);
}

static bool is_archive(const char *library)
{
    return strcmp(library, with_suffix(library, ".a")) == 0;
}

/* The same file, or the same name up to the major version, which stands for the ABI. */
static bool suits(const struct wrappers *wrappers, const char *library)
{
    const char *shared = is_archive(library) ? realpath(with_suffix(library, ".so"), NULL) : NULL;
    const char *path = shared ? shared : realpath(library, NULL);
    const char *name = basename(wrappers->library), *version = strstr(name, ".so.");
    if (!path || !version)
        return path && strcmp(path, wrappers->library) == 0;
    version += strlen(".so.");
    const char *abi = tw_format("%.*s.", (int)(version + strcspn(version, ".") - name), name);
    return tw_starts_with(tw_format("%s.", basename(path)), abi);
}

/* A stand-in for serial builds, or a library for big integers, may have the same name. */
static bool has_profiling_interface(const char *library)
{
    size_t size = 0;
    const char *bytes = tw_read_text(library, &size);
    return bytes && memmem(bytes, size, "PMPI_Init", strlen("PMPI_Init"));
}

static void refuse(const struct wrappers *all, const char *library)
{
    struct tw_words built = {0};
    for (; all->name; all++)
        tw_words_add(&built, tw_format(" %s", basename(all->library)));
    if (!built.count)
        tw_complain("warning: MPI calls will not be timed: tracewrap was built without MPI; "
                    "install libopenmpi-dev or libmpich-dev and rebuild it");
    else
        tw_die("this link uses the MPI in %s, but tracewrap has wrappers only for%s. Build "
               "tracewrap with `make MPICC=...` for this MPI, or leave mpi out of --trace-wrap",
               realpath(library, NULL), tw_words_join(&built, ','));
}

static bool is_linked_statically(const struct tw_words *words, const char *library)
{
    bool asked = tw_asks_for_static(words);
    for (const char **word = words->at; word && *word; word++)
        asked |= tw_starts_with(*word, "-Wl,") && strstr(*word, "-Bstatic");
    return is_archive(library) || (asked && tw_is_regular_file(with_suffix(library, ".a")));
}

static void add_wraps(struct tw_words *flags, const struct wrappers *wrappers)
{
    struct tw_words pieces = {0};
    tw_words_add(&pieces, "-Wl");
    for (const char **function = wrappers->functions; *function; function++)
        tw_words_add(&pieces, tw_format("--wrap=%s", *function));
    tw_words_add(flags, tw_words_join(&pieces, ','));
}

/* With their names defined here, nothing else would keep MPI's libraries in the link. */
static void add_exports(struct tw_words *flags, const struct tw_words *words,
                        const struct wrappers *wrappers, const char *library, const char *archive)
{
    static const char *const bindings[] = {"mpi_usempif08", "mpi_mpifh", "mpichfort", "mpifort"};
    const char *stem = tw_format("%s/%s", tw_installed("lib/tracewrap"), wrappers->name);
    TW_WORDS_ADD(flags, "-Xlinker", tw_format("%s-exports.o", stem));
    struct tw_words kept = {0};
    for (size_t i = 0; i < sizeof bindings / sizeof *bindings; i++) {
        const char *file = linked_file(words, bindings[i]);
        if (file && !is_archive(file))
            TW_WORDS_ADD(&kept, "-Xlinker", file);
    }
    if (kept.count)
        TW_WORDS_ADD(flags, "-Xlinker", tw_format("%s-fortran.o", stem));
    TW_WORDS_ADD(&kept, "-Xlinker", library);
    TW_WORDS_ADD(flags, "-Xlinker", archive, "-Wl,--push-state,--no-as-needed");
    tw_words_add_all(flags, kept.at);
    tw_words_add(flags, "-Wl,--pop-state");
}

void tw_link_mpi(struct tw_link *link, const struct tw_command *command,
                 const struct tw_words *driver, enum tw_mpi_use use, bool printing)
{
    struct tw_words words = {0};
    if (command->expanded.count)
        tw_words_add_all(&words, command->expanded.at);
    if (driver->count)
        tw_words_add_all(&words, driver->at);
    tw_words_add(&words, "-L/usr/local/lib"); /* the linker looks there untold */
    const struct wrappers *all = installed_wrappers(), *wrappers = all;
    const char *library = mpi_library(&words, all);
    if (!library)
        return;
    while (wrappers->name && !suits(wrappers, library))
        wrappers++;
    if (!wrappers->name) {
        if (has_profiling_interface(library))
            refuse(all, library);
        return;
    }
    const char *archive = tw_installed(tw_format("lib/libtracewrap-%s.a", wrappers->name));
    bool statically = is_linked_statically(&words, library);
    if (use == TW_MPI_IN_PROGRAM && !statically) {
        /* After the inputs, so that a PMPI tool among them is still linked. */
        add_exports(&link->after, &words, wrappers, library, archive);
        if (printing)
            add_exports(&link->before, &words, wrappers, library, archive);
        return;
    }
    if (use != TW_MPI_AS_LISTED)
        add_wraps(&link->before, wrappers);
    TW_WORDS_ADD(&link->before, "-Wl,-u,__wrap_MPI_Init", "-Xlinker", archive);
    if (printing && !statically)
        TW_WORDS_ADD(&link->before, "-Xlinker", library);
    if (printing && use != TW_MPI_AS_LISTED)
        add_wraps(&link->after, wrappers);
    TW_WORDS_ADD(&link->after, "-Xlinker", archive);
}
