#include "tcc-wrap/obstacles.h"

#include <string.h>

#include "common/names.h"
#include "tcc-wrap/tokens.h"

/* A pass over the preprocessed text of the files that get hooks. */
struct scan {
    bool is_c, knows_coroutines;
    struct declaration {
        bool is_inline, is_static, is_forced, is_gnu;
    } declaration;  /* since the last brace or semicolon */
    int body_depth; /* of braces, inside an inline function */
    bool breaks, has_coroutine;
    bool may_need_constants; /* which only a trial compilation can tell */
};

/* These compile only if inlining makes an argument constant. */
static bool needs_constants(const char *token)
{
    bool of_x86 = tw_starts_with(token, "_mm") || tw_starts_with(token, "__builtin_ia32_");
    bool of_arm = tw_starts_with(token, "__builtin_aarch64_") ||
                  ((token[0] == 'v' || tw_starts_with(token, "sv")) &&
                   (strstr(token, "_lane") || strstr(token, "_n_") || strstr(token, "ext")));
    return of_x86 || of_arm ||
           TW_IS_AMONG(token, "__builtin_va_arg_pack", "__builtin_va_arg_pack_len",
                       "__builtin_constant_p", "__builtin_prefetch", "\"i\"", "\"n\"", "\"I\"");
}

/* GCC itself passes over those that are also always_inline. */
static bool emits_no_symbol(const struct scan *scan)
{
    const struct declaration *it = &scan->declaration;
    return !it->is_static && !it->is_forced && (scan->is_c || it->is_gnu);
}

static void read_token(void *context, const char *token)
{
    struct scan *scan = context;
    struct declaration *it = &scan->declaration;
    if (scan->knows_coroutines && TW_IS_AMONG(token, "co_await", "co_yield", "co_return"))
        scan->has_coroutine = true;
    if (scan->body_depth) {
        scan->body_depth += (*token == '{') - (*token == '}');
        scan->may_need_constants |= needs_constants(token);
    } else if (strchr("{};", *token)) {
        scan->body_depth = *token == '{' && (it->is_inline || it->is_forced);
        scan->breaks |= scan->body_depth && emits_no_symbol(scan);
        *it = (struct declaration){0};
    } else {
        it->is_inline |= TW_IS_AMONG(token, "inline", "__inline", "__inline__");
        it->is_inline &= strcmp(token, "namespace") != 0 || scan->is_c;
        it->is_static |= strcmp(token, "static") == 0;
        it->is_forced |= TW_IS_AMONG(token, "always_inline", "__always_inline__");
        it->is_gnu |= TW_IS_AMONG(token, "gnu_inline", "__gnu_inline__");
        scan->breaks |= TW_IS_AMONG(token, "naked", "__naked__");
    }
}

static bool matches_any(const char *text, const struct tw_words *patterns)
{
    for (size_t i = 0; i < patterns->count; i++)
        if (strstr(text, patterns->at[i]))
            return true;
    return false;
}

static void read_preprocessed(struct scan *scan, char *text, const struct tw_words *unhooked)
{
    bool hooked = true;
    while (text) {
        char *line = strsep(&text, "\n");
        if (tw_starts_with(line, "# "))
            hooked = !matches_any(line, unhooked);
        else if (tw_starts_with(line, "#define __cplusplus "))
            scan->is_c = false;
        else if (tw_starts_with(line, "#define __cpp_impl_coroutine "))
            scan->knows_coroutines = true;
        else if (hooked && line[0] != '#')
            tw_read_tokens(line, read_token, scan);
    }
}

/* Spares most sources the preprocessor. A macro for a keyword is nearly always named after it. */
static bool has_telling_word(const char *source)
{
    const char *text = tw_is_regular_file(source) ? tw_read_text(source, NULL) : NULL;
    return text && (strcasestr(text, "inline") || strcasestr(text, "naked") ||
                    strstr(text, "co_await") || strstr(text, "co_yield") ||
                    strstr(text, "co_return") || strstr(text, ".c\"") || strstr(text, ".inc\""));
}

/* Libraries of coroutines hide the keywords in macros of any name. */
static bool enables_coroutines(const struct tw_words *words)
{
    for (const char **word = words->at; word && *word; word++)
        if (strcmp(*word, "-fcoroutines") == 0 || (strstr(*word, "-std=") && strstr(*word, "++2")))
            return true;
    return false;
}

struct tw_obstacle tw_find_obstacle(const struct tw_command *command,
                                    const struct tw_words *hook_flags,
                                    const struct tw_words *unhooked, bool hooks_headers)
{
    bool reads_all = hooks_headers || enables_coroutines(&command->language);
    for (size_t i = 0; i < command->sources.count; i++) {
        const char *source = command->sources.at[i];
        struct scan scan = {.is_c = true};
        if (tw_is_fortran(source) || !(reads_all || has_telling_word(source)))
            continue;
        read_preprocessed(&scan, TW_TRY_SOURCE(command, NULL, source, "-E", "-dD"), unhooked);
        if (scan.has_coroutine || scan.breaks ||
            (scan.may_need_constants && !TW_TRY_SOURCE(command, hook_flags, source, "-S")))
            return (struct tw_obstacle){source, scan.has_coroutine};
    }
    return (struct tw_obstacle){0};
}
