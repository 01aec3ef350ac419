#include "symbols/loops/syntax.h"

#include <ctype.h>
#include <regex.h>

#include "base/containers.h"

enum {
    LONGEST_LOOP = 5000 /* lines */
};

enum pattern {
    C_LOOP,
    FORTRAN_LOOP,
    FORTRAN_END,
    FORTRAN_DIRECTIVE,
    PATTERNS
};

/* Where the pattern's first group starts in the line, or NULL if it does not match. */
static const char *match(enum pattern pattern, const char *line)
{
    static const char *const sources[PATTERNS] = {
        [C_LOOP] = "^[^\"/#*]*\\<((for|while) *\\(|do *(\\{|$))",
        [FORTRAN_LOOP] = "^[ 0-9]*(do( +[a-z0-9]| *$| *!)|\\w+ *: *do\\>)",
        [FORTRAN_END] = "^[ 0-9]*(end *do\\>)",
        [FORTRAN_DIRECTIVE] = "^( *!|[c*])(dir|gcc)?\\$"};
    static regex_t compiled[PATTERNS];
    static bool is_compiled[PATTERNS];
    if (!is_compiled[pattern] && regcomp(&compiled[pattern], sources[pattern],
                                         REG_EXTENDED | (pattern == C_LOOP ? 0 : REG_ICASE)))
        tw_die("out of memory");
    is_compiled[pattern] = true;
    regmatch_t groups[2];
    return regexec(&compiled[pattern], line, 2, groups, 0) == 0 ? line + groups[1].rm_so : NULL;
}

/* A loop of the old kind, DO 10, ends at its label, which several may share. */
static int end_in_fortran(const struct tw_source_text *text, int first)
{
    long *labels = NULL; /* of the open loops; 0 for none */
    int line = first;
    for (; line <= arrlen(text->lines) && line < first + LONGEST_LOOP; line++) {
        const char *words = text->lines[line - 1], *start = match(FORTRAN_LOOP, words);
        long label = strtol(words, NULL, 10);
        ptrdiff_t open = arrlen(labels);
        while (label && arrlen(labels) > 0 && arrlast(labels) == label)
            (void)arrpop(labels);
        if (start)
            arrput(labels,
                   strchr(start, ':') && !isspace(start[2]) ? 0 : strtol(start + 2, NULL, 10));
        else if (open > 0 && arrlen(labels) == open && match(FORTRAN_END, words))
            (void)arrpop(labels);
        if (arrlen(labels) == 0)
            break;
    }
    bool is_closed = labels && arrlen(labels) == 0;
    arrfree(labels);
    return is_closed ? line : 0;
}

/* A place in C or C++ text. */
struct c_scanner {
    const struct tw_source_text *text;
    int line;
    const char *at;
};

/* The next character that is not a space, nor in a comment, a directive or quotes; 0 at the end. */
static char next_in_c(struct c_scanner *scanner)
{
    for (bool in_comment = false;;) {
        const char *at = scanner->at;
        if (!*at || (!in_comment && (*at == '#' || strncmp(at, "//", 2) == 0))) {
            if (scanner->line == arrlen(scanner->text->lines))
                return '\0';
            scanner->at = scanner->text->lines[scanner->line++];
        } else if (strncmp(at, in_comment ? "*/" : "/*", 2) == 0) {
            in_comment = !in_comment;
            scanner->at += 2;
        } else if (!in_comment && (*at == '"' || *at == '\'')) {
            for (scanner->at++; *scanner->at && *scanner->at++ != *at;)
                scanner->at += scanner->at[-1] == '\\' && *scanner->at;
        } else if (*scanner->at++ != ' ' && !in_comment) {
            return *at;
        }
    }
}

static int end_in_c(const struct tw_source_text *text, int first)
{
    struct c_scanner scanner = {text, first, match(C_LOOP, text->lines[first - 1])};
    bool awaits_while = scanner.at && *scanner.at == 'd';
    int depth = 0;
    for (char c; scanner.at && scanner.line < first + LONGEST_LOOP && (c = next_in_c(&scanner));) {
        depth += (c == '(' || c == '{') - (c == ')' || c == '}');
        if (depth > 0 || (c != ';' && (c != '}' || awaits_while)))
            continue;
        struct c_scanner after = scanner;
        if (!next_in_c(&after) || strncmp(after.at - 1, "else", 4) != 0)
            return scanner.line;
    }
    return 0;
}

int tw_end_of_loop(const struct tw_source_text *text, int line)
{
    if (line < 1 || line > arrlen(text->lines))
        return 0;
    return text->is_fortran ? end_in_fortran(text, line) : end_in_c(text, line);
}

bool tw_is_directive(const struct tw_source_text *text, int line)
{
    if (line < 1 || line > arrlen(text->lines))
        return false;
    const char *words = text->lines[line - 1];
    if (text->is_fortran)
        return match(FORTRAN_DIRECTIVE, words);
    while (line > 1 && *text->lines[line - 2] && strchr(text->lines[line - 2], '\0')[-1] == '\\')
        words = text->lines[--line - 1];
    return words[strspn(words, " ")] == '#';
}
