/* The model as the page wants it. Every list has a limit, and keeps its weightiest entries. If the
 * result is still too large, all limits are halved. */
#include <jansson.h>
#include <math.h>

#include "analysis/study.h"
#include "analysis/tracks.h"
#include "analysis/units.h"
#include "report/html/html.h"

enum {
    MOST_NODES = 32768,
    MOST_FUNCTIONS = 4096, /* apart from those that something else names */
    MOST_LINES = 8192,
    MOST_THREADS = 4096,
    MOST_ROWS = 512, /* of locks, waits, regions and counters */
    MOST_PAIRS = 32768,
    MOST_SITES = 3,
    LONGEST_TEXT = 1000,
    LONGEST_ENDING = 100 * 1000,
};

struct draft {
    const struct tw_model *model;
    struct tw_html_choice *choice;
    int divisor;
    int *functions; /* an array of those that have been named */
    int *places;    /* by function: 1 + its index in that */
    json_t *left_out;
};

static json_t *real(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *text(const char *whole)
{
    char *part = tw_valid_text(whole ? whole : "", LONGEST_TEXT);
    json_t *string = json_sprintf("%s%s", part, strlen(part) == LONGEST_TEXT ? "..." : "");
    free(part);
    return string ? string : json_string("?");
}

static json_t *where(const char *file, int line, const char *otherwise)
{
    char *place = file ? tw_format("%s:%d", file, line) : NULL;
    json_t *string = text(place ? place : otherwise);
    free(place);
    return string;
}

/* How many of `count` things there is room for. */
static int fitting(struct draft *draft, const char *noun, ptrdiff_t count, int most)
{
    int room = 1 + most / draft->divisor, kept = count < room ? (int)count : room;
    json_object_set_new(draft->left_out, noun, json_integer(count - kept));
    return kept;
}

static int function_index(struct draft *draft, int function)
{
    if (function == TW_NONE)
        return TW_NONE;
    if (!draft->places[function]) {
        arrput(draft->functions, function);
        draft->places[function] = (int)arrlen(draft->functions);
    }
    return draft->places[function] - 1;
}

static int function_at(struct draft *draft, int node)
{
    return node == TW_NONE ? TW_NONE : function_index(draft, draft->model->nodes[node].function);
}

/* The numbers below `count`, in the order that `compare` gives. The caller frees them. */
static int *sorted_indices(ptrdiff_t count, int (*compare)(const void *, const void *, void *),
                           void *all)
{
    int *indices = tw_zeroed((size_t)count + 1, sizeof *indices);
    for (int i = 0; i < count; i++)
        indices[i] = i;
    qsort_r(indices, (size_t)count, sizeof *indices, compare, all);
    return indices;
}

static json_t *run_json(struct draft *draft)
{
    const struct tw_model *model = draft->model;
    const struct tw_run *run = &model->run;
    json_t *warnings = json_array();
    int retired = 0;
    TW_EACH (function, model->functions)
        retired += function->retired;
    TW_EACH (warning, run->warnings)
        json_array_append_new(warnings, text(*warning));
    return json_pack("{s:o, s:b, s:o, s:o, s:i, s:i, s:i, s:o, s:i, s:f, s:f, s:o, s:o}", "program",
                     text(run->program), "complete", run->complete, "wall_s", real(run->wall_s),
                     "active_s", real(run->active_s), "ranks", run->ranks, "processes",
                     (int)arrlen(model->processes), "threads", (int)arrlen(model->threads),
                     "overhead_percent", real(run->overhead_percent), "retired", retired,
                     "lost_events", (double)run->lost_events, "samples", (double)run->samples,
                     "sample_hz", real((double)run->samples / run->sampled_s), "warnings",
                     warnings);
}

static json_t *findings_json(struct draft *draft, const struct tw_finding *findings)
{
    json_t *list = json_array();
    TW_EACH (finding, findings) {
        int work = finding->work ? (int)(finding->work - draft->model->functions) : TW_NONE;
        json_array_append_new(list,
                              json_pack("{s:s, s:o, s:i}", "kind", finding->kind, "text",
                                        text(finding->text), "work", function_index(draft, work)));
    }
    return list;
}

/* ---- Paths, functions and lines ---- */

static json_t *nodes_json(struct draft *draft)
{
    const struct tw_node *nodes = draft->model->nodes;
    int *order = sorted_indices(arrlen(nodes), tw_compare_nodes, (void *)nodes);
    int *index = draft->choice->nodes,
        kept = fitting(draft, "call path", arrlen(nodes), MOST_NODES);
    json_t *list = json_pack("[[i, i, i, i, o]]", TW_NONE, TW_NONE, 0, 0,
                             real(nodes[TW_ROOT].times.estimated_inclusive_s));
    for (int i = TW_ROOT + 1; i < arrlen(nodes); i++)
        index[i] = TW_NONE;
    for (int i = 0; i < kept; i++) {
        const struct tw_node *node = &nodes[order[i]];
        if (order[i] == TW_ROOT || index[node->parent] == TW_NONE)
            continue;
        index[order[i]] = (int)json_array_size(list);
        json_array_append_new(
            list, json_pack("[i, i, f, o, o]", index[node->parent], function_at(draft, order[i]),
                            (double)node->times.calls, real(node->times.estimated_self_s),
                            real(node->times.estimated_inclusive_s)));
    }
    for (int i = TW_ROOT + 1; i < arrlen(nodes); i++)
        if (index[i] == TW_NONE)
            index[i] = index[nodes[i].parent];
    free(order);
    return list;
}

static const char *kind_name(const struct tw_function *function)
{
    switch (function->kind) {
    case TW_KIND_MPI:
        return "mpi";
    case TW_KIND_LOCK:
        return "lock";
    case TW_KIND_BARRIER:
        return "barrier";
    case TW_KIND_WAIT:
        return tw_is_join(function) ? "join" : "condition";
    default:
        return "work";
    }
}

static json_t *functions_json(struct draft *draft)
{
    const struct tw_model *model = draft->model;
    double *critical_s = tw_zeroed(arrlenu(model->functions) + 1, sizeof *critical_s);
    json_t *list = json_array();
    TW_EACH (entry, model->study->critical)
        critical_s[entry->function + 1] = entry->time_s;
    TW_EACH (index, draft->functions) {
        const struct tw_function *function = &model->functions[*index];
        const struct tw_times *times = &function->times;
        bool whole = tw_is_fully_timed(function);
        bool moved = fabs(times->estimated_self_s - times->self_s) > 0.005 * times->self_s;
        const char *home = function->kind == TW_KIND_REGION ? "region" : function->module;
        json_array_append_new(
            list,
            json_pack("{s:o, s:s, s:o, s:f, s:o, s:o, s:b, s:b, s:o}", "name", text(function->name),
                      "kind", kind_name(function), "where",
                      where(function->file, function->line, home), "calls", (double)times->calls,
                      "self_s", real(times->estimated_self_s), "total_s",
                      real(times->estimated_inclusive_s), "whole", whole, "estimated",
                      !whole || moved, "critical_s", real(critical_s[*index + 1])));
    }
    json_object_set_new(draft->left_out, "function",
                        json_integer(arrlen(model->functions) - arrlen(draft->functions)));
    free(critical_s);
    return list;
}

static int by_line_time(const void *a, const void *b, void *lines)
{
    const struct tw_line *all = lines;
    return TW_ORDER(all[*(const int *)b].total_s, all[*(const int *)a].total_s);
}

static json_t *lines_json(struct draft *draft)
{
    struct tw_line *lines = draft->model->lines;
    int *order = sorted_indices(arrlen(lines), by_line_time, lines);
    json_t *list = json_array();
    for (int i = 0, kept = fitting(draft, "source line", arrlen(lines), MOST_LINES); i < kept;
         i++) {
        const struct tw_line *line = &lines[order[i]];
        json_array_append_new(
            list,
            json_pack("{s:i, s:o, s:o, s:o}", "func", function_index(draft, line->function),
                      "where", where(line->file ? basename(line->file) : NULL, line->line, ""),
                      "self_s", real(line->self_s), "total_s", real(line->total_s)));
    }
    free(order);
    return list;
}

/* ---- Threads ---- */

/* Main threads first. */
static int by_thread_weight(const void *a, const void *b, void *threads)
{
    const struct tw_thread *left = (struct tw_thread *)threads + *(const int *)a;
    const struct tw_thread *right = (struct tw_thread *)threads + *(const int *)b;
    int order = TW_ORDER(left->number > 0, right->number > 0);
    return order ? order : TW_ORDER(right->time_s - right->wait_s, left->time_s - left->wait_s);
}

static int by_thread_name(const void *a, const void *b, void *whole)
{
    const struct tw_model *model = whole;
    const struct tw_thread *left = &model->threads[*(const int *)a];
    const struct tw_thread *right = &model->threads[*(const int *)b];
    int order =
        TW_ORDER(model->processes[left->process].rank, model->processes[right->process].rank);
    order = order ? order : TW_ORDER(left->process, right->process);
    return order ? order : TW_ORDER(left->number, right->number);
}

static json_t *thread_json(const struct tw_model *model, int index)
{
    const struct tw_thread *thread = &model->threads[index];
    const struct tw_process *process = &model->processes[thread->process];
    const double *waiting_s = thread->waiting_s, idle_s = waiting_s[TW_KIND_WAIT];
    double joining_s = model->tracks ? fmin(idle_s, model->tracks->tracks[index].joining_s) : 0;
    return json_pack("{s:i, s:i, s:I, s:o, s:o, s:{s:o, s:o, s:o, s:o, s:o, s:o}}", "rank",
                     process->rank, "pid", process->pid, "number", (json_int_t)thread->number,
                     "name", text(thread->name), "host", text(process->host), "states", "work",
                     real(fmax(0, thread->time_s - thread->wait_s)), "mpi",
                     real(waiting_s[TW_KIND_MPI]), "lock", real(waiting_s[TW_KIND_LOCK]), "barrier",
                     real(waiting_s[TW_KIND_BARRIER]), "condition", real(idle_s - joining_s),
                     "join", real(joining_s));
}

static json_t *threads_json(struct draft *draft)
{
    const struct tw_model *model = draft->model;
    int *order = sorted_indices(arrlen(model->threads), by_thread_weight, model->threads);
    int kept = fitting(draft, "thread", arrlen(model->threads), MOST_THREADS);
    json_t *list = json_array();
    qsort_r(order, (size_t)kept, sizeof *order, by_thread_name, (void *)model);
    for (int i = 0; i < arrlen(model->threads); i++)
        draft->choice->threads[order[i]] = i < kept ? i : TW_NONE;
    for (int i = 0; i < kept; i++)
        json_array_append_new(list, thread_json(model, order[i]));
    draft->choice->thread_count = kept;
    free(order);
    return list;
}

/* ---- Waiting ---- */

static json_t *site_json(struct draft *draft, int node, const char *file, int line, double wait_s)
{
    return json_pack("{s:i, s:o, s:o}", "func", function_at(draft, node), "where",
                     where(file, line, ""), "wait_s", real(wait_s));
}

static json_t *lock_json(struct draft *draft, const struct tw_lock *lock)
{
    json_t *sites = json_array(), *holders = json_array();
    TW_EACH (site, lock->sites)
        if (site - lock->sites < MOST_SITES)
            json_array_append_new(sites, site_json(draft, draft->model->nodes[site->node].parent,
                                                   site->file, site->line, site->wait_s));
    TW_EACH (holder, lock->holders)
        if (holder - lock->holders < MOST_SITES)
            json_array_append_new(holders, site_json(draft, holder->node, holder->file,
                                                     holder->line, holder->caused_wait_s));
    return json_pack("{s:o, s:o, s:f, s:f, s:o, s:o, s:o}", "name", text(lock->name), "kind",
                     text(lock->kind), "acquisitions", (double)lock->acquisitions, "contended",
                     (double)lock->contended, "wait_s", real(lock->wait_s), "sites", sites,
                     "holders", holders);
}

static json_t *locks_json(struct draft *draft)
{
    const struct tw_model *model = draft->model;
    json_t *list = json_array();
    for (int i = 0, kept = fitting(draft, "lock", arrlen(model->lock_ranking), MOST_ROWS); i < kept;
         i++)
        json_array_append_new(list, lock_json(draft, &model->locks[model->lock_ranking[i]]));
    return list;
}

/* Waits in one call for one piece of work, over all who waited. */
struct wait_row {
    struct wait_key {
        int kind, call, thread, work;
    } key;
    double wait_s;
    int *ranks;
    bool for_work;
};

static int by_row_weight(const void *a, const void *b, void *rows)
{
    const struct wait_row *left = (struct wait_row *)rows + *(const int *)a;
    const struct wait_row *right = (struct wait_row *)rows + *(const int *)b;
    int order = left->for_work - right->for_work;
    return order ? order : TW_ORDER(right->wait_s, left->wait_s);
}

static json_t *wait_json(struct draft *draft, const struct wait_row *row)
{
    const struct wait_key *key = &row->key;
    char *waiters = row->ranks ? tw_numbered("rank", row->ranks) : NULL;
    json_t *object =
        json_pack("{s:s, s:o, s:o, s:i, s:i, s:i}", "kind",
                  tw_wait_kind_name((enum tw_wait_kind)key->kind), "wait_s", real(row->wait_s),
                  "waiters", text(waiters), "call", function_index(draft, key->call), "thread",
                  key->thread == TW_NONE ? TW_NONE : draft->choice->threads[key->thread], "work",
                  function_index(draft, key->work));
    free(waiters);
    return object;
}

static json_t *waits_json(struct draft *draft)
{
    const struct tw_model *model = draft->model;
    struct wait_row *rows = NULL;
    json_t *list = json_array();
    TW_EACH (wait, model->waits) {
        struct wait_key key = {(int)wait->kind, model->nodes[wait->node].function,
                               wait->cause_thread, model->nodes[wait->cause_node].function};
        if (hmgeti(rows, key) < 0)
            hmputs(rows, ((struct wait_row){key, .for_work = tw_is_waiting_for_work(wait)}));
        struct wait_row *row = hmgetp(rows, key);
        row->wait_s += wait->wait_s;
        if (model->processes[wait->process].rank >= 0)
            arrput(row->ranks, model->processes[wait->process].rank);
    }
    int *order = sorted_indices(hmlen(rows), by_row_weight, rows);
    for (int i = 0, kept = fitting(draft, "wait", hmlen(rows), MOST_ROWS); rows && i < kept; i++)
        json_array_append_new(list, wait_json(draft, &rows[order[i]]));
    for (ptrdiff_t i = 0; i < hmlen(rows); i++)
        arrfree(rows[i].ranks);
    hmfree(rows);
    free(order);
    return list;
}

static json_t *openmp_json(struct draft *draft)
{
    const struct tw_parallel *regions = draft->model->openmp.regions;
    int kept = fitting(draft, "OpenMP region", arrlen(regions), MOST_ROWS);
    json_t *list = json_array();
    for (const struct tw_parallel *region = regions; kept--; region++)
        json_array_append_new(
            list, json_pack("{s:i, s:f, s:f, s:o, s:o, s:o, s:o, s:i}", "func",
                            function_index(draft, region->function), "instances",
                            (double)region->instances, "threads", (double)region->threads, "wall_s",
                            real(region->wall_s), "time_s", real(region->time_s), "wait_s",
                            real(region->wait_s), "barrier_s", real(region->barrier_s), "cause",
                            function_at(draft, region->cause_node)));
    return list;
}

/* ---- The rest ---- */

static json_t *series_json(struct draft *draft)
{
    const struct tw_series *all = draft->model->series;
    int kept = draft->choice->series_count = fitting(draft, "counter", arrlen(all), MOST_ROWS);
    json_t *list = json_array();
    for (const struct tw_series *series = all; kept--; series++)
        json_array_append_new(
            list, json_pack("{s:o, s:b, s:f, s:o, s:o, s:o, s:o}", "name", text(series->name),
                            "is_counter", series->is_counter, "count", (double)series->count, "min",
                            real(series->min), "mean", real(series->sum / (double)series->count),
                            "max", real(series->max), "last", real(series->last)));
    return list;
}

/* If too many pairs of ranks talk, neighbouring ranks are taken together. */
static json_t *traffic_json(struct draft *draft)
{
    const struct tw_messages *messages = draft->model->messages;
    int64_t ranks = 0, most = 1 + MOST_PAIRS / draft->divisor;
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

static json_t *efficiency_json(struct draft *draft)
{
    const struct tw_efficiency *efficiency = &draft->model->study->efficiency;
    return !efficiency->parties
               ? json_null()
               : json_pack("{s:o, s:o}", "load_balance", real(efficiency->load_balance),
                           "communication", real(efficiency->communication));
}

static json_t *placement_json(struct draft *draft)
{
    const struct tw_misplacement *all = draft->model->study->misplacements;
    json_t *list = json_array();
    for (int i = 0, kept = fitting(draft, "misplaced host", arrlen(all), MOST_SITES); i < kept; i++)
        json_array_append_new(list, text(all[i].text));
    return list;
}

static json_t *ending_json(struct draft *draft)
{
    char *whole = tw_html_ending(draft->model), *part = tw_valid_text(whole, LONGEST_ENDING);
    json_t *string = json_string(part);
    free(whole);
    free(part);
    return string ? string : json_string("");
}

/* Waits name threads, so they come later; everything names functions, so those come last. */
static const struct part {
    const char *key;
    json_t *(*write)(struct draft *draft);
} parts[] = {
    {"run", run_json},
    {"ending", ending_json},
    {"nodes", nodes_json},
    {"lines", lines_json},
    {"threads", threads_json},
    {"locks", locks_json},
    {"waits", waits_json},
    {"openmp", openmp_json},
    {"series", series_json},
    {"traffic", traffic_json},
    {"efficiency", efficiency_json},
    {"placement", placement_json},
    {"functions", functions_json},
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

static char *write_draft(struct draft *draft, const struct tw_finding *findings)
{
    const struct tw_model *model = draft->model;
    draft->places = tw_zeroed(arrlenu(model->functions) + 1, sizeof *draft->places);
    draft->left_out = json_object();
    for (int i = 0; i < arrlen(model->ranking) && i <= MOST_FUNCTIONS / draft->divisor; i++)
        function_index(draft, model->ranking[i]);
    json_t *profile = json_pack("{s:o, s:o}", "findings", findings_json(draft, findings),
                                "left_out", draft->left_out);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        json_object_set_new(profile, parts[i].key, parts[i].write(draft));
    char *json = without_tags(json_dumps(profile, JSON_COMPACT | JSON_REAL_PRECISION(12)));
    json_decref(profile);
    free(draft->places);
    arrfree(draft->functions);
    return json;
}

char *tw_html_profile(const struct tw_model *model, const struct tw_finding *findings, size_t room,
                      struct tw_html_choice *choice)
{
    *choice =
        (struct tw_html_choice){.nodes = tw_zeroed(arrlenu(model->nodes), sizeof(int)),
                                .threads = tw_zeroed(arrlenu(model->threads) + 1, sizeof(int))};
    for (int divisor = 1;; divisor *= 2) {
        char *json = write_draft(&(struct draft){model, choice, .divisor = divisor}, findings);
        if (strlen(json) <= room || divisor > MOST_NODES)
            return json;
        free(json);
    }
}
