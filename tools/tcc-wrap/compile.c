#include "tcc-wrap/compile.h"

#include <string.h>

#include "tcc-wrap/inline.h"
#include "tcc-wrap/leave_out.h"
#include "tcc-wrap/obstacles.h"
#include "util/program.h"

#define FILE_LIST "-finstrument-functions-exclude-file-list=/include/c++/"

enum dialect {
    GCC_FENTRY,
    GCC,
    CLANG,
    OTHER,
    NO_HOOKS
};

/* Cross-jumping would let two functions share a call of a hook, and so be retired together.
 * Partial inlining would count a call twice, and folding identical code under another's name.
 * The call of __return__ overwrites the red zone, where unwind tables may still place a register.
 * Clang has no way to leave out headers, so it always gets hooks after inlining. */
static const char *const hook_flags[][7] = {
    [GCC_FENTRY] = {"-fprofile", "-mfentry", "-minstrument-return=call", "-fno-partial-inlining",
                    "-fno-ipa-icf", "-mno-red-zone"},
    [GCC] = {"-finstrument-functions", FILE_LIST, "-fno-crossjumping"},
    [CLANG] = {"-finstrument-functions-after-inlining", "-fdebug-info-for-profiling"},
    [OTHER] = {"-finstrument-functions"},
    [NO_HOOKS] = {NULL},
};

static enum dialect find_dialect(const struct tw_command *command, enum tw_hooks hooks)
{
    bool named_clang = strstr(tw_command_compiler_name(command), "clang");
    enum dialect dialect = named_clang ? CLANG : hooks == TW_HOOKS_FENTRY ? GCC_FENTRY : GCC;
    while (dialect < NO_HOOKS && !tw_command_accepts(command, hook_flags[dialect]))
        dialect++;
    return dialect;
}

static bool occurs_in_a_source(const struct tw_command *command, const char *pattern)
{
    for (size_t i = 0; i < command->sources.count; i++)
        if (strstr(command->sources.at[i], pattern))
            return true;
    return false;
}

/* Such a source also has functions that register and launch kernels, which get no hooks. */
static bool is_from_nvcc(const struct tw_command *command)
{
    return occurs_in_a_source(command, ".cudafe1.");
}

/* GCC leaves out every file whose path contains a pattern. So where a source is in a directory such
 * as my.hpc, ".h" gives way to "a.h", "b.h" and so on, less "y.h". */
static void add_file_pattern(struct tw_words *patterns, const struct tw_command *command,
                             const char *pattern)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    if (strchr(pattern, ','))
        return;
    if (!occurs_in_a_source(command, pattern))
        tw_words_add(patterns, pattern);
    else if (pattern[0] == '.')
        for (const char *letter = letters; *letter; letter++)
            add_file_pattern(patterns, command, tw_format("%c%s", *letter, pattern));
}

static struct tw_words unhooked_files(const struct tw_command *command,
                                      const struct tw_options *options)
{
    struct tw_words wanted = {0}, patterns = {0};
    TW_WORDS_ADD(&wanted, "/usr/include/", "/usr/local/include/", "/lib/gcc/", "/lib64/gcc/");
    if (is_from_nvcc(command))
        TW_WORDS_ADD(&wanted, ".stub.c", "/crt/");
    if (!options->headers)
        TW_WORDS_ADD(&wanted, ".h", ".H", ".tcc", ".tpp", ".txx", ".ipp", ".inl");
    for (const char **word = command->language.at; word && *word; word++)
        if (strcmp(*word, "-isystem") == 0 && word[1] && word[1][0] == '/')
            tw_words_add(&wanted, tw_format("%s/", word[1]));
    for (size_t i = 0; i < wanted.count; i++)
        add_file_pattern(&patterns, command, wanted.at[i]);
    tw_add_filtered_files(&patterns, command, options);
    return patterns;
}

