/* One row of the page's timeline, built from a stream of stretches in bounded memory.
 *
 * A row is cells that follow each other from time 0. Each has five numbers, of which the first is
 * its length. An exact cell goes on with its stretch's `key`, its `other`, and -1. Stretches that
 * are shorter than the grain are summarised: the key that had most of the time that was not
 * waiting, the key that had most of the waiting, and the waiting in thousandths of the cell.
 *
 * The last number is the depth down to which calls go on from the cell before through all of this
 * one. It tells one long call from several in a row. */
#ifndef TW_HTML_TRACK_H
#define TW_HTML_TRACK_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum {
    TW_TALLIES = 8
};

struct tw_html_stretch {
    int64_t until;
    int key, other;
    bool waiting;
    int depth, lasting; /* of its calls, and of those that go on from the stretch before */
};

/* Zero is an empty one. */
struct tw_html_track {
    int64_t *cells; /* an array */
    int64_t written, now;
    bool summarised;
    bool has_empty; /* the latest stretch took no time */
    int empty_lasting;

    /* Between `written` and `now`: */
    struct tw_html_stretch latest;
    int pieces, lasting;
    bool has_lasting;
    int64_t waiting;
    struct tw_tally {
        int key;
        int64_t time;
    } tallies[2][TW_TALLIES]; /* by whether waiting */
};

/* Summaries end at multiples of the grain, so that those of different rows line up. A grain of 0
 * keeps everything. */
void tw_html_track_add(struct tw_html_track *track, struct tw_html_stretch stretch, int64_t grain);

/* Prints the cells as a JSON array, and frees them. */
void tw_html_track_finish(struct tw_html_track *track, FILE *out);

#endif
