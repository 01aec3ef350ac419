#include "tcc-wrap/compile.h"

#include <string.h>

#include "common/program.h"
#include "tcc-wrap/leave_out.h"

enum dialect {
    GCC_FENTRY,
    GCC,
    CLANG,
    OTHER,
    NO_HOOKS
};

/* Cross-jumping would let two functions share a call of a hook, and so be retired together.
 * Partial inlining would count a call twice, and folding identical code under another's name.
 * Clang has no way to leave out headers, so it always gets hooks after inlining. */
static const char *const hook_flags[][7] = {
    [GCC_FENTRY] = {"-fprofile", "-mfentry", "-minstrument-return=call", "-fno-partial-inlining",
                    "-fno-ipa-icf", "-g1"},
    [GCC] = {"-finstrument-functions", "-finstrument-functions-exclude-file-list=/include/c++/",
             "-fno-crossjumping", "-g1"},
    [CLANG] = {"-finstrument-functions-after-inlining", "-g1", "-fdebug-info-for-profiling"},
    [OTHER] = {"-finstrument-functions"},
    [NO_HOOKS] = {NULL},
};

static bool accepts(const struct tw_command *command, const char *const *flags)
{
    struct tw_words probe = tw_command_compiler_with(command, flags);
    TW_WORDS_ADD(&probe, "-E", "-x", "c", "/dev/null");
    return tw_words_capture(&probe) != NULL;
}

static enum dialect find_dialect(const struct tw_command *command, enum tw_hooks hooks)
{
    bool named_clang = strstr(basename(command->compiler.at[command->compiler.count - 1]), "clang");
    enum dialect dialect = named_clang ? CLANG : hooks == TW_HOOKS_FENTRY ? GCC_FENTRY : GCC;
    while (dialect < NO_HOOKS && !accepts(command, hook_flags[dialect]))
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

static void leave_out_files(struct tw_words *flags, const struct tw_command *command,
                            const struct tw_options *options)
{
    struct tw_words wanted = {0}, patterns = {0};
    TW_WORDS_ADD(&wanted, "/usr/include/", "/usr/local/include/", "/lib/gcc/", "/lib64/gcc/");
    if (!options->headers)
        TW_WORDS_ADD(&wanted, ".h", ".H", ".tcc", ".tpp", ".txx", ".ipp", ".inl");
    for (const char **word = command->language.at; word && *word; word++)
        if (strcmp(*word, "-isystem") == 0 && word[1] && word[1][0] == '/')
            tw_words_add(&wanted, tw_format("%s/", word[1]));
    for (size_t i = 0; i < wanted.count; i++)
        add_file_pattern(&patterns, command, wanted.at[i]);
    tw_add_filtered_files(&patterns, command, options);
    tw_words_add(flags, tw_format("-finstrument-functions-exclude-file-list=%s",
                                  tw_words_join(&patterns, ',')));
}

void tw_add_include_flags(struct tw_words *flags)
{
    TW_WORDS_ADD(flags, "-idirafter", tw_installed("include"));
}

void tw_add_hook_flags(struct tw_words *flags, const struct tw_command *command,
                       const struct tw_options *options)
{
    static const char *const debug_only[] = {"-g1", NULL};
    if (tw_words_have(&command->expanded, "-ffreestanding"))
        return;
    if (options->hooks == TW_HOOKS_NONE || tw_filter_has_sources(command, options)) {
        tw_words_add_all(flags, accepts(command, debug_only) ? debug_only : NULL);
        return;
    }
    enum dialect dialect = find_dialect(command, options->hooks);
    const char *compiler = command->compiler.at[command->compiler.count - 1];
    if (dialect == NO_HOOKS && accepts(command, NULL))
        tw_complain("warning: %s rejects -finstrument-functions; building with wrappers and "
                    "sampling only",
                    compiler);
    if (options->hooks == TW_HOOKS_FENTRY && (dialect == GCC || dialect == OTHER))
        tw_complain("warning: %s has no hooks after inlining; using -finstrument-functions",
                    compiler);
    tw_words_add_all(flags, hook_flags[dialect]);
    if (dialect == GCC) {
        leave_out_files(flags, command, options);
        tw_add_filtered_functions(flags, command, options);
    }
}

void tw_add_link_time_hook_flags(struct tw_words *flags, const struct tw_command *command,
                                 const struct tw_options *options)
{
    if (options->hooks == TW_HOOKS_FENTRY && accepts(command, hook_flags[GCC_FENTRY]))
        tw_words_add_all(flags, hook_flags[GCC_FENTRY]);
}
