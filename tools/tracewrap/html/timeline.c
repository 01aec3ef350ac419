/* The page's timeline. If it comes out too large, all its limits are halved. */
#include <inttypes.h>
#include <math.h>

#include "common/hash.h"
#include "export/progress.h"
#include "html/room.h"
#include "html/samples.h"
#include "profile/tracks.h"
#include "replay/coverage.h"

enum {
    MOST_MESSAGES = 12 * 1000, /* over the whole run */
    MESSAGES_AT_FINDING = 4000,
    MESSAGES_AT_ROW = 200,
    MOST_SAMPLES = 40 * 1000,
    SAMPLES_AT_PLACE = 300,
    MOST_SERIES = 12,
    MOST_POINTS = 2000,
};

struct lane {
    struct tw_html_row calls, waits;
    int *stack;  /* an array of the model's nodes */
    int lasting; /* the depth of the calls that its latest event left open and did not begin */
    bool begun;
};

struct point {
    int64_t at;
    int lane;
    double least, most;
};

struct drawing {
    const struct tw_export *export;
    const struct tw_html_choice *choice;
    const struct tw_prescan *prescan;
    struct tw_html_room room;
    struct lane *lanes; /* by the page's index */
    struct tw_interval *critical;
    struct tw_matched_message *messages;
    uint64_t draws;
    struct point *points[MOST_SERIES];
};

static int64_t time_of(const struct drawing *drawing, double at_s)
{
    return tw_html_time(drawing->prescan, at_s);
}

/* Picks about `most` of `all` things. A hash falls in with no period that the program may have. */
static bool is_drawn(struct drawing *drawing, double all, int most)
{
    return ldexp((double)tw_hash_word(++drawing->draws), -64) * all <=
           (double)most / drawing->room.divisor;
}

/* ---- Events ---- */

static int innermost(const struct lane *lane)
{
    return arrlen(lane->stack) ? arrlast(lane->stack) : TW_ROOT;
}

static struct lane *advance(struct drawing *drawing, int thread, double at_s)
{
    const struct tw_model *model = drawing->export->model;
    int index = drawing->choice->threads[thread];
    if (index == TW_NONE)
        return NULL;
    struct lane *lane = &drawing->lanes[index];
    int node = innermost(lane), depth = model->nodes[node].depth;
    bool is_waiting = node == TW_ROOT ? model->threads[thread].is_queue && lane->begun
                                      : tw_is_wait(tw_node_function(model, node));
    tw_html_row_add(&drawing->room, &lane->calls,
                    (struct tw_html_stretch){time_of(drawing, at_s),
                                             lane->begun ? drawing->choice->nodes[node] : TW_NONE,
                                             TW_NONE, is_waiting, depth,
                                             depth < lane->lasting ? depth : lane->lasting});
    lane->lasting = depth;
    lane->begun = true;
    return lane;
}

static void on_enter(void *context, int thread, int node, double at_s)
{
    struct drawing *drawing = context;
    struct lane *lane = advance(drawing, thread, at_s);
    if (lane)
        arrput(lane->stack, node);
    tw_progress(at_s / drawing->prescan->to_s);
}

static void on_exit_call(void *context, const struct tw_interval *call)
{
    struct lane *lane = advance(context, call->thread, call->end_s);
    if (lane)
        (void)arrpop(lane->stack);
}

static void on_gap(void *context, const struct tw_interval *gap)
{
    struct lane *lane = advance(context, gap->thread, gap->begin_s);
    if (lane)
        lane->begun = false;
}

static void add_blank(struct drawing *drawing, struct tw_html_row *row, double until_s)
{
    tw_html_row_add(
        &drawing->room, row,
        (struct tw_html_stretch){time_of(drawing, until_s), .key = TW_NONE, .other = TW_NONE});
}

static void on_wait(void *context, const struct tw_wait_interval *wait)
{
    struct drawing *drawing = context;
    const int *lanes = drawing->choice->threads;
    if (lanes[wait->waiting.thread] == TW_NONE)
        return;
    struct tw_html_row *row = &drawing->lanes[lanes[wait->waiting.thread]].waits;
    add_blank(drawing, row, wait->waiting.begin_s);
    tw_html_row_add(
        &drawing->room, row,
        (struct tw_html_stretch){time_of(drawing, wait->waiting.end_s), (int)wait->kind,
                                 wait->by_thread == TW_NONE ? TW_NONE : lanes[wait->by_thread],
                                 .waiting = true});
}

