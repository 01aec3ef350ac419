#include "tcc-wrap/link.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "common/program.h"
#include "tcc-wrap/leave_out.h"

static const struct wrapper {
    enum tw_family family;
    const char *name;
} wrappers[] = {
#define TW_WRAPPED(family, name) {TW_FAMILY_##family, #name},
#include "wrapped.def"
#undef TW_WRAPPED
};
enum {
    WRAPPERS = sizeof wrappers / sizeof *wrappers
};

static bool add_matching_wraps(struct tw_words *pieces, const char *pattern)
{
    size_t before = pieces->count;
    for (size_t i = 0; i < WRAPPERS; i++)
        if (fnmatch(pattern, wrappers[i].name, 0) == 0)
            tw_words_add(pieces, tw_format("--wrap=%s", wrappers[i].name));
    if (pieces->count == before && strchr(pattern, '*'))
        tw_die("--wrap=%s matches none of tracewrap's wrappers", pattern);
    return pieces->count > before;
}

const char *tw_expand_wrap_list(const char *word)
{
    if (!tw_starts_with(word, "-Wl,") || !strstr(word, ",--wrap="))
        return word;
    struct tw_words pieces = {0};
    bool in_list = false;
    for (char *rest = tw_format("%s", word); rest;) {
        const char *piece = strsep(&rest, ",");
        bool starts_list = tw_starts_with(piece, "--wrap=");
        in_list = starts_list || (in_list && piece[0] != '-');
        if (!in_list || !add_matching_wraps(&pieces, piece + (starts_list ? strlen("--wrap=") : 0)))
            tw_words_add(&pieces, piece);
    }
    return tw_words_join(&pieces, ',');
}

/* The user may have a wrapper of that name in a library, which forcing ours in would displace. */
static bool user_wraps(const struct tw_command *command, const char *name)
{
    const char *joined = tw_format("-wrap=%s,", name), *apart = tw_format("-wrap,%s,", name);
    for (const char **word = command->expanded.at; word && *word; word++) {
        const char *text = strstr(*word, "-wrap") ? tw_format("%s,", *word) : "";
        if (strstr(text, joined) || strstr(text, apart))
            return true;
    }
    return false;
}

static void add_wraps(struct tw_words *flags, const struct tw_command *command, unsigned families,
                      bool force)
{
    struct tw_words pieces = {0};
    tw_words_add(&pieces, "-Wl");
    for (const struct wrapper *wrapper = wrappers; wrapper < wrappers + WRAPPERS; wrapper++) {
        if (!(wrapper->family & families))
            continue;
        tw_words_add(&pieces, tw_format("--wrap=%s", wrapper->name));
        if (force && (wrapper->family == TW_FAMILY_mpi || !user_wraps(command, wrapper->name)))
            TW_WORDS_ADD(&pieces, "-u", tw_format("__wrap_%s", wrapper->name));
    }
    tw_words_add(flags, tw_words_join(&pieces, ','));
}

/* What the driver would run. That shows the target, and the libraries that mpicc or its like add.
 */
static struct tw_words ask_driver(const struct tw_command *command)
{
    struct tw_words probe = TW_COMPILER_WITH(command, "-###", "/dev/null"), answer = {0};
    const char *output = tw_words_capture(&probe);
    tw_words_split(&answer, output ? output : "");
    return answer;
}

static bool links_library(const struct tw_words *words, const char *name)
{
    const char *flag = tw_format("-l%s", name), *file = tw_format("lib%s.", name);
    for (const char **word = words->at; word && *word; word++)
        if (strcmp(*word, flag) == 0 ||
            ((*word)[0] != '-' && tw_starts_with(basename(*word), file)))
            return true;
    return false;
}

static bool is_for_this_machine(const struct tw_command *command, const struct tw_words *driver)
{
    bool foreign = false;
    for (const char **word = driver->at; word && *word; word++)
        if (strcmp(*word, "Target:") == 0 && word[1])
            foreign = !tw_starts_with(word[1], TW_MACHINE);
    return !foreign && !tw_words_have(&command->expanded, "-m32") &&
           !tw_words_have(&command->expanded, "-mx32");
}

/* libtool links C++ libraries with -nostdlib and then names libc itself. */
static bool has_libc(const struct tw_command *command)
{
    const struct tw_words *words = &command->expanded;
    return links_library(words, "c") ||
           !(tw_words_have(words, "-nostdlib") || tw_words_have(words, "-nodefaultlibs") ||
             tw_words_have(words, "-nostartfiles"));
}

/* The MPI wrappers' archive, or NULL if the link has no MPI that they suit. */
static const char *mpi_archive(const struct tw_command *command, const struct tw_words *driver)
{
    bool is_mpich = links_library(driver, "mpich") || links_library(&command->expanded, "mpich");
    if (!is_mpich && !links_library(driver, "mpi") && !links_library(&command->expanded, "mpi"))
        return NULL;
    const char *archive = tw_installed("lib/libtracewrap-openmpi.a");
    if (!is_mpich && access(archive, R_OK) == 0)
        return archive;
    tw_complain("warning: MPI calls will not be timed: %s",
                is_mpich
                    ? "tracewrap has wrappers for Open MPI only"
                    : "tracewrap was built without MPI; install libopenmpi-dev and rebuild it");
    return NULL;
}

void tw_link_plan(struct tw_link *link, const struct tw_command *command,
                  const struct tw_options *options)
{
    *link = (struct tw_link){0};
    if (!has_libc(command))
        return;
    struct tw_words driver = ask_driver(command);
    if (!is_for_this_machine(command, &driver)) {
        tw_complain(
            "warning: the program will record nothing: tracewrap was built for " TW_MACHINE);
        return;
    }
    bool shared = tw_words_have(&command->expanded, "-shared");
    const char *archive = tw_installed(shared ? "lib/libtracewrap-stubs.a" : "lib/libtracewrap.a");
    const char *mpi = options->families & TW_FAMILY_mpi ? mpi_archive(command, &driver) : NULL;

    /* Before the inputs, since a linker drops a shared library that nothing has needed so far.
     * trace.h brings in the runtime and the hooks. -Xlinker keeps an earlier -x from applying to
     * the archives. */
    tw_add_filter_note(&link->before, command, options);
    tw_words_add(&link->before, "-Wl,--build-id,-u,trace_push_v1");
    add_wraps(&link->before, command, options->families & ~(mpi ? 0U : TW_FAMILY_mpi), true);
    if (mpi) {
        TW_WORDS_ADD(&link->before, "-Xlinker", mpi);
        add_wraps(&link->after, command, TW_FAMILY_mpi, false);
        TW_WORDS_ADD(&link->after, "-Xlinker", mpi);
    }
    TW_WORDS_ADD(&link->before, "-Xlinker", archive);
    TW_WORDS_ADD(&link->after, "-Xlinker", archive, "-lpthread", "-ldl");
}
