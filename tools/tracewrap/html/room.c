#include "html/room.h"

enum {
    MOST_CELLS_IN_ROW = 40 * 1000,
    CELLS_AT_PLACE = 1500, /* at least, for the one or two threads that it is about */
    PLACE_MARGIN = 2,      /* on each side of a place, in lengths of it */
    FEWEST_PERIODS = 2,    /* the length that a place of samples is taken to have */
};

/* Of a row's cells: for the whole run, for a finding's window, and for that of a table's row. */
static const double whole_share = 0.6, finding_share = 0.1, table_share = 0.02;

static int64_t cells_with(const struct tw_model *model, const struct tw_prescan *prescan,
                          int64_t limit)
{
    int64_t sum = 0;
    for (int i = 0; i < arrlen(model->threads); i++) {
        const struct tw_thread_prescan *thread = &prescan->threads[i];
        sum += thread->changes < limit ? thread->changes : limit;
        sum += 2 * thread->waits < limit ? 2 * thread->waits : limit;
    }
    return sum;
}

struct tw_html_window tw_html_window_of(const struct tw_model *model,
                                        const struct tw_prescan *prescan,
                                        const struct tw_html_place *place)
{
    const struct tw_interval *stay = &place->stay;
    double least_s = place->samples ? FEWEST_PERIODS * model->threads[stay->thread].period_s : 1e-7;
    double margin_s = fmax(stay->end_s - stay->begin_s, least_s) *
                      (place->evidence == TW_HTML_STEP ? 0.5 : PLACE_MARGIN);
    margin_s = fmax(margin_s, place->margin_s);
    return (struct tw_html_window){tw_html_time(prescan, stay->begin_s - margin_s),
                                   tw_html_time(prescan, stay->end_s + margin_s), .place = place};
}

struct tw_html_room tw_html_plan_room(const struct tw_export *export,
                                      const struct tw_html_choice *choice,
                                      const struct tw_prescan *prescan, int divisor)
{
    struct tw_html_room room = {divisor, tw_html_time(prescan, prescan->to_s),
                                2 + MOST_CELLS_IN_ROW / divisor,
                                .least_grain = llround(1e9 * fmin(export->min_duration_s, 1e9))};
    while (room.row_cells > 2 &&
           cells_with(export->model, prescan, room.row_cells) > TW_HTML_MOST_CELLS / divisor)
        room.row_cells = room.row_cells * 15 / 16;
    room.grain = llround(ceil((double)room.length / (whole_share * (double)room.row_cells)));
    TW_EACH (subject, choice->subjects) {
        const struct tw_html_place *place = &prescan->places[subject - choice->subjects];
        if (place->evidence == TW_HTML_NOTHING || subject->weight == TW_HTML_LESSER_ROW)
            continue;
        struct tw_html_window window = tw_html_window_of(export->model, prescan, place);
        window.is_finding = subject->weight == TW_HTML_FINDING;
        arrput(room.windows, window);
    }
    return room;
}

/* A row is exact in a window if its events there are likely to fit, and for as long as they do. */
static int64_t grain_in(const struct tw_html_room *room, struct tw_html_row *row,
                        const struct tw_html_window *window)
{
    double cells = (double)room->row_cells * (window->is_finding ? finding_share : table_share);
    double length = (double)(window->to - window->from);
    if (tw_html_is_about_thread(window, row->thread))
        cells = fmax(cells, (double)CELLS_AT_PLACE / room->divisor);
    if (!row->exact_cells)
        row->exact_cells = tw_zeroed(arrlenu(room->windows), sizeof *row->exact_cells);
    bool is_likely_to_fit = (double)row->needed * length / (double)room->length <= cells;
    if (is_likely_to_fit && (double)row->exact_cells[window - room->windows]++ < 2 * cells)
        return 0;
    return llround(ceil(length / fmax(1, cells)));
}

static int64_t grain_until(const struct tw_html_room *room, struct tw_html_row *row, int64_t until)
{
    int64_t grain = room->grain;
    if (row->needed <= room->row_cells)
        return 0;
    if (until < row->next_window)
        return grain;
    row->next_window = INT64_MAX;
    TW_EACH (window, room->windows) {
        if (row->track.now > window->to)
            continue;
        int64_t finer = until < window->from ? grain : grain_in(room, row, window);
        grain = finer < grain ? finer : grain;
        row->next_window = window->from < row->next_window ? window->from : row->next_window;
    }
    return grain;
}

void tw_html_row_add(const struct tw_html_room *room, struct tw_html_row *row,
                     struct tw_html_stretch stretch)
{
    if (stretch.until <= 0 || stretch.until < row->track.now || row->track.now >= room->length)
        return;
    int64_t grain = grain_until(room, row, stretch.until);
    tw_html_track_add(&row->track, stretch, grain > room->least_grain ? grain : room->least_grain);
}

int64_t tw_html_row_finish(const struct tw_html_room *room, struct tw_html_row *row, FILE *out)
{
    int64_t grain = row->needed > room->row_cells ? room->grain : 0;
    tw_html_track_finish(&row->track, out);
    free(row->exact_cells);
    return !row->track.summarised ? 0 : grain > room->least_grain ? grain : room->least_grain;
}
