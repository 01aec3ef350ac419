#include "html/track.h"

#include <inttypes.h>
#include <math.h>

#include "profile/model.h"

enum {
    EXACT = -1
};

static void put_cell(struct tw_html_track *track, int key, int other, int64_t share)
{
    const int64_t cell[] = {track->now - track->written, key, other, share, track->lasting};
    memcpy(arraddnptr(track->cells, sizeof cell / sizeof *cell), cell, sizeof cell);
    track->written = track->now;
    track->has_lasting = false;
}

static void limit_lasting(struct tw_html_track *track, int depth)
{
    track->lasting = track->has_lasting && track->lasting < depth ? track->lasting : depth;
    track->has_lasting = true;
}

/* A newcomer takes over the least tally, so a key that has much of the time cannot be lost. */
static void tally(struct tw_tally *tallies, int key, int64_t time)
{
    struct tw_tally *found = tallies;
    for (struct tw_tally *each = tallies; each < tallies + TW_TALLIES; each++) {
        if (each->time && each->key == key) {
            found = each;
            break;
        }
        found = each->time < found->time ? each : found;
    }
    found->key = key;
    found->time += time;
}

static int leader(const struct tw_tally *tallies)
{
    struct tw_tally best = {TW_NONE, 0};
    for (int i = 0; i < TW_TALLIES; i++)
        best = tallies[i].time > best.time ? tallies[i] : best;
    return best.key;
}

static void flush(struct tw_html_track *track)
{
    if (track->pieces == 1) {
        put_cell(track, track->latest.key, track->latest.other, EXACT);
    } else if (track->now > track->written) {
        double share = (double)track->waiting / (double)(track->now - track->written);
        put_cell(track, leader(track->tallies[false]), leader(track->tallies[true]),
                 llround(1000 * share));
        track->summarised = true;
    }
    if (track->pieces)
        memset(track->tallies, 0, sizeof track->tallies);
    track->pieces = 0;
    track->waiting = 0;
}

static void add_piece(struct tw_html_track *track, const struct tw_html_stretch *stretch,
                      int64_t until)
{
    tally(track->tallies[stretch->waiting], stretch->key, until - track->now);
    track->waiting += stretch->waiting ? until - track->now : 0;
    limit_lasting(track, stretch->lasting);
    track->latest = *stretch;
    track->pieces += track->pieces < 2;
    track->now = until;
}

void tw_html_track_add(struct tw_html_track *track, struct tw_html_stretch stretch, int64_t grain)
{
    /* One that takes no time has no cell, but a call may have ended in it. */
    if (track->has_empty && track->empty_lasting < stretch.lasting)
        stretch.lasting = track->empty_lasting;
    track->has_empty = stretch.until <= track->now;
    track->empty_lasting = stretch.lasting;
    if (track->has_empty)
        return;
    if (stretch.until - track->now >= grain) {
        flush(track);
        limit_lasting(track, stretch.lasting);
        track->now = stretch.until;
        put_cell(track, stretch.key, stretch.other, EXACT);
        return;
    }
    int64_t edge = (track->written / grain + 1) * grain;
    if (edge <= track->now) {
        flush(track);
        edge = (track->written / grain + 1) * grain;
    }
    if (edge < stretch.until) {
        /* Neither part of a stretch that is cut in two may pass for a whole one. */
        add_piece(track, &stretch, edge);
        track->pieces = 2;
        flush(track);
        track->pieces = 1;
        stretch.lasting = stretch.depth;
    }
    add_piece(track, &stretch, stretch.until);
}

void tw_html_track_finish(struct tw_html_track *track, FILE *out)
{
    flush(track);
    fputc('[', out);
    TW_EACH (number, track->cells)
        fprintf(out, "%s%" PRId64, number == track->cells ? "" : ",", *number);
    fputc(']', out);
    arrfree(track->cells);
}
