#include "common/names.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

/* An OpenMP body, f._omp_fn.0, is a function of its own. */
struct tw_span tw_symbol_base(const char *symbol)
{
    static const char outlined[] = "._omp_fn.";
    const char *body = strstr(symbol, outlined);
    const char *from = body ? body + strlen(outlined) : symbol + (*symbol == '.');
    return (struct tw_span){symbol, (size_t)(from - symbol) + strcspn(from, ".@")};
}

static const char *start_of_parameters(const char *name)
{
    const char *close = strrchr(name, ')');
    if (!close || strpbrk(close, ":>}"))
        return NULL;
    int depth = 0;
    for (const char *c = close; c > name; c--) {
        depth += (*c == ')') - (*c == '(');
        if (depth == 0)
            return c;
    }
    return NULL;
}

struct tw_span tw_name_stem(const char *name)
{
    const char *end = start_of_parameters(name), *start = name;
    if (!end)
        return (struct tw_span){name, strlen(name)};
    int depth = 0;
    for (const char *c = name; c < end; c++) {
        bool at_name = c == name || c[-1] == ':' || c[-1] == ' ';
        if (depth == 0 && at_name && strncmp(c, "operator", 8) == 0)
            break;
        depth += (strchr("(<[{", *c) != NULL) - (strchr(")>]}", *c) != NULL);
        if (depth == 0 && *c == ' ' && strncmp(c, " const::", 8) != 0)
            start = c + 1;
    }
    return (struct tw_span){start, (size_t)(end - start)};
}

bool tw_fortran_name(const char *symbol, char *name, size_t size)
{
    const char *separator = strncmp(symbol, "__", 2) == 0 ? strstr(symbol + 2, "_MOD_") : NULL;
    return separator && (size_t)snprintf(name, size, "%.*s::%s", (int)(separator - symbol - 2),
                                         symbol + 2, separator + strlen("_MOD_")) < size;
}

bool tw_is_fortran(const char *path)
{
    static const char endings[][5] = {".f",   ".for", ".ftn", ".fpp", ".f77",
                                      ".f90", ".f95", ".f03", ".f08"};
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < sizeof endings / sizeof *endings; i++)
        if (strcasecmp(dot, endings[i]) == 0)
            return true;
    return false;
}