static void add_hooks_around(struct tw_words *flags, const struct tw_command *command,
                             struct tw_obstacle obstacle)
{
    bool has_fentry = tw_command_accepts(command, hook_flags[GCC_FENTRY]);
    if (obstacle.is_coroutine)
        tw_complain("note: %s has coroutines, which -finstrument-functions breaks; %s",
                    obstacle.source,
                    has_fentry ? "using --trace-hooks=fentry" : "its functions are only sampled");
    if (has_fentry) {
        tw_words_add_all(flags, hook_flags[GCC_FENTRY]);
        tw_words_add(flags, "-Wno-error=invalid-pch"); /* it was made for the other hooks */
    }
}

static void add_gcc_hooks(struct tw_words *flags, const struct tw_command *command,
                          const struct tw_options *options)
{
    struct tw_words hooks = {0}, unhooked = unhooked_files(command, options);
    for (const char *const *flag = hook_flags[GCC]; *flag; flag++)
        tw_words_add(&hooks, strcmp(*flag, FILE_LIST) != 0
                                 ? *flag
                                 : tw_format("%s,%s", *flag, tw_words_join(&unhooked, ',')));
    if (is_from_nvcc(command))
        tw_words_add(&hooks, "-finstrument-functions-exclude-function-list=__nv_");
    struct tw_obstacle obstacle = tw_find_obstacle(command, &hooks, &unhooked, options->headers);
    if (obstacle.source) {
        add_hooks_around(flags, command, obstacle);
        return;
    }
    /* The runtime can match a C++ function to a filter only by the address of its code. */
    bool filters_all = tw_add_filtered_functions(&hooks, command, options);
    if (filters_all && options->hooks != TW_HOOKS_CALLS)
        tw_add_inline_hook_flags(&hooks, command);
    tw_words_add_all(flags, hooks.at);
}

/* Printed flags may end up behind a -g that is not in sight, which -g1 would lower. */
static const char *debug_flag(const struct tw_command *command, const struct tw_options *options)
{
    for (const char **word = command->expanded.at; word && *word; word++)
        if (TW_IS_AMONG(*word, "-g", "-g0", "-g1", "-g2", "-g3", "-gline-tables-only") ||
            tw_starts_with(*word, "-ggdb") || tw_starts_with(*word, "-gdwarf"))
            return NULL;
    return options->print == TW_PRINT_NOTHING ? "-g1" : "-g";
}

static void warn_of_dialect(const struct tw_command *command, enum tw_hooks hooks,
                            enum dialect dialect)
{
    const char *compiler = tw_command_compiler_name(command);
    if (dialect == NO_HOOKS && tw_command_accepts(command, NULL))
        tw_complain("warning: %s rejects -finstrument-functions; building with wrappers and "
                    "sampling only",
                    compiler);
    if (hooks == TW_HOOKS_FENTRY && (dialect == GCC || dialect == OTHER))
        tw_complain("warning: %s has no hooks after inlining; using -finstrument-functions",
                    compiler);
}

void tw_add_hook_flags(struct tw_words *flags, const struct tw_command *command,
                       const struct tw_options *options)
{
    if (tw_words_have(&command->expanded, "-ffreestanding") ||
        occurs_in_a_source(command, "/crt/link.stub")) /* nvcc's own */
        return;
    bool wanted = !tw_filter_has_sources(command, options) && options->hooks != TW_HOOKS_NONE;
    enum dialect dialect = wanted ? find_dialect(command, options->hooks) : NO_HOOKS;
    const char *const debug[] = {debug_flag(command, options), NULL};
    if (wanted)
        warn_of_dialect(command, options->hooks, dialect);
    if (dialect < OTHER || tw_command_accepts(command, debug))
        tw_words_add_all(flags, debug);
    /* trace.mk cannot always tell whether a recipe compiles or links. */
    if (dialect == CLANG && options->print != TW_PRINT_NOTHING)
        tw_words_add(flags, "-Qunused-arguments");
    if (dialect == GCC)
        add_gcc_hooks(flags, command, options);
    else
        tw_words_add_all(flags, hook_flags[dialect]);
}

void tw_add_link_time_hook_flags(struct tw_words *flags, const struct tw_command *command,
                                 const struct tw_options *options)
{
    if (options->hooks == TW_HOOKS_FENTRY && tw_command_accepts(command, hook_flags[GCC_FENTRY]))
        tw_words_add_all(flags, hook_flags[GCC_FENTRY]);
}
