#include "analysis/brief_names.h"

#include "common/names.h"

/* What follows the parameters stays if it is ours, as in "f(int) [coroutine]". */
static char *without_parameters(const char *name, bool keeps_start)
{
    struct tw_span stem = tw_name_stem(name);
    const char *start = keeps_start ? name : stem.start, *end = stem.start + stem.length;
    const char *after = *end ? strrchr(end, ')') + 1 : end, *note = strstr(after, " [");
    bool is_call_operator = stem.length >= 8 && strncmp(end - 8, "operator", 8) == 0;
    if (stem.length == 0 || is_call_operator || (*after && *after != ' ') || strstr(name, ") or "))
        return tw_format("%s", name);
    return tw_format("%.*s%s", (int)(end - start), start, note ? note : "");
}

char *tw_brief_name(const struct tw_function *function)
{
    if (function->kind != TW_KIND_FUNCTION && function->kind != TW_KIND_KERNEL &&
        !function->is_construct)
        return tw_format("%s", function->name);
    return without_parameters(function->name, function->is_construct);
}

static void replace(char **name, char *other)
{
    free(*name);
    *name = other;
}

void tw_make_names_brief(struct tw_model *model)
{
    struct {
        char *key;
        const char *value; /* the one name that is shortened to it, or NULL for several */
    } *origins = NULL;
    char **briefs = NULL;
    TW_EACH (function, model->functions) {
        char *brief = tw_brief_name(function);
        arrput(briefs, brief);
        const char *origin = shgeti(origins, brief) < 0 ? function->name : shget(origins, brief);
        shput(origins, brief, origin && strcmp(origin, function->name) == 0 ? origin : NULL);
    }
    for (ptrdiff_t i = 0; i < arrlen(briefs); i++) {
        struct tw_function *function = &model->functions[i];
        if (!shget(origins, briefs[i]) || strcmp(briefs[i], function->name) == 0)
            continue;
        replace(&function->signature, function->name);
        function->name = tw_format("%s", briefs[i]);
    }
    TW_EACH (region, model->openmp.regions)
        replace(&region->name, without_parameters(region->name, false));
    shfree(origins);
    tw_free_texts(briefs);
}
