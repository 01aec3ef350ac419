#include "tcc-wrap/link.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tcc-wrap/devices.h"
#include "tcc-wrap/inputs.h"
#include "tcc-wrap/leave_out.h"
#include "tcc-wrap/mpi.h"
#include "tcc-wrap/objects.h"
#include "tcc-wrap/openmp.h"
#include "tcc-wrap/wrappers.h"
#include "util/program.h"

static bool add_matching_wraps(struct tw_words *pieces, const char *pattern)
{
    size_t before = pieces->count;
    for (const struct tw_wrapper *wrapper = tw_wrappers; wrapper->name; wrapper++)
        if (fnmatch(pattern, wrapper->name, 0) == 0)
            tw_words_add(pieces, tw_format("--wrap=%s", wrapper->name));
    if (pieces->count == before && strchr(pattern, '*'))
        tw_die("--wrap=%s matches none of tracewrap's wrappers", pattern);
    return pieces->count > before;
}

/* After --wrap=NAME, the linker would take any other word for an input file. */
static bool continues_list(const char *piece)
{
    return *piece && !strpbrk(piece, "-./=@") && !tw_is_regular_file(piece);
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
        const char *name = piece + (starts_list ? strlen("--wrap=") : 0);
        in_list = starts_list || (in_list && continues_list(piece));
        if (!in_list)
            tw_words_add(&pieces, piece);
        else if (!add_matching_wraps(&pieces, name))
            tw_words_add(&pieces, tw_format("--wrap=%s", name));
    }
    return tw_words_join(&pieces, ',');
}

/* The user may have a wrapper of that name in a library, which forcing ours in would displace. */
static bool user_wraps(const struct tw_command *command, const char *name)
{
    const char *joined = tw_format("-wrap=%s,", name), *apart = tw_format("-wrap,%s,", name);
    for (const char **word = command->expanded.at; word && *word; word++) {
        const char *text =
            strstr(*word, "-wrap") ? tw_format("%s,", tw_expand_wrap_list(*word)) : "";
        if (strstr(text, joined) || strstr(text, apart))
            return true;
    }
    return false;
}

static bool user_wraps_mpi(const struct tw_command *command)
{
    for (const struct tw_wrapper *wrapper = tw_wrappers; wrapper->name; wrapper++)
        if (wrapper->family == TW_FAMILY_mpi && user_wraps(command, wrapper->name))
            return true;
    return false;
}

/* A wrapper that is forced in needs its real function, called or not. glibc got the waits that take
 * a clock in 2.30 and 2.31, and libstdc++, whose version varies with the compiler, in GCC 11. */
static bool is_in_every_library(const char *name)
{
    return !strstr(name, "_until_steady") && (__GLIBC_PREREQ(2, 31) || !strstr(name, "_clock"));
}

static bool links_with_gold(const struct tw_command *command)
{
    const char *linker = realpath("/usr/bin/ld", NULL);
    for (const char **word = command->expanded.at; word && *word; word++)
        if (tw_starts_with(*word, "-fuse-ld=") || tw_starts_with(*word, "--ld-path="))
            linker = *word;
    return linker && strstr(basename(linker), "gold");
}

/* `spared` is how the names start that are not to be wrapped, or NULL. */
static void add_wraps(struct tw_words *flags, const struct tw_command *command, unsigned families,
                      const char *spared)
{
    struct tw_words pieces = {0};
    tw_words_add(&pieces, "-Wl");
    for (const struct tw_wrapper *wrapper = tw_wrappers; wrapper->name; wrapper++) {
        if (!(wrapper->family & families) || (spared && tw_starts_with(wrapper->name, spared)))
            continue;
        /* gold would send calls of its old version, which has a smaller timer_t, to the new one. */
        if (strcmp(wrapper->name, "timer_create") == 0 && links_with_gold(command))
            continue;
        tw_words_add(&pieces, tw_format("--wrap=%s", wrapper->name));
        if (is_in_every_library(wrapper->name) && !user_wraps(command, wrapper->name))
            TW_WORDS_ADD(&pieces, "-u", tw_format("__wrap_%s", wrapper->name));
    }
    if (pieces.count > 1)
        tw_words_add(flags, tw_words_join(&pieces, ','));
}