static void on_message(void *context, const struct tw_matched_message *message)
{
    struct drawing *drawing = context;
    const int *lanes = drawing->choice->threads;
    int64_t sent = time_of(drawing, message->sent_s);
    int64_t received = time_of(drawing, message->received_s);
    if (message->received_s < drawing->prescan->from_s ||
        message->sent_s > drawing->prescan->to_s || lanes[message->from_thread] == TW_NONE ||
        lanes[message->to_thread] == TW_NONE)
        return;
    bool keep = is_drawn(drawing, (double)drawing->prescan->messages, MOST_MESSAGES);
    TW_EACH (window, drawing->room.windows)
        keep |= received >= window->from && sent < window->to &&
                window->messages++ < (window->is_finding ? MESSAGES_AT_FINDING : MESSAGES_AT_ROW) /
                                         drawing->room.divisor;
    if (keep)
        arrput(drawing->messages, *message);
}

static void on_launch(void *context, const struct tw_matched_launch *launch)
{
    struct tw_matched_message arrow = tw_html_arrow_of(launch);
    on_message(context, &arrow);
}

static void on_critical(void *context, const struct tw_interval *stretch)
{
    struct drawing *drawing = context;
    if (stretch->end_s > drawing->prescan->from_s && stretch->begin_s < drawing->prescan->to_s)
        arrput(drawing->critical, *stretch);
}

static int series_of(const struct drawing *drawing, const struct tw_value_label *label)
{
    const struct tw_series *all = drawing->export->model->series;
    for (int i = 0; label && i < drawing->choice->series_count && i < MOST_SERIES; i++)
        if (all[i].is_counter == label->is_counter && strcmp(all[i].name, label->name) == 0)
            return i;
    return TW_NONE;
}

/* A frequent series gets a point for each of so many equal parts of the time. */
static void on_value(void *context, int thread, uint32_t label, double value, double at_s)
{
    struct drawing *drawing = context;
    const struct tw_model *model = drawing->export->model;
    int series = series_of(drawing, tw_value_label(model, thread, label));
    int lane = drawing->choice->threads[thread], most = 1 + MOST_POINTS / drawing->room.divisor;
    if (series == TW_NONE || lane == TW_NONE || !isfinite(value) ||
        at_s < drawing->prescan->from_s || at_s > drawing->prescan->to_s)
        return;
    struct point **points = &drawing->points[series];
    int64_t at = time_of(drawing, at_s), step = drawing->room.length / most + 1;
    if (model->series[series].count <= (uint64_t)most) {
        arrput(*points, ((struct point){at, lane, value, value}));
        return;
    }
    while (!*points || arrlen(*points) <= at / step) {
        struct point empty = {arrlen(*points) * step, TW_NONE, INFINITY, -INFINITY};
        arrput(*points, empty);
    }
    struct point *point = &(*points)[at / step];
    point->least = fmin(point->least, value);
    point->most = fmax(point->most, value);
}

/* ---- Writing. Each of these frees what it has written. ---- */

static void write_critical(struct drawing *drawing, FILE *out)
{
    struct tw_html_row row = {.thread = TW_NONE, .needed = 2 * arrlen(drawing->critical)};
    TW_EACH (stretch, drawing->critical) {
        add_blank(drawing, &row, stretch->begin_s);
        tw_html_row_add(&drawing->room, &row,
                        (struct tw_html_stretch){time_of(drawing, stretch->end_s),
                                                 drawing->choice->threads[stretch->thread],
                                                 .other = TW_NONE});
    }
    arrfree(drawing->critical);
    fputs(",\"critical\":", out);
    tw_html_row_finish(&drawing->room, &row, out);
}

struct sample_writer {
    struct drawing *drawing;
    FILE *out;
    int64_t count, latest;
};

