#include "analysis/findings/finder.h"

#include "common/names.h"

enum {
    LONGEST_NAME = 60
};

const char *tw_phrase_keep(struct tw_finder *finder, char *text)
{
    arrput(finder->scraps, text);
    return text;
}

void tw_finding_is_about(struct tw_finder *finder, const struct tw_function *work,
                         const struct tw_function *call, const struct tw_node *site)
{
    struct tw_finding *finding = &arrlast(finder->findings);
    finding->work = work;
    finding->call = call;
    finding->site = site;
}

const char *tw_phrase_share(struct tw_finder *finder, double time_s)
{
    return TW_PHRASE("%s (%s of the time)", tw_seconds(time_s).text,
                     tw_percent(time_s, finder->model->run.active_s).text);
}

static const char *name_at(struct tw_finder *finder, const struct tw_function *function,
                           const char *file, int line)
{
    struct tw_span name = {function->name, strlen(function->name)};
    if (function->kind == TW_KIND_REGION)
        return TW_PHRASE("region \"%s\"", function->name);
    if (name.length > LONGEST_NAME)
        name = tw_name_stem(function->name);
    if (file)
        return TW_PHRASE("%.*s (%s:%d)", (int)name.length, name.start, basename(file), line);
    if (function->module && !strstr(function->name, function->module))
        return TW_PHRASE("%.*s (%s)", (int)name.length, name.start, function->module);
    return TW_PHRASE("%.*s", (int)name.length, name.start);
}

const char *tw_phrase_name(struct tw_finder *finder, const struct tw_function *function)
{
    return name_at(finder, function, function->file, function->line);
}

/* Passes over inlined helpers, unless nothing above them is timed. */
static int timed_caller(const struct tw_model *model, const struct tw_node *node)
{
    int above = node->parent;
    while (above != TW_ROOT && !model->nodes[above].timed)
        above = model->nodes[above].parent;
    return model->nodes[above == TW_ROOT ? node->parent : above].function;
}

const char *tw_phrase_main_caller(struct tw_finder *finder, const struct tw_function *function)
{
    const struct tw_model *model = finder->model;
    double *time_s = tw_zeroed(arrlenu(model->functions), sizeof *time_s);
    int index = (int)(function - model->functions), caller = TW_NONE;
    TW_EACH (node, model->nodes) {
        int parent = node->function == index ? timed_caller(model, node) : TW_NONE;
        if (parent != TW_NONE && parent != index &&
            (time_s[parent] += node->times.estimated_self_s) > function->times.estimated_self_s / 2)
            caller = parent;
    }
    free(time_s);
    if (caller == TW_NONE || model->functions[caller].kind == TW_KIND_FOLDED)
        return "";
    return TW_PHRASE(", mostly under %s", tw_phrase_name(finder, &model->functions[caller]));
}

const char *tw_phrase_place(struct tw_finder *finder, int node, const char *file, int line)
{
    return name_at(finder, tw_node_function(finder->model, node), file, line);
}

const char *tw_phrase_part(struct tw_finder *finder, double part_s, double whole_s)
{
    struct tw_number part = tw_seconds(part_s);
    return strcmp(part.text, tw_seconds(whole_s).text) == 0
               ? "All that time"
               : TW_PHRASE("For %s of that", part.text);
}
