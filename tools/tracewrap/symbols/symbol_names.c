#include "symbols/symbol_names.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <string.h>

#include "base/containers.h"
#include "base/strings.h"
#include "common/names.h"

enum {
    MOST_FOLDED_NAMES = 4
};

char *tw_demangle(const char *symbol)
{
    struct tw_span base = tw_symbol_base(symbol);
    char fortran[256], *plain = tw_format("%.*s", (int)base.length, base.start);
    char *name = cplus_demangle_v3(plain, DMGL_PARAMS | DMGL_ANSI), *result = tw_valid_copy(name);
    if (name)
        tw_append(&result, "%s", tw_coroutine_part(symbol));
    else if (tw_fortran_name(plain, fortran, sizeof fortran))
        result = tw_valid_copy(fortran);
    free(plain);
    free(name);
    return result;
}

char *tw_symbol_name(const struct tw_symbol *symbol)
{
    struct tw_span base = tw_symbol_base(symbol->name);
    char *name = tw_demangle(symbol->name);
    return name ? name : tw_valid_text(base.start, base.length);
}

/* As a library spells one function for several Fortran compilers: solve, solve_ and SOLVE. */
static bool are_spellings(const char *a, const char *b)
{
    while (*a && tolower((unsigned char)*a) == tolower((unsigned char)*b))
        a++, b++;
    return !a[strspn(a, "_")] && !b[strspn(b, "_")];
}

static char **distinct_names(const struct tw_symbol *symbols, size_t count)
{
    char **names = NULL;
    for (size_t i = count; i-- > 0 && arrlen(names) <= MOST_FOLDED_NAMES;) {
        char *name = symbols[i].may_be_folded ? tw_symbol_name(&symbols[i]) : NULL;
        bool is_new = name != NULL;
        TW_EACH (known, names)
            is_new = is_new && !are_spellings(*known, name);
        if (is_new)
            arrput(names, name);
        else
            free(name);
    }
    return names;
}

char *tw_folded_name(const struct tw_binary *binary, const struct tw_symbol *symbol)
{
    size_t count;
    const struct tw_symbol *symbols = tw_binary_aliases(binary, symbol, &count);
    char **names = count > 1 ? distinct_names(symbols, count) : NULL, *joined = NULL;
    for (int i = 0; arrlen(names) > 1 && i < arrlen(names); i++)
        tw_append(&joined, "%s%s", i ? " or " : "", i < MOST_FOLDED_NAMES ? names[i] : "others");
    tw_free_texts(names);
    return joined;
}
