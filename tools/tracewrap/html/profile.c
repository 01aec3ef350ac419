/* The model as the page wants it. Every list has a limit, and keeps its weightiest entries. If the
 * result is still too large, all limits are halved. */
#include <math.h>

#include "html/builder.h"
#include "profile/wait_analysis.h"

enum {
    MOST_FUNCTIONS = 4096, /* apart from those that something else names */
    MOST_PAIRS = 32768,
    MOST_MISPLACEMENTS = 3,
    CALLS_IN_MARGIN = 3, /* beside the call that stands for many short ones */
};

static json_t *run_json(struct tw_html_builder *builder)
{
    const struct tw_model *model = builder->model;
    const struct tw_run *run = &model->run;
    json_t *warnings = json_array();
    TW_EACH (warning, run->warnings)
        json_array_append_new(warnings, tw_html_text(*warning));
    char *trust = tw_trust_text(model), *crowding = tw_crowding_text(model);
    json_t *json = json_pack(
        "{s:o, s:o, s:o, s:b, s:o, s:o, s:i, s:i, s:i, s:o}", "trust", tw_html_text(trust),
        "crowding", tw_html_text(crowding ? crowding : ""), "program", tw_html_text(run->program),
        "complete", run->complete, "wall_s", tw_json_real(run->wall_s), "active_s",
        tw_json_real(run->active_s), "ranks", run->ranks, "processes",
        (int)arrlen(model->processes), "threads", (int)run->threads, "warnings", warnings);
    free(trust);
    free(crowding);
    return json;
}

static int index_of(const struct tw_model *model, const struct tw_function *function)
{
    return function ? (int)(function - model->functions) : TW_NONE;
}

/* The section that shows a finding, if no single moment does. */
static const char *section_for(const struct tw_finding *finding)
{
    switch (finding->kind) {
    case TW_FINDING_MEMORY:
        return "over-time";
    case TW_FINDING_IDLE_WORKERS:
    case TW_FINDING_SHARED_CPUS:
    case TW_FINDING_QUOTA:
    case TW_FINDING_BUSY_HOST:
    case TW_FINDING_STOPPED:
        return "balance";
    case TW_FINDING_DEVICE_ON_CPUS:
        return "devices";
    default:
        return "";
    }
}

static struct tw_html_subject subject_of(const struct tw_model *model,
                                         const struct tw_finding *finding)
{
    const struct tw_times *times = finding->work ? &finding->work->times : NULL;
    /* These are about many short calls, which the longest is not like. */
    bool is_about_usual =
        times && times->calls &&
        (finding->kind == TW_FINDING_SMALL_REGIONS || finding->kind == TW_FINDING_SMALL_LAUNCHES);
    return (struct tw_html_subject){
        .weight = TW_HTML_FINDING,
        .work = index_of(model, finding->work),
        .call = index_of(model, finding->call),
        .site = finding->site ? (int)(finding->site - model->nodes) : TW_NONE,
        .thread = TW_NONE,
        .ranks = finding->ranks,
        .threads = finding->threads,
        .in_like_calls = finding->work != finding->call,
        .usual_s = is_about_usual ? times->inclusive_s / (double)times->calls : 0,
        .margin_s = is_about_usual ? CALLS_IN_MARGIN * model->run.wall_s / (double)times->calls : 0,
        .step = tw_html_step_of(model, finding)};
}

static json_t *findings_json(struct tw_html_builder *builder, const struct tw_finding *findings)
{
    const struct tw_model *model = builder->model;
    json_t *list = json_array();
    TW_EACH (finding, findings) {
        char *text = tw_text_and_gain(model, finding);
        const char *section = section_for(finding), *reason = tw_reason_name(finding->reason);
        int place = *section ? TW_NONE : tw_html_place(builder, subject_of(model, finding));
        json_array_append_new(
            list, json_pack("{s:i, s:i, s:s, s:s, s:o, s:o, s:s, s:i}", "work",
                            tw_html_function(builder, index_of(model, finding->work)), "line",
                            finding->line, "kind", tw_finding_kind_name(finding->kind), "reason",
                            reason ? reason : "unknown", "text", tw_html_text(text), "advice",
                            tw_html_text(finding->advice), "section", section, "place", place));
        free(text);
    }
    return list;
}

static json_t *series_json(struct tw_html_builder *builder)
{
    const struct tw_series *all = builder->model->series;
    int kept = builder->choice->series_count =
        tw_html_fit(builder, "counter", arrlen(all), TW_HTML_MOST_ROWS);
    json_t *list = json_array();
    for (const struct tw_series *series = all; kept--; series++)
        json_array_append_new(
            list,
            tw_html_with_columns(builder, json_pack("{s:b}", "is_counter", series->is_counter),
                                 &tw_series_table, series, "name count min mean max last"));
    return list;
}