/* Other linkers do not wrap a reference that names a version. gold does, and forgets the version.
 * Old condition variables are smaller than today's, whose functions would write past them. */
static const char *names_to_spare(const struct tw_command *command, const struct tw_words *driver,
                                  const struct tw_options *options)
{
    const char *user = options->families & TW_FAMILY_locks && links_with_gold(command)
                           ? tw_user_of_old_conditions(command, driver)
                           : NULL;
    if (user && options->print != TW_PRINT_LDLIBS)
        tw_complain("warning: waits for condition variables will not be recorded: %s uses those of "
                    "glibc before 2.3.2, which gold cannot tell from today's; use another linker",
                    user);
    return user ? "pthread_cond_" : NULL;
}

/* What the driver would run. That shows the target, and the libraries that mpicc or its like add.
 */
static struct tw_words ask_driver(const struct tw_command *command)
{
    struct tw_words probe = tw_mpi_compiler(command), answer = {0};
    TW_WORDS_ADD(&probe, "-###", "/dev/null");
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
           !(tw_words_have(words, "-nostdlib") || tw_words_have(words, "-nodefaultlibs"));
}

/* The runtime cannot be linked, but the objects have hooks all the same. */
static void add_empty_hooks(struct tw_words *flags, const struct tw_command *command)
{
    tw_add_object(
        flags, command,
        ".text\n"
        ".irp hook, __cyg_profile_func_enter, __cyg_profile_func_exit, __fentry__, __return__\n"
        ".weak \\hook\n.hidden \\hook\n\\hook:\n"
        ".endr\n"
        "ret\n");
}

/* Without the start files there is no exit to finish a run at. */
static bool gets_only_stubs(const struct tw_command *command)
{
    for (const char **word = command->expanded.at; word && *word; word++)
        if (TW_IS_AMONG(*word, "-shared", "--shared", "-Wl,-shared", "-nostartfiles"))
            return true;
    return false;
}

static bool links_libstdcxx(const struct tw_command *command, const struct tw_words *driver)
{
    const struct tw_words *words = &command->expanded;
    bool by_driver = !tw_words_have(words, "-stdlib=libc++") &&
                     !tw_words_have(words, "-nostdlib++") && !tw_words_have(words, "-nostdlib") &&
                     !tw_words_have(words, "-nodefaultlibs");
    return links_library(words, "stdc++") || (by_driver && links_library(driver, "stdc++"));
}

/* It must stay the same file for the loader, which is told a path as the linker was. */
static void keep_library(struct tw_link *link, const struct tw_command *command, const char *path)
{
    bool is_named = tw_words_have(&command->expanded, path);
    TW_WORDS_ADD(&link->after, "-Wl,--push-state,--no-as-needed,-Bdynamic", "-Xlinker",
                 is_named ? path : tw_format("-l:%s", basename(path)), "-Wl,--pop-state");
}

/* Under the real names, the wrappers get libraries' calls too. In a static link, --wrap does. */
static void add_optional_family(struct tw_link *link, const struct tw_command *command,
                                const struct tw_words *driver, const struct tw_options *options,
                                enum tw_family family)
{
    const char *name = family == TW_FAMILY_io ? "io" : "heap";
    const char *stem = tw_installed(tw_format("lib/tracewrap/%s", name));
    if (!(options->families & family) || gets_only_stubs(command))
        return;
    if (tw_asks_for_static(&command->expanded)) {
        add_wraps(&link->before, command, family, NULL);
        TW_WORDS_ADD(&link->before, "-Xlinker", tw_format("%s-static.o", stem));
        return;
    }
    /* With those names defined here, the linker would drop the program's own choice of allocator.
     * A shared one is kept by force, and one in an archive by coming first. */
    struct tw_words libraries = tw_libraries_defining(command, driver, family);
    struct tw_words *flags = &link->before;
    for (const char **library = libraries.at; library && *library; library++) {
        if (tw_is_shared_library(*library)) {
            keep_library(link, command, *library);
            continue;
        }
        flags = &link->after;
        if (options->print != TW_PRINT_LDLIBS)
            tw_complain("warning: the %s functions that %s defines will not be measured; link it "
                        "as a shared library",
                        name, *library);
    }
    TW_WORDS_ADD(flags, "-Xlinker", tw_format("%s-exports.o", stem));
}

