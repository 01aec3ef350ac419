/* Shares the timeline's room out among its rows. Those that need few cells get all they need. The
 * others get a grain that makes them fit, and more detail in a window around each place that a
 * finding or a table's first rows lead to. */
#ifndef TW_HTML_ROOM_H
#define TW_HTML_ROOM_H

#include "html/prescan.h"
#include "html/track.h"

enum {
    TW_HTML_MOST_CELLS = 280 * 1000
};

/* Times are those of tw_html_time(). */
struct tw_html_window {
    int64_t from, to;
    const struct tw_html_place *place;
    bool is_finding;
    int messages; /* that have been kept for it */
};

struct tw_html_room {
    int divisor; /* of every limit */
    int64_t length, row_cells;
    int64_t grain, least_grain;     /* outside the windows; and what --min-duration asks for */
    struct tw_html_window *windows; /* an array, for the caller to free */
};

/* A track, and what it has used of the room. Zero the members that are not described. */
struct tw_html_row {
    struct tw_html_track track;
    int thread;     /* the model's, or TW_NONE */
    int64_t needed; /* cells, if nothing were summarised */
    int64_t next_window;
    int64_t *exact_cells;
};

struct tw_html_room tw_html_plan_room(const struct tw_export *export,
                                      const struct tw_html_choice *choice,
                                      const struct tw_prescan *prescan, int divisor);

/* A place with a margin on either side: what the page shows for it. */
struct tw_html_window tw_html_window_of(const struct tw_model *model,
                                        const struct tw_prescan *prescan,
                                        const struct tw_html_place *place);

static inline bool tw_html_is_about_thread(const struct tw_html_window *window, int thread)
{
    return thread != TW_NONE &&
           (thread == window->place->stay.thread || thread == window->place->by_thread);
}

void tw_html_row_add(const struct tw_html_room *room, struct tw_html_row *row,
                     struct tw_html_stretch stretch);

/* Prints the row and frees it. Returns the longest call that it may have summarised, or 0. */
int64_t tw_html_row_finish(const struct tw_html_room *room, struct tw_html_row *row, FILE *out);

#endif
