#include "common/filter.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/hash.h"
#include "common/trim.h"

/* A # inside a word is part of a name, as in {lambda()#1}. */
static void cut_comment(char *line)
{
    for (char *c = line; *c; c++)
        if (*c == '#' && (c == line || isspace((unsigned char)c[-1]))) {
            *c = '\0';
            return;
        }
}

/* What follows "KEYWORD " or "KEYWORD:", or NULL. */
static char *after_keyword(char *line, const char *keyword)
{
    size_t length = strlen(keyword);
    if (strncasecmp(line, keyword, length) != 0)
        return NULL;
    char *rest = tw_trim(line + length);
    if (rest[0] == ':' && rest[1] != ':')
        return tw_trim(rest + 1);
    return rest > line + length && *rest ? rest : NULL;
}

/* No function's name has a dot or a slash, but for ..., operator/ and OpenMP's bodies. */
static bool looks_like_file(const char *entry)
{
    return strpbrk(entry, "./") && !strchr(entry, '(') && !strstr(entry, "operator") &&
           !strstr(entry, "._omp_fn");
}

static char *unquote(char *entry)
{
    size_t length = strlen(entry);
    if (length < 2 || !strchr("\"'", entry[0]) || entry[length - 1] != entry[0])
        return entry;
    entry[length - 1] = '\0';
    return tw_trim(entry + 1);
}

static const char *problem_with(enum tw_filter_kind kind, const char *entry)
{
    if (!*entry)
        return "a name is missing";
    bool may_have_stars = strpbrk(entry, "(<") || strstr(entry, "operator");
    if (strpbrk(entry, "*?") && !may_have_stars)
        return "wildcards are not supported; give each name in full";
    if (kind == TW_FILTER_FUNCTION && !may_have_stars && strpbrk(entry, " \t,;\""))
        return "expected one name on a line, as \"function NAME\" or \"file PATH\"";
    return NULL;
}

const char *tw_filter_parse(char *text, size_t size, size_t *line,
                            void (*add)(void *context, enum tw_filter_kind kind, const char *entry),
                            void *context)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    *line = 1;
    if (strlen(text) != size)
        return "it has NUL bytes; save it as UTF-8, not UTF-16";
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    for (; *text; ++*line) {
        char *entry = text;
        text += strcspn(text, "\r\n");
        size_t ending = strncmp(text, "\r\n", 2) == 0 ? 2 : *text != '\0';
        *text = '\0';
        text += ending;
        cut_comment(entry);
        entry = tw_trim(entry);
        if (!*entry)
            continue;
        char *function = after_keyword(entry, "function"), *file = after_keyword(entry, "file");
        enum tw_filter_kind kind =
            file || (!function && looks_like_file(entry)) ? TW_FILTER_FILE : TW_FILTER_FUNCTION;
        entry = unquote(function ? function : file ? file : entry);
        const char *problem = problem_with(kind, entry);
        if (problem)
            return problem;
        add(context, kind, entry);
    }
    return NULL;
}

static uint64_t hash_more(uint64_t hash, struct tw_span name)
{
    for (size_t i = 0; i < name.length; i++)
        if (name.start[i] != ' ' && name.start[i] != '\t')
            hash = tw_hash_byte(hash, (unsigned char)name.start[i]);
    return hash;
}

uint64_t tw_filter_hash(struct tw_span name)
{
    return hash_more(TW_HASH_START, name);
}

int tw_filter_compare(const void *a, const void *b)
{
    uint64_t left = *(const tw_filter_entry *)a, right = *(const tw_filter_entry *)b;
    return (left > right) - (left < right);
}

static bool has_hash(const struct tw_filter *filter, uint64_t hash)
{
    return filter->count &&
           bsearch(&hash, filter->hashes, filter->count, sizeof hash, tw_filter_compare);
}

static bool has(const struct tw_filter *filter, struct tw_span name)
{
    return has_hash(filter, tw_filter_hash(name));
}

/* People write f() for a function that has no overloads. */
static bool has_plain(const struct tw_filter *filter, struct tw_span name)
{
    return has(filter, name) || has_hash(filter, tw_hash_bytes(tw_filter_hash(name), "()", 2));
}

bool tw_filter_has(const struct tw_filter *filter, const char *symbol, const char *demangled)
{
    char fortran[256];
    if (has_plain(filter, tw_symbol_base(symbol)))
        return true;
    if (!demangled)
        return tw_fortran_name(symbol, fortran, sizeof fortran) &&
               has_plain(filter, tw_symbol_base(fortran));
    const char *part = tw_coroutine_part(symbol);
    uint64_t whole = tw_filter_hash((struct tw_span){demangled, strlen(demangled)});
    return has_hash(filter, whole) || has(filter, tw_name_stem(demangled)) ||
           (*part && has_hash(filter, hash_more(whole, (struct tw_span){part, strlen(part)})));
}
