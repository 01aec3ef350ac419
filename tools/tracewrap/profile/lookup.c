#include "profile/lookup.h"

#include "common/names.h"
#include "common/spelling.h"
#include "common/trim.h"

enum {
    MOST_LISTED = 8
};

enum match {
    EXACTLY,
    BUT_FOR_PARAMETERS,
    BY_ITS_END,
    IN_ANY_CASE,
    IN_PART,
    NOT_AT_ALL
};

/* The caller frees what these three return. */
static char *stem_of(const char *name)
{
    struct tw_span stem = tw_name_stem(name);
    return tw_format("%.*s", (int)stem.length, stem.start);
}

/* ns::Vec::at, for ns::Vec<int>::at[abi:cxx11] */
static char *without_arguments(const char *stem)
{
    char *plain = tw_format("%s", stem), *out = plain;
    int depth = 0;
    for (; *stem && (depth || strncmp(stem, "::operator", 10) != 0); stem++) {
        depth += *stem == '<' || strncmp(stem, "[abi:", 5) == 0 || (depth && *stem == '[');
        if (!depth)
            *out++ = *stem;
        depth -= depth && (*stem == '>' || *stem == ']');
    }
    memmove(out, stem, strlen(stem) + 1);
    return plain;
}

/* Without debug information, a Fortran procedure has the underscore of its symbol. */
static char *plain_name(const char *stem)
{
    char *plain = without_arguments(stem);
    size_t length = strlen(plain);
    if (length > 1 && plain[length - 1] == '_')
        plain[length - 1] = '\0';
    return plain;
}

static bool ends_in(const char *name, const char *typed, bool in_any_case)
{
    size_t length = strlen(name), wanted = strlen(typed);
    if (wanted > length || (wanted < length && name[length - wanted - 1] != ':'))
        return false;
    return (in_any_case ? strcasecmp : strcmp)(name + length - wanted, typed) == 0;
}

/* The name of an OpenMP construct ends in that of the function which it is in. */
static enum match match_of(const struct tw_function *function, const char *typed)
{
    const char *name = function->name;
    if (strcmp(name, typed) == 0)
        return EXACTLY;
    enum match match = *typed && strcasestr(name, typed) ? IN_PART : NOT_AT_ALL;
    if (function->is_construct || function->is_outlined)
        return strcasecmp(name, typed) == 0 ? IN_ANY_CASE : match;
    char *stem = stem_of(name), *plain = plain_name(stem);
    for (int in_any_case = 1; in_any_case >= 0; in_any_case--)
        if (ends_in(name, typed, in_any_case) || ends_in(stem, typed, in_any_case) ||
            ends_in(plain, typed, in_any_case))
            match = in_any_case ? IN_ANY_CASE : BY_ITS_END;
    match = strcmp(stem, typed) == 0 ? BUT_FOR_PARAMETERS : match;
    free(stem);
    free(plain);
    return match;
}

bool tw_may_be_named(const struct tw_function *function, const char *name)
{
    char *copy = tw_format("%s", name);
    enum match match = match_of(function, tw_trim(copy));
    free(copy);
    return match != NOT_AT_ALL;
}

/* The body of a region has no times or lines of its own, so the region stands for it. */
static int *best_matches(const struct tw_model *model, const char *typed)
{
    int *found = NULL;
    bool *is_found = tw_zeroed(arrlenu(model->functions) + 1, sizeof *is_found);
    enum match best = IN_PART;
    TW_EACH (index, model->ranking) {
        const struct tw_function *function = &model->functions[*index];
        int meant = function->construct == TW_NONE ? *index : function->construct;
        enum match match = match_of(function, typed);
        if (match > best)
            continue;
        while (match < best && arrlen(found) > 0)
            is_found[arrpop(found)] = false;
        best = match;
        if (!is_found[meant])
            arrput(found, meant);
        is_found[meant] = true;
    }
    free(is_found);
    return found;
}

/* NULL if they all go by one name. */
static char *explain_ambiguity(const struct tw_model *model, const char *typed, const int *found)
{
    struct {
        char *key;
        int value;
    } *stems = NULL;
    sh_new_arena(stems);
    TW_EACH (index, found) {
        char *stem = stem_of(model->functions[*index].name);
        shput(stems, stem, 0);
        free(stem);
    }
    char *message = NULL;
    if (shlen(stems) > 1)
        message = tw_format("%td functions have \"%s\" in their names; give enough to tell which:",
                            shlen(stems), typed);
    for (ptrdiff_t i = 0; message && i < shlen(stems) && i <= MOST_LISTED; i++)
        tw_append(&message, "%s %s", i ? "," : "", i < MOST_LISTED ? stems[i].key : "...");
    shfree(stems);
    return message;
}

/* What was typed is compared with each name in full, and with its last part. */
static char *explain_miss(const struct tw_model *model, const char *typed)
{
    struct tw_nearest nearest = {.typed = typed};
    const char *meant = NULL;
    TW_EACH (index, model->ranking) {
        const char *name = model->functions[*index].name;
        char *stem = stem_of(name), *plain = plain_name(stem), *bare = tw_bare_name(plain);
        size_t before = meant ? nearest.distance : SIZE_MAX;
        tw_nearest_consider(&nearest, name);
        tw_nearest_consider(&nearest, plain);
        tw_nearest_consider(&nearest, bare);
        if (nearest.name && nearest.distance < before)
            nearest.name = meant = name;
        free(bare);
        free(plain);
        free(stem);
    }
    char *stem = meant ? stem_of(meant) : NULL;
    char *message =
        stem ? tw_format("the run has no function or region called \"%s\"; did you mean %s?", typed,
                         stem)
             : tw_format(
                   "the run has no function or region called \"%s\"; `tracewrap report --tree` "
                   "shows their names",
                   typed);
    free(stem);
    return message;
}

int *tw_look_up(const struct tw_model *model, const char *name, char **error)
{
    char *copy = tw_format("%s", name), *typed = tw_trim(copy);
    int *found = best_matches(model, typed);
    *error = found ? explain_ambiguity(model, typed, found) : explain_miss(model, typed);
    if (*error)
        arrfree(found);
    free(copy);
    return found;
}