/* Functions that the linker folded into one would get each other's calls. The last --icf counts,
 * and which of the two lists comes last depends on the build. */
static void keep_functions_apart(struct tw_link *link, const struct tw_command *command)
{
    bool folds = false;
    for (const char **word = command->expanded.at; word && *word; word++)
        folds |= (*word)[0] == '-' && (strstr(*word, "-icf=") || strstr(*word, "-icf,") ||
                                       TW_IS_AMONG(*word, "--icf", "-icf"));
    if (!folds)
        return;
    tw_words_add(&link->before, "-Wl,--icf=none");
    tw_words_add(&link->after, "-Wl,--icf=none");
}

/* The families for runtimes that a program may lack. */
static void add_runtimes(struct tw_link *link, const struct tw_command *command,
                         const struct tw_options *options)
{
    struct tw_uses uses = tw_find_uses(command);
    if (options->families & TW_FAMILY_openmp)
        tw_add_openmp_flags(link, command, uses);
    tw_add_device_flags(link, command, options, uses);
}

void tw_link_plan(struct tw_link *link, const struct tw_command *command,
                  const struct tw_options *options)
{
    *link = (struct tw_link){0};
    struct tw_words driver = ask_driver(command);
    if (!is_for_this_machine(command, &driver)) {
        tw_complain(
            "warning: the program will record nothing: tracewrap was built for " TW_MACHINE);
        return;
    }
    if (!has_libc(command)) {
        add_empty_hooks(&link->before, command);
        return;
    }
    const char *archive =
        tw_installed(gets_only_stubs(command) ? "lib/libtracewrap-stubs.a" : "lib/libtracewrap.a");

    /* Before the inputs, since a linker drops a shared library that nothing has needed so far.
     * trace.h brings in the runtime and the hooks. -Xlinker keeps an earlier -x from applying to
     * the archives. */
    tw_add_filter_note(&link->before, command, options);
    tw_words_add(&link->before, "-Wl,--build-id,--eh-frame-hdr,-u,trace_push_v1");
    unsigned families = options->families & ~(TW_FAMILY_cxx | TW_FAMILY_openmp | TW_FAMILY_mpi |
                                              TW_FAMILY_io | TW_FAMILY_heap);
    if (families & TW_FAMILY_locks && links_libstdcxx(command, &driver))
        families |= TW_FAMILY_cxx;
    add_wraps(&link->before, command, families, names_to_spare(command, &driver, options));
    /* libc.a has a __fentry__ too, for gprof, which mold would prefer to the runtime's weak one. */
    if (tw_asks_for_static(&command->expanded))
        tw_words_add(&link->before, "-Wl,--wrap=__fentry__");
    enum tw_mpi_use use = gets_only_stubs(command) ? TW_MPI_IN_LIBRARY : TW_MPI_IN_PROGRAM;
    if (options->families & TW_FAMILY_mpi || user_wraps_mpi(command))
        tw_link_mpi(link, command, &driver,
                    options->families & TW_FAMILY_mpi ? use : TW_MPI_AS_LISTED,
                    options->print != TW_PRINT_NOTHING);
    if (!gets_only_stubs(command))
        add_runtimes(link, command, options);
    add_optional_family(link, command, &driver, options, TW_FAMILY_io);
    add_optional_family(link, command, &driver, options, TW_FAMILY_heap);
    if (options->hooks != TW_HOOKS_NONE)
        keep_functions_apart(link, command);
    TW_WORDS_ADD(&link->before, "-Xlinker", archive);
    TW_WORDS_ADD(&link->after, "-Xlinker", archive);
    /* Since then all are part of libc, and naming them would only change what libtool finds. */
    if (!__GLIBC_PREREQ(2, 34))
        TW_WORDS_ADD(&link->after, "-lpthread", "-ldl", "-lrt");
}
