/* The model as the page wants it. Every list has a limit, and keeps its weightiest entries. If the
 * result is still too large, all limits are halved. */
#include <math.h>

#include "html/draft.h"
#include "profile/wait_analysis.h"

enum {
    MOST_FUNCTIONS = 4096, /* apart from those that something else names */
    MOST_PAIRS = 32768,
    MOST_MISPLACEMENTS = 3,
    LONGEST_ENDING = 100 * 1000,
};

static json_t *run_json(struct tw_sketch *sketch)
{
    const struct tw_model *model = sketch->model;
    const struct tw_run *run = &model->run;
    json_t *warnings = json_array();
    TW_EACH (warning, run->warnings)
        json_array_append_new(warnings, tw_html_text(*warning));
    char *trust = tw_trust_text(model), *crowding = tw_crowding_text(model);
    json_t *json =
        json_pack("{s:o, s:o, s:o, s:b, s:o, s:o, s:i, s:i, s:i, s:o}", "trust",
                  tw_html_text(trust), "crowding", tw_html_text(crowding ? crowding : ""),
                  "program", tw_html_text(run->program), "complete", run->complete, "wall_s",
                  tw_json_real(run->wall_s), "active_s", tw_json_real(run->active_s), "ranks",
                  run->ranks, "processes", (int)arrlen(model->processes), "threads",
                  (int)arrlen(model->threads), "warnings", warnings);
    free(trust);
    free(crowding);
    return json;
}

static json_t *findings_json(struct tw_sketch *sketch, const struct tw_finding *findings)
{
    json_t *list = json_array();
    TW_EACH (finding, findings) {
        int work = finding->work ? (int)(finding->work - sketch->model->functions) : TW_NONE;
        json_array_append_new(list, json_pack("{s:s, s:o, s:i}", "kind", finding->kind, "text",
                                              tw_html_text(finding->text), "work",
                                              tw_sketch_function(sketch, work)));
    }
    return list;
}

static json_t *series_json(struct tw_sketch *sketch)
{
    const struct tw_series *all = sketch->model->series;
    int kept = sketch->choice->series_count =
        tw_sketch_fit(sketch, "counter", arrlen(all), TW_HTML_MOST_ROWS);
    json_t *list = json_array();
    for (const struct tw_series *series = all; kept--; series++)
        json_array_append_new(
            list, json_pack("{s:o, s:b, s:f, s:o, s:o, s:o, s:o}", "name",
                            tw_html_text(series->name), "is_counter", series->is_counter, "count",
                            (double)series->count, "min", tw_json_real(series->min), "mean",
                            tw_json_real(series->sum / (double)series->count), "max",
                            tw_json_real(series->max), "last", tw_json_real(series->last)));
    return list;
}

/* If too many pairs of ranks talk, neighbouring ranks are taken together. */
static json_t *traffic_json(struct tw_sketch *sketch)
{
    const struct tw_messages *messages = sketch->model->messages;
    int64_t ranks = 0, most = 1 + MOST_PAIRS / sketch->divisor;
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

static json_t *efficiency_json(struct tw_sketch *sketch)
{
    const struct tw_efficiency *efficiency = &sketch->model->study->efficiency;
    return !efficiency->parties
               ? json_null()
               : json_pack("{s:o, s:o}", "load_balance", tw_json_real(efficiency->load_balance),
                           "communication", tw_json_real(efficiency->communication));
}

static json_t *placement_json(struct tw_sketch *sketch)
{
    const struct tw_misplacement *all = sketch->model->study->misplacements;
    json_t *list = json_array();
    for (int i = 0, kept = tw_sketch_fit(sketch, "misplaced host", arrlen(all), MOST_MISPLACEMENTS);
         i < kept; i++)
        json_array_append_new(list, tw_html_text(all[i].text));
    return list;
}

static json_t *ending_json(struct tw_sketch *sketch)
{
    char *whole = tw_html_ending(sketch->model), *part = tw_valid_text(whole, LONGEST_ENDING);
    json_t *string = json_string(part);
    free(whole);
    free(part);
    return string ? string : json_string("");
}

/* Waits name threads, so they come later; everything names functions, so those come last. */
static const struct part {
    const char *key;
    json_t *(*write)(struct tw_sketch *sketch);
} parts[] = {
    {"run", run_json},
    {"ending", ending_json},
    {"nodes", tw_sketch_nodes},
    {"lines", tw_sketch_lines},
    {"threads", tw_sketch_threads},
    {"locks", tw_sketch_locks},
    {"waits", tw_sketch_waits},
    {"openmp", tw_sketch_openmp},
    {"series", series_json},
    {"traffic", traffic_json},
    {"efficiency", efficiency_json},
    {"placement", placement_json},
    {"functions", tw_sketch_functions},
};

/* Inside a script element, only a < can begin anything but text. Takes over `json`. */
static char *without_tags(char *json)
{
    struct tw_draft safe;
    FILE *out = tw_draft_begin(&safe);
    if (!json)
        tw_die("out of memory");
    for (const char *at = json; *at; at++)
        if (*at == '<')
            fputs("\\u003c", out);
        else
            putc_unlocked(*at, out);
    free(json);
    return tw_draft_finish(&safe);
}

static char *write_sketch(struct tw_sketch *sketch, const struct tw_finding *findings)
{
    const struct tw_model *model = sketch->model;
    sketch->places = tw_zeroed(arrlenu(model->functions) + 1, sizeof *sketch->places);
    sketch->left_out = json_object();
    for (int i = 0; i < arrlen(model->ranking) && i <= MOST_FUNCTIONS / sketch->divisor; i++)
        tw_sketch_function(sketch, model->ranking[i]);
    json_t *profile = json_pack("{s:o, s:o}", "findings", findings_json(sketch, findings),
                                "left_out", sketch->left_out);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        json_object_set_new(profile, parts[i].key, parts[i].write(sketch));
    char *json = without_tags(json_dumps(profile, JSON_COMPACT | JSON_REAL_PRECISION(12)));
    json_decref(profile);
    free(sketch->places);
    arrfree(sketch->functions);
    return json;
}

char *tw_html_profile(const struct tw_model *model, const struct tw_finding *findings, size_t room,
                      struct tw_html_choice *choice)
{
    *choice =
        (struct tw_html_choice){.nodes = tw_zeroed(arrlenu(model->nodes), sizeof(int)),
                                .threads = tw_zeroed(arrlenu(model->threads) + 1, sizeof(int))};
    for (int divisor = 1;; divisor *= 2) {
        char *json = write_sketch(&(struct tw_sketch){model, choice, .divisor = divisor}, findings);
        if (strlen(json) <= room || divisor > TW_HTML_MOST_NODES)
            return json;
        free(json);
    }
}
