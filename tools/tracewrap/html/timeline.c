/* The page's timeline. Rows share a number of cells: those that need few get all they need, and the
 * others a grain that makes them fit, with a finer one around each finding's place. If the result
 * is still too large, the number is halved. */
#include <inttypes.h>
#include <math.h>

#include "common/hash.h"
#include "export/progress.h"
#include "html/prescan.h"
#include "html/track.h"
#include "profile/tracks.h"
#include "replay/coverage.h"

enum {
    MOST_CELLS = 320 * 1000,
    MOST_CELLS_IN_ROW = 40 * 1000,
    MOST_MESSAGES = 12 * 1000, /* over the whole, and a third as many at each place */
    MOST_SERIES = 12,
    MOST_POINTS = 2000,
    PLACE_MARGIN = 2, /* on each side of a place, in lengths of it */
};

/* Of a row's cells, for the whole and for each place. */
static const double whole_share = 0.6, place_share = 0.13;

struct window {
    int64_t from, to, grain;
    int messages;
};

struct lane {
    struct tw_html_track calls, waits;
    int *stack; /* an array of the model's nodes */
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
    int divisor;
    int64_t length, row_cells, grain;
    struct window *windows; /* an array, by finding */
    struct lane *lanes;     /* by the page's index */
    struct tw_interval *critical;
    struct tw_matched_message *messages;
    uint64_t messages_seen;
    struct point *points[MOST_SERIES];
};

static int64_t nanoseconds(const struct drawing *drawing, double at_s)
{
    return llround(1e9 * (fmin(at_s, drawing->prescan->to_s) - drawing->prescan->from_s));
}

static int64_t clipped(const struct drawing *drawing, double at_s)
{
    return nanoseconds(drawing, fmax(at_s, drawing->prescan->from_s));
}

/* ---- Sharing out the room ---- */

static int64_t cells_with(const struct drawing *drawing, int64_t limit)
{
    int64_t sum = 0;
    for (int i = 0; i < arrlen(drawing->export->model->threads); i++) {
        const struct tw_thread_prescan *thread = &drawing->prescan->threads[i];
        sum += thread->changes < limit ? thread->changes : limit;
        sum += 2 * thread->waits < limit ? 2 * thread->waits : limit;
    }
    return sum;
}

static int64_t grain_of(const struct drawing *drawing, int64_t length, double share)
{
    return llround(ceil((double)length / (share * (double)drawing->row_cells)));
}

static void plan(struct drawing *drawing, size_t places)
{
    drawing->length = nanoseconds(drawing, drawing->prescan->to_s);
    drawing->row_cells = 2 + MOST_CELLS_IN_ROW / drawing->divisor;
    while (drawing->row_cells > 2 &&
           cells_with(drawing, drawing->row_cells) > MOST_CELLS / drawing->divisor)
        drawing->row_cells = drawing->row_cells * 15 / 16;
    drawing->grain = grain_of(drawing, drawing->length, whole_share);
    for (size_t i = 0; i < places; i++) {
        const struct tw_interval *stay = &drawing->prescan->places[i].stay;
        double margin_s = PLACE_MARGIN * (stay->end_s - stay->begin_s);
        struct window window = {.from = clipped(drawing, stay->begin_s - margin_s),
                                .to = clipped(drawing, stay->end_s + margin_s)};
        window.grain = grain_of(drawing, window.to - window.from, place_share);
        arrput(drawing->windows, window);
    }
}

/* `needed` is how many cells the whole row would take. */
static void add(const struct drawing *drawing, struct tw_html_track *track, int64_t needed,
                struct tw_html_stretch stretch)
{
    int64_t grain = needed > drawing->row_cells ? drawing->grain : 0;
    int64_t least = llround(1e9 * fmin(drawing->export->min_duration_s, 1e9));
    TW_EACH (window, drawing->windows)
        if (window->grain && window->grain < grain && stretch.until > window->from &&
            track->now < window->to)
            grain = window->grain;
    if (stretch.until > 0 && stretch.until >= track->now && track->now < drawing->length)
        tw_html_track_add(track, stretch, grain > least ? grain : least);
}

