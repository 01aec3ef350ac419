#include "tcc-wrap/inline.h"

#include <ctype.h>
#include <string.h>

#include "common/names.h"
#include "tcc-wrap/tokens.h"
#include "util/program.h"

/* ---- What rules out both ways ---- */

/* A hook needs an unwind table, its data within reach, and a stack like any other call's. One who
 * asks for -finstrument-functions may have hooks of their own, and a GPU has none of ours. */
static bool is_against_inline_hooks(const char *word)
{
    return TW_IS_AMONG(word, "-mred-zone", "-fshrink-wrap", "-fno-asynchronous-unwind-tables",
                       "-mcmodel=large", "-fsplit-stack", "-finstrument-functions",
                       "-finstrument-functions-once", "-fopenacc",
                       "-mno-accumulate-outgoing-args") ||
           (tw_starts_with(word, "-foffload") && strcmp(word, "-foffload=disable") != 0);
}

static bool has_word(const struct tw_command *command, bool (*is_wanted)(const char *word))
{
    for (const char **word = command->expanded.at; word && *word; word++)
        if (is_wanted(*word))
            return true;
    return false;
}

/* A hook's call would overwrite the red zone. And frames are told apart by their stack pointers, so
 * a function's frame must be made before its entry hook, and not grow for a call's arguments. */
static struct tw_words frame_flags(void)
{
    struct tw_words flags = {0};
    tw_words_add(&flags, "-fno-shrink-wrap");
    if (strcmp(TW_MACHINE, "x86_64") == 0)
        TW_WORDS_ADD(&flags, "-mno-red-zone", "-maccumulate-outgoing-args");
    return flags;
}

/* ---- The plugin ---- */

static bool add_plugin(struct tw_words *flags, const struct tw_command *command)
{
    const char *plugin = tw_installed("lib/tracewrap/inline_hooks.so");
    /* Other launchers compile on other machines. */
    for (size_t i = 0; i + 1 < command->compiler.count; i++)
        if (strcmp(basename(command->compiler.at[i]), "ccache") != 0)
            return false;
    struct tw_words wanted = frame_flags();
    tw_words_add(&wanted, tw_format("-fplugin=%s", plugin));
    if (!tw_is_regular_file(plugin) || !tw_command_accepts(command, wanted.at))
        return false;
    tw_words_add_all(flags, wanted.at);
    return true;
}

/* ---- The header ---- */

/* Nothing may come before a module's first line, and the header must be allowed its tricks. */
/* Under LTO, GCC 15 does not say which inlined function a hook from the header is in. */
static bool is_against_header(const char *word)
{
    return tw_starts_with(word, "-fmodule") || tw_starts_with(word, "-traditional") ||
           strcmp(word, "-flto") == 0 || tw_starts_with(word, "-flto=") ||
           TW_IS_AMONG(word, "-Wsystem-headers", "-fpreprocessed", "-fdirectives-only");
}

enum {
    DEEPEST_PARENTHESES = 64
};

/* A pass over a source's preprocessed text. */
struct survey {
    bool is_c, suits;
    bool in_libc, forces_inlining; /* libc does so only for functions that get no hooks */
    enum {
        OTHER,
        NAME,         /* an identifier that could be a function's */
        SETTING,      /* `target` or `optimize` */
        SETTING_OPEN, /* that, and a parenthesis */
        PARAMETERS,   /* the end of the parentheses after a NAME */
    } last;
    int braces, parentheses;
    bool follows_name[DEEPEST_PARENTHESES];
};

static bool could_name_function(const char *token)
{
    return (isalpha((unsigned char)*token) || strchr("_$\\", *token) || *token & 0x80) &&
           !TW_IS_AMONG(token, "if", "else", "for", "while", "do", "switch", "return", "sizeof",
                        "__attribute__", "__extension__");
}

/* GCC refuses to inline a hook into a function for another processor, and one that is optimised
 * differently may not learn its name. Nested functions may share a name. The program's own calls of
 * a hook would be taken for their caller's. */