/* A thread keeps all its samples at a place that is about it, unless the place is long. */
static void write_sample(void *context, int thread, int node, double at_s)
{
    struct sample_writer *writer = context;
    struct drawing *drawing = writer->drawing;
    double period_s = drawing->export->model->threads[thread].period_s;
    int64_t at = time_of(drawing, at_s);
    if (node == TW_NONE)
        return;
    bool keep = is_drawn(drawing, (double)drawing->prescan->samples, MOST_SAMPLES);
    TW_EACH (window, drawing->room.windows)
        if (!keep && at >= window->from && at <= window->to &&
            tw_html_is_about_thread(window, thread))
            keep = is_drawn(drawing, (double)(window->to - window->from) / 1e9 / period_s,
                            SAMPLES_AT_PLACE);
    if (!keep)
        return;
    fprintf(writer->out, "%s%" PRId64 ",%d", writer->count++ ? "," : "", at - writer->latest,
            drawing->choice->nodes[node]);
    writer->latest = at;
}

static void write_lanes(struct drawing *drawing, FILE *out)
{
    int64_t grain = 0;
    fputs(",\"lanes\":[", out);
    for (int i = 0; i < drawing->choice->thread_count; i++) {
        struct lane *lane = &drawing->lanes[i];
        fputs(i ? ",{\"calls\":" : "{\"calls\":", out);
        int64_t of_calls = tw_html_row_finish(&drawing->room, &lane->calls, out);
        fputs(",\"waits\":", out);
        int64_t of_waits = tw_html_row_finish(&drawing->room, &lane->waits, out);
        fputs(",\"samples\":[", out);
        tw_html_each_sample(drawing->export, lane->calls.thread, write_sample,
                            &(struct sample_writer){drawing, .out = out});
        fputs("]}", out);
        grain = of_calls > grain ? of_calls : grain;
        grain = of_waits > grain ? of_waits : grain;
        arrfree(lane->stack);
    }
    fprintf(out, "],\"grain\":%" PRId64 ",\"all_samples\":%" PRId64, grain,
            drawing->prescan->samples);
}

static void write_messages(struct drawing *drawing, FILE *out)
{
    const int *lanes = drawing->choice->threads;
    fprintf(out, ",\"all_messages\":%" PRId64 ",\"messages\":[", drawing->prescan->messages);
    TW_EACH (message, drawing->messages)
        fprintf(out, "%s[%d,%d,%.0f,%.0f,%" PRIu64 ",%d]", message == drawing->messages ? "" : ",",
                lanes[message->from_thread], lanes[message->to_thread],
                1e9 * (message->sent_s - drawing->prescan->from_s),
                1e9 * (message->received_s - drawing->prescan->from_s), message->bytes,
                message->tag);
    fputc(']', out);
    arrfree(drawing->messages);
}

static int by_moment(const void *a, const void *b)
{
    return TW_ORDER(((const struct point *)a)->at, ((const struct point *)b)->at);
}

static void write_values(struct drawing *drawing, FILE *out)
{
    fputs(",\"values\":[", out);
    for (int series = 0, written = 0; series < MOST_SERIES; series++) {
        struct point *points = drawing->points[series];
        int count = 0;
        if (!points)
            continue;
        TW_SORT(points, by_moment);
        fprintf(out, "%s{\"series\":%d,\"points\":[", written++ ? "," : "", series);
        TW_EACH (point, points)
            if (point->least <= point->most)
                fprintf(out, "%s[%" PRId64 ",%d,%.9g,%.9g]", count++ ? "," : "", point->at,
                        point->lane, point->least, point->most);
        fputs("]}", out);
        arrfree(points);
    }
    fputc(']', out);
}

static void write_place(struct drawing *drawing, const struct tw_html_place *place, FILE *out)
{
    static const char *const names[] = {[TW_HTML_CALL] = "call",
                                        [TW_HTML_SAMPLES] = "samples",
                                        [TW_HTML_WAIT] = "wait",
                                        [TW_HTML_STEP] = "step"};
    const int *lanes = drawing->choice->threads;
    struct tw_html_window window =
        tw_html_window_of(drawing->export->model, drawing->prescan, place);
    fprintf(out,
            "{\"kind\":\"%s\",\"from\":%" PRId64 ",\"to\":%" PRId64 ",\"begin\":%" PRId64
            ",\"end\":%" PRId64 ",\"thread\":%d,\"node\":%d,\"by\":%d,\"samples\":%d}",
            names[place->evidence], window.from, window.to, time_of(drawing, place->stay.begin_s),
            time_of(drawing, place->stay.end_s), lanes[place->stay.thread],
            drawing->choice->nodes[place->stay.node],
            place->by_thread == TW_NONE ? TW_NONE : lanes[place->by_thread], place->samples);
}

