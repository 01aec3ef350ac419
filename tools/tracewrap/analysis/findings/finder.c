#include "analysis/findings/finder.h"

#include "analysis/brief_names.h"

const char *tw_phrase_keep(struct tw_finder *finder, char *text)
{
    arrput(finder->scraps, text);
    return text;
}

const char *tw_phrase_share_of(struct tw_finder *finder, double time_s, double all_s)
{
    return TW_PHRASE("%s (%s of the time)", tw_seconds(time_s).text,
                     tw_percent(time_s, all_s).text);
}

const char *tw_phrase_share(struct tw_finder *finder, double time_s)
{
    return tw_phrase_share_of(finder, time_s, finder->model->run.active_s);
}

static const char *name_at(struct tw_finder *finder, const struct tw_function *function,
                           const char *file, int line)
{
    if (function->kind == TW_KIND_REGION)
        return TW_PHRASE("region \"%s\"", function->name);
    const char *name = tw_phrase_keep(finder, tw_brief_name(function));
    if (function->kind == TW_KIND_KERNEL)
        return TW_PHRASE("kernel %s", name);
    if (function->kind == TW_KIND_TRANSFER)
        return TW_PHRASE("the %s", name);
    if (file)
        return TW_PHRASE("%s (%s:%d)", name, basename(file), line);
    if (function->module && !strstr(function->name, function->module))
        return TW_PHRASE("%s (%s)", name, function->module);
    return name;
}

const char *tw_phrase_name(struct tw_finder *finder, const struct tw_function *function)
{
    return name_at(finder, function, function->file, function->line);
}

const char *tw_phrase_main_caller(struct tw_finder *finder, const struct tw_function *function)
{
    const struct tw_model *model = finder->model;
    double *time_s = tw_zeroed(arrlenu(model->functions), sizeof *time_s);
    int index = (int)(function - model->functions), caller = TW_NONE;
    TW_EACH (node, model->nodes) {
        int parent = node->function == index
                         ? model->nodes[tw_program_node(model, node->parent)].function
                         : TW_NONE;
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

const char *tw_phrase_who(struct tw_finder *finder, int *ranks, int *threads)
{
    const char *which_ranks = ranks ? tw_phrase_keep(finder, tw_ranks_text(ranks)) : NULL;
    if (!threads)
        return ranks ? which_ranks : "one thread or another";
    const char *which_threads = tw_phrase_keep(finder, tw_numbered("thread", threads));
    return ranks ? TW_PHRASE("%s of %s", which_threads, which_ranks) : which_threads;
}

const char *tw_phrase_why(const struct tw_finder *finder, enum tw_reason reason)
{
    static const char *const phrases[] = {[TW_REASON_WORK] = "",
                                          [TW_REASON_NO_CPU] = ", without a CPU",
                                          [TW_REASON_BLOCKED] = ", asleep or in I/O",
                                          [TW_REASON_KERNEL] = ", in the kernel",
                                          [TW_REASON_UNKNOWN] = ""};
    if (reason == TW_REASON_KERNEL && finder->model->devices.list)
        return ", in the operating system"; /* to tell it from a device's kernels */
    return phrases[reason];
}

const char *tw_phrase_latecomer(struct tw_finder *finder, const struct tw_finding *finding,
                                double caused_s, const char *work)
{
    if (caused_s <= 0)
        return "";
    return TW_PHRASE(
        " %s, %s %s still in %s%s.%s", tw_phrase_part(finder, caused_s, finding->time_s),
        tw_phrase_who(finder, finding->ranks, finding->threads),
        arrlen(finding->threads) > 1 ? "were" : "was", work, tw_phrase_why(finder, finding->reason),
        finding->threads ? "" : " This is jitter: no one thread is to blame.");
}