static void read_token(void *context, const char *token)
{
    struct survey *survey = context;
    bool was_name = survey->last == NAME || survey->last == SETTING;
    if (tw_starts_with(token, "__cyg_profile_func_") ||
        (*token == '"' && survey->last == SETTING_OPEN) ||
        (*token == '{' && survey->is_c && survey->braces > 0 && survey->last == PARAMETERS))
        survey->suits = false;
    survey->forces_inlining |=
        !survey->in_libc &&
        TW_IS_AMONG(token, "always_inline", "__always_inline__", "flatten", "__flatten__");
    survey->braces += (*token == '{') - (*token == '}');
    if (*token == '(') {
        survey->follows_name[survey->parentheses++ % DEEPEST_PARENTHESES] = was_name;
        survey->last = survey->last == SETTING ? SETTING_OPEN : OTHER;
    } else if (*token == ')' && survey->parentheses > 0) {
        bool ends_parameters = survey->follows_name[--survey->parentheses % DEEPEST_PARENTHESES];
        survey->last = ends_parameters ? PARAMETERS : OTHER;
    } else if (TW_IS_AMONG(token, "target", "__target__", "optimize", "__optimize__")) {
        survey->last = SETTING;
    } else {
        survey->last = could_name_function(token) ? NAME : OTHER;
    }
}

/* A header that comes first keeps GCC from using a precompiled one. */
static struct survey read_preprocessed(char *text)
{
    struct survey survey = {.is_c = true, .suits = text != NULL};
    bool is_compilers = false; /* those headers undo their own pragmas */
    while (text && survey.suits) {
        char *line = strsep(&text, "\n");
        if (tw_starts_with(line, "# "))
            survey.in_libc = strstr(line, "/usr/include/") != NULL;
        if (tw_starts_with(line, "# "))
            is_compilers = strstr(line, "/lib/gcc") || strstr(line, "/lib64/gcc/") ||
                           strstr(line, "/include/c++/");
        else if (tw_starts_with(line, "#define __cplusplus "))
            survey.is_c = false;
        else if (tw_starts_with(line, "#pragma GCC pch_preprocess"))
            survey.suits = false;
        else if (!is_compilers && line[0] == '#')
            survey.suits = !tw_starts_with(line, "#pragma GCC target") &&
                           !tw_starts_with(line, "#pragma GCC optimize");
        else if (!is_compilers)
            tw_read_tokens(line, read_token, &survey);
    }
    return survey;
}

/* Compiles the header's own two functions as the source will be, and looks for their names. */
static bool names_functions(const struct tw_command *command, const struct tw_words *flags,
                            const char *header, bool is_c)
{
    const char *assembly = TW_TRY_SOURCE(command, flags, header, "-D__TRACEWRAP_TRIAL", "-S", "-x",
                                         is_c ? "c" : "c++");
    return assembly && !strstr(assembly, "__cyg_profile_func_exit") &&
           strstr(assembly, is_c ? "\"__tracewrap_inner\"" : "__tracewrap_innerv\"") &&
           strstr(assembly, is_c ? "\"__tracewrap_outer\"" : "__tracewrap_outerv\"");
}

static void add_header(struct tw_words *flags, const struct tw_command *command)
{
    const char *header = tw_installed("lib/tracewrap/inline_hooks.h");
    struct tw_words wanted = frame_flags(), trial = {0};
    bool has_c = false, has_cxx = false, by_symbol = false;
    if (command->precompiles || !tw_is_regular_file(header) || has_word(command, is_against_header))
        return;
    for (size_t i = 0; i < command->sources.count; i++) {
        const char *source = command->sources.at[i];
        struct survey survey =
            read_preprocessed(tw_is_fortran(source) ? NULL
                                                    : TW_TRY_SOURCE(command, flags, source, "-E",
                                                                    "-dD", "-fpch-preprocess"));
        if (!survey.suits)
            return;
        has_c |= survey.is_c;
        has_cxx |= !survey.is_c;
        by_symbol |= survey.is_c && survey.forces_inlining;
    }
    if (by_symbol)
        tw_words_add(&wanted, "-D__TRACEWRAP_BY_SYMBOL");
    tw_words_add(&trial, "-finstrument-functions");
    tw_words_add_all(&trial, wanted.at);
    if ((has_c && !names_functions(command, &trial, header, true)) ||
        (has_cxx && !names_functions(command, &trial, header, false)))
        return;
    tw_words_add_all(flags, wanted.at);
    TW_WORDS_ADD(flags, "-include", header);
}

/* Flags that are printed for no source in particular may go to any compiler, so they get neither.
 */
void tw_add_inline_hook_flags(struct tw_words *hook_flags, const struct tw_command *command)
{
    if (command->sources.count && !has_word(command, is_against_inline_hooks) &&
        !add_plugin(hook_flags, command))
        add_header(hook_flags, command);
}
