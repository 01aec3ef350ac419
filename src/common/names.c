#include "common/names.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

/* GCC's parts take a pointer to a structure that is named after the coroutine's own symbol:
 * _Z4tickPZ4tickvE14_Z4tickv.Frame.actor. The start is NULL for any other symbol. */
static struct tw_span coroutine_by_frame(const char *symbol)
{
    static const char frame[] = ".Frame";
    const char *end = strchr(symbol, '.');
    if (!end || strncasecmp(end, frame, strlen(frame)) != 0)
        return (struct tw_span){0};
    size_t length = 0;
    for (const char *c = symbol; c < end; c++) {
        if (*c >= '0' && *c <= '9')
            length = 10 * length + (size_t)(*c - '0');
        else if (length == (size_t)(end - c) + strlen(frame))
            return (struct tw_span){c, (size_t)(end - c)};
        else
            length = 0;
    }
    return (struct tw_span){0};
}

const char *tw_coroutine_part(const char *symbol)
{
    if (strstr(symbol, ".actor") || strstr(symbol, ".resume"))
        return " [coroutine]";
    return strstr(symbol, ".destroy") || strstr(symbol, ".cleanup") ? " [coroutine cleanup]" : "";
}

/* An OpenMP body, f._omp_fn.0, is a function of its own. */
struct tw_span tw_symbol_base(const char *symbol)
{
    static const char outlined[] = "._omp_fn.";
    struct tw_span coroutine = coroutine_by_frame(symbol);
    if (coroutine.start)
        return coroutine;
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