static void write_places(struct drawing *drawing, FILE *out)
{
    fputs(",\"places\":[", out);
    for (ptrdiff_t i = 0; i < arrlen(drawing->choice->subjects); i++) {
        fputs(i ? "," : "", out);
        if (drawing->prescan->places[i].evidence == TW_HTML_NOTHING)
            fputs("null", out);
        else
            write_place(drawing, &drawing->prescan->places[i], out);
    }
    fputc(']', out);
}

static void write_drawing(struct drawing *drawing, FILE *out)
{
    fprintf(out, "{\"from_s\":%.9f,\"length\":%" PRId64 ",\"events\":%" PRId64 ",\"wait_kinds\":[",
            drawing->prescan->from_s, drawing->room.length, drawing->prescan->events);
    for (enum tw_wait_kind kind = 0; kind < TW_WAIT_KINDS; kind++)
        fprintf(out, "%s\"%s\"", kind ? "," : "", tw_wait_kind_name(kind));
    fprintf(out, "],\"has_gaps\":%s", tw_has_gaps(drawing->export->model) ? "true" : "false");
    bool is_part = drawing->export->from_s > 0 || isfinite(drawing->export->to_s);
    fprintf(out, ",\"is_part\":%s", is_part ? "true" : "false");
    write_critical(drawing, out);
    write_lanes(drawing, out);
    write_messages(drawing, out);
    write_values(drawing, out);
    write_places(drawing, out);
    fputc('}', out);
}

static struct lane *make_lanes(const struct drawing *drawing)
{
    struct lane *lanes = tw_zeroed((size_t)drawing->choice->thread_count + 1, sizeof *lanes);
    for (int thread = 0; thread < arrlen(drawing->export->model->threads); thread++) {
        const struct tw_thread_prescan *counts = &drawing->prescan->threads[thread];
        if (drawing->choice->threads[thread] != TW_NONE)
            lanes[drawing->choice->threads[thread]] =
                (struct lane){.calls = {.thread = thread, .needed = counts->changes},
                              .waits = {.thread = thread, .needed = 2 * counts->waits}};
    }
    return lanes;
}

static char *draw(struct drawing *drawing)
{
    const struct tw_model *model = drawing->export->model;
    bool has_path = drawing->export->selection.rank == TW_EVERY && arrlen(model->threads) > 1;
    struct tw_text_buffer json;
    drawing->lanes = make_lanes(drawing);
    tw_progress_stage("Drawing the timeline");
    tw_replay(model, &(struct tw_observer){drawing, on_enter, on_exit_call, on_value, on_message,
                                           .launch = on_launch, .wait = on_wait, .gap = on_gap,
                                           .critical = has_path ? on_critical : NULL});
    write_drawing(drawing, tw_text_buffer_begin(&json));
    free(drawing->lanes);
    arrfree(drawing->room.windows);
    return tw_text_buffer_finish(&json);
}

char *tw_html_timeline(const struct tw_export *export, size_t room,
                       const struct tw_html_choice *choice)
{
    struct tw_prescan prescan = tw_html_prescan(export, choice);
    double length_s = prescan.to_s - prescan.from_s;
    char *json = NULL;
    /* A damaged clock may give more than nanoseconds can count. */
    for (int divisor = 1;
         length_s >= 1e-9 && length_s < 1e9 && !json && divisor < TW_HTML_MOST_CELLS;
         divisor *= 2) {
        json =
            draw(&(struct drawing){export, choice, &prescan,
                                   .room = tw_html_plan_room(export, choice, &prescan, divisor)});
        if (strlen(json) > room) {
            free(json);
            json = NULL;
        }
    }
    free(prescan.threads);
    free(prescan.places);
    return json ? json : tw_format("null");
}