/* ---- Events ---- */

static struct lane *advance(struct drawing *drawing, int thread, double at_s)
{
    int index = drawing->choice->threads[thread];
    if (index == TW_NONE)
        return NULL;
    struct lane *lane = &drawing->lanes[index];
    int node = arrlen(lane->stack) ? arrlast(lane->stack) : TW_ROOT;
    bool waiting = node != TW_ROOT && tw_is_wait(tw_node_function(drawing->export->model, node));
    add(drawing, &lane->calls, lane->begun ? drawing->prescan->threads[thread].changes : 0,
        (struct tw_html_stretch){clipped(drawing, at_s),
                                 lane->begun ? drawing->choice->nodes[node] : TW_NONE, TW_NONE,
                                 waiting});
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

static void on_wait(void *context, const struct tw_wait_interval *wait)
{
    struct drawing *drawing = context;
    const int *lanes = drawing->choice->threads, thread = wait->waiting.thread;
    if (lanes[thread] == TW_NONE)
        return;
    struct tw_html_track *track = &drawing->lanes[lanes[thread]].waits;
    int64_t needed = 2 * drawing->prescan->threads[thread].waits;
    add(drawing, track, needed,
        (struct tw_html_stretch){clipped(drawing, wait->waiting.begin_s), TW_NONE, TW_NONE, false});
    add(drawing, track, needed,
        (struct tw_html_stretch){clipped(drawing, wait->waiting.end_s), (int)wait->kind,
                                 wait->by_thread == TW_NONE ? TW_NONE : lanes[wait->by_thread],
                                 true});
}

/* Steps of the golden ratio fall in with no period that the program may have. */
static void on_message(void *context, const struct tw_matched_message *message)
{
    struct drawing *drawing = context;
    const int *lanes = drawing->choice->threads, most = MOST_MESSAGES / drawing->divisor;
    int64_t sent = nanoseconds(drawing, message->sent_s);
    int64_t received = nanoseconds(drawing, message->received_s);
    if (received < 0 || message->sent_s > drawing->prescan->to_s ||
        lanes[message->from_thread] == TW_NONE || lanes[message->to_thread] == TW_NONE)
        return;
    double chance = ldexp((double)tw_hash_word(++drawing->messages_seen), -64);
    bool keep = chance * (double)drawing->prescan->messages <= most;
    TW_EACH (window, drawing->windows)
        keep |= received >= window->from && sent < window->to && window->messages++ < most / 3;
    if (keep)
        arrput(drawing->messages, *message);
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
    int lane = drawing->choice->threads[thread], most = 1 + MOST_POINTS / drawing->divisor;
    if (series == TW_NONE || lane == TW_NONE || !isfinite(value) ||
        at_s < drawing->prescan->from_s || at_s > drawing->prescan->to_s)
        return;
    struct point **points = &drawing->points[series];
    int64_t at = nanoseconds(drawing, at_s), step = drawing->length / most + 1;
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

static void write_tracks(struct drawing *drawing, FILE *out)
{
    const int *lanes = drawing->choice->threads;
    struct tw_html_track critical = {0};
    int64_t needed = 2 * arrlen(drawing->critical);
    bool summarised = false;
    TW_EACH (stretch, drawing->critical) {
        int64_t begin = clipped(drawing, stretch->begin_s), end = clipped(drawing, stretch->end_s);
        if (begin > critical.now)
            add(drawing, &critical, needed,
                (struct tw_html_stretch){begin, TW_NONE, TW_NONE, false});
        add(drawing, &critical, needed,
            (struct tw_html_stretch){end, lanes[stretch->thread], TW_NONE, false});
    }
    arrfree(drawing->critical);
    fputs(",\"critical\":", out);
    tw_html_track_finish(&critical, out);
    fputs(",\"lanes\":[", out);
    for (int i = 0; i < drawing->choice->thread_count; i++) {
        struct lane *lane = &drawing->lanes[i];
        fputs(i ? ",{\"calls\":" : "{\"calls\":", out);
        tw_html_track_finish(&lane->calls, out);
        fputs(",\"waits\":", out);
        tw_html_track_finish(&lane->waits, out);
        fputc('}', out);
        summarised |= lane->calls.summarised || lane->waits.summarised;
        arrfree(lane->stack);
    }
    double grain = cells_with(drawing, drawing->row_cells) < cells_with(drawing, INT64_MAX)
                       ? (double)drawing->grain
                       : 0;
    fprintf(out, "],\"grain\":%.0f",
            summarised ? fmax(grain, 1e9 * fmin(drawing->export->min_duration_s, 1e9)) : 0);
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

static void write_places(struct drawing *drawing, FILE *out)
{
    const int *lanes = drawing->choice->threads;
    fputs(",\"places\":[", out);
    TW_EACH (window, drawing->windows) {
        const struct tw_html_place *place = &drawing->prescan->places[window - drawing->windows];
        fputs(window == drawing->windows ? "" : ",", out);
        if (window->from == window->to)
            fputs("null", out);
        else
            fprintf(out,
                    "{\"from\":%" PRId64 ",\"to\":%" PRId64 ",\"begin\":%" PRId64
                    ",\"end\":%" PRId64 ",\"thread\":%d,\"by\":%d}",
                    window->from, window->to, clipped(drawing, place->stay.begin_s),
                    clipped(drawing, place->stay.end_s), lanes[place->stay.thread],
                    place->by_thread == TW_NONE ? TW_NONE : lanes[place->by_thread]);
    }
    fputc(']', out);
    arrfree(drawing->windows);
}

static void write_drawing(struct drawing *drawing, FILE *out)
{
    fprintf(out, "{\"from_s\":%.9f,\"length\":%" PRId64 ",\"events\":%" PRId64 ",\"wait_kinds\":[",
            drawing->prescan->from_s, drawing->length, drawing->prescan->events);
    for (enum tw_wait_kind kind = 0; kind < TW_WAIT_KINDS; kind++)
        fprintf(out, "%s\"%s\"", kind ? "," : "", tw_wait_kind_name(kind));
    fprintf(out, "],\"has_gaps\":%s", tw_has_gaps(drawing->export->model) ? "true" : "false");
    write_tracks(drawing, out);
    write_messages(drawing, out);
    write_values(drawing, out);
    write_places(drawing, out);
    fputc('}', out);
}

static char *draw(struct drawing *drawing, size_t places)
{
    const struct tw_model *model = drawing->export->model;
    bool has_path = drawing->export->selection.rank == TW_EVERY && arrlen(model->threads) > 1;
    struct tw_text_buffer json;
    drawing->lanes = tw_zeroed((size_t)drawing->choice->thread_count, sizeof *drawing->lanes);
    plan(drawing, places);
    tw_progress_stage("Drawing the timeline");
    tw_replay(model, &(struct tw_observer){drawing, on_enter, on_exit_call, on_value, on_message,
                                           .wait = on_wait, .gap = on_gap,
                                           .critical = has_path ? on_critical : NULL});
    write_drawing(drawing, tw_text_buffer_begin(&json));
    free(drawing->lanes);
    return tw_text_buffer_finish(&json);
}

char *tw_html_timeline(const struct tw_export *export, const struct tw_finding *findings,
                       size_t room, const struct tw_html_choice *choice)
{
    struct tw_prescan prescan = tw_html_prescan(export, findings, choice);
    double length_s = prescan.to_s - prescan.from_s;
    char *json = NULL;
    /* A damaged clock may give more than nanoseconds can count. */
    for (int divisor = 1; length_s >= 1e-9 && length_s < 1e9 && !json && divisor < MOST_CELLS;
         divisor *= 2) {
        json = draw(&(struct drawing){export, choice, &prescan, .divisor = divisor},
                    arrlenu(findings));
        if (strlen(json) > room) {
            free(json);
            json = NULL;
        }
    }
    free(prescan.threads);
    free(prescan.places);
    return json ? json : tw_format("null");
}