/* If too many pairs of ranks talk, neighbouring ranks are taken together. */
static json_t *traffic_json(struct tw_html_builder *builder)
{
    const struct tw_messages *messages = builder->model->messages;
    int64_t ranks = 0, most = 1 + MOST_PAIRS / builder->divisor;
    TW_EACH (pair, messages)
        ranks = (int64_t)fmax((double)ranks, fmax(pair->from, pair->to) + 1);
    int64_t group = arrlen(messages) > most ? (int64_t)ceil((double)ranks / sqrt((double)most)) : 1;
    struct cell {
        int64_t key;
        double count, bytes;
    } *cells = NULL;
    TW_EACH (pair, messages) {
        int64_t key = pair->from / group * ranks + pair->to / group;
        if (pair->from < 0 || pair->to < 0)
            continue;
        struct cell sum = hmgets(cells, key);
        hmputs(cells, ((struct cell){key, sum.count + (double)pair->count,
                                     sum.bytes + (double)pair->bytes}));
    }
    json_t *pairs = json_array();
    for (ptrdiff_t i = 0; ranks && i < hmlen(cells); i++) {
        json_int_t from = cells[i].key / ranks * group, to = cells[i].key % ranks * group;
        json_array_append_new(pairs,
                              json_pack("[I, I, f, f]", from, to, cells[i].count, cells[i].bytes));
    }
    hmfree(cells);
    return json_pack("{s:I, s:I, s:o}", "ranks", (json_int_t)ranks, "group", (json_int_t)group,
                     "pairs", pairs);
}

static json_t *efficiency_json(struct tw_html_builder *builder)
{
    const struct tw_efficiency *efficiency = &builder->model->wait_analysis->efficiency;
    return !efficiency->parties
               ? json_null()
               : tw_html_with_columns(builder, json_object(), &tw_efficiency_table, efficiency,
                                      "parallel load_balance communication unblocked");
}

static json_t *placement_json(struct tw_html_builder *builder)
{
    const struct tw_misplacement *all = builder->model->wait_analysis->misplacements;
    json_t *list = json_array();
    for (int i = 0, kept = tw_html_fit(builder, "misplaced host", arrlen(all), MOST_MISPLACEMENTS);
         i < kept; i++)
        json_array_append_new(list, tw_html_text(all[i].text));
    return list;
}

/* Waits name threads, so they come later; everything names functions, so those come last. */
static const struct part {
    const char *key;
    json_t *(*write)(struct tw_html_builder *builder);
} parts[] = {
    {"run", run_json},
    {"nodes", tw_html_nodes},
    {"lines", tw_html_lines},
    {"loops", tw_html_loops},
    {"sources", tw_html_sources},
    {"threads", tw_html_threads},
    {"ending", tw_html_ending},
    {"locks", tw_html_locks},
    {"waits", tw_html_waits},
    {"openmp", tw_html_openmp},
    {"devices", tw_html_devices},
    {"commands", tw_html_commands},
    {"series", series_json},
    {"intervals", tw_html_intervals},
    {"steps", tw_html_steps},
    {"traffic", traffic_json},
    {"efficiency", efficiency_json},
    {"placement", placement_json},
    {"functions", tw_html_functions},
};

/* Inside a script element, only a < can begin anything but text. Takes over `json`. */
static char *without_tags(char *json)
{
    struct tw_text_buffer safe;
    FILE *out = tw_text_buffer_begin(&safe);
    if (!json)
        tw_die("out of memory");
    for (const char *at = json; *at; at++)
        if (*at == '<')
            fputs("\\u003c", out);
        else
            putc_unlocked(*at, out);
    free(json);
    return tw_text_buffer_finish(&safe);
}

static char *build_profile(struct tw_html_builder *builder, const struct tw_finding *findings)
{
    const struct tw_model *model = builder->model;
    builder->places = tw_zeroed(arrlenu(model->functions) + 1, sizeof *builder->places);
    builder->left_out = json_object();
    TW_SHORTEN(builder->choice->subjects, 0);
    for (int i = 0; i < arrlen(model->ranking) && i <= MOST_FUNCTIONS / builder->divisor; i++)
        tw_html_function(builder, model->ranking[i]);
    json_t *profile = json_pack("{s:o, s:o}", "findings", findings_json(builder, findings),
                                "left_out", builder->left_out);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        json_object_set_new(profile, parts[i].key, parts[i].write(builder));
    char *json = without_tags(json_dumps(profile, JSON_COMPACT | JSON_REAL_PRECISION(12)));
    json_decref(profile);
    free(builder->places);
    arrfree(builder->functions);
    return json;
}

char *tw_html_profile(const struct tw_export *export, const struct tw_finding *findings,
                      size_t room, struct tw_html_choice *choice)
{
    const struct tw_model *model = export->model;
    *choice =
        (struct tw_html_choice){.nodes = tw_zeroed(arrlenu(model->nodes), sizeof(int)),
                                .threads = tw_zeroed(arrlenu(model->threads) + 1, sizeof(int))};
    for (int divisor = 1;; divisor *= 2) {
        char *json = build_profile(
            &(struct tw_html_builder){model, choice, export->sources, .divisor = divisor},
            findings);
        if (strlen(json) <= room || divisor > TW_HTML_MOST_NODES)
            return json;
        free(json);
    }
}
