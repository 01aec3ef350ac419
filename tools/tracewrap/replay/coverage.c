#include "replay/coverage.h"

#include <math.h>

#include "replay/engine.h"

static double first_event_s(const struct tw_recording *recording, const struct tw_track *track)
{
    FILE *file = recording->path ? NULL : fmemopen((char *)recording->bytes, recording->size, "r");
    struct tw_timeline *timeline =
        tw_open_stream(tw_resize(NULL, sizeof *timeline), recording, file, track->events);
    struct tw_event event;
    bool found = (file || recording->path) && tw_timeline_next(timeline, &event);
    free(timeline);
    if (file)
        fclose(file);
    return found ? tw_clock_seconds(&recording->clock, event.ticks) : INFINITY;
}

struct tw_time_span tw_recorded_span(const struct tw_model *model)
{
    const struct tw_tracks *tracks = model->tracks;
    double from_s = 0, end_s = 0, full_s = INFINITY;
    int thread = 0;
    TW_EACH (recording, tracks->recordings) {
        double first_s = INFINITY;
        for (; thread < arrlen(model->threads) &&
               model->threads[thread].process == recording - tracks->recordings;
             thread++)
            if (recording->windowed)
                first_s = fmin(first_s, first_event_s(recording, &tracks->tracks[thread]));
        if (isfinite(first_s))
            from_s = fmax(from_s, first_s);
        end_s = fmax(end_s, tw_clock_seconds(&recording->clock, recording->end));
        if (recording->windowed && !(recording->header.flags & TW_FORKED))
            full_s = fmin(full_s,
                          recording->window_end_s +
                              tw_clock_seconds(&recording->clock, recording->header.start.ticks));
        if (recording->header.timeline_end)
            full_s =
                fmin(full_s, tw_clock_seconds(&recording->clock, recording->header.timeline_end));
    }
    return (struct tw_time_span){from_s, fmin(end_s, full_s)};
}

static int by_beginning(const void *a, const void *b)
{
    return TW_ORDER(((const struct tw_time_span *)a)->from_s,
                    ((const struct tw_time_span *)b)->from_s);
}

struct tw_time_span *tw_find_coverage(const struct tw_model *model)
{
    struct tw_time_span *gaps = NULL, *spans = NULL, rest = tw_recorded_span(model);
    TW_EACH (recording, model->tracks->recordings)
        TW_EACH (gap, recording->gaps)
            arrput(gaps, ((struct tw_time_span){tw_clock_seconds(&recording->clock, gap->begin),
                                                tw_clock_seconds(&recording->clock, gap->end)}));
    arrput(gaps, ((struct tw_time_span){rest.to_s, INFINITY}));
    TW_SORT(gaps, by_beginning);
    TW_EACH (gap, gaps) {
        if (gap->from_s > rest.from_s && model->run.timeline_bytes)
            arrput(spans, ((struct tw_time_span){rest.from_s, gap->from_s}));
        rest.from_s = fmax(rest.from_s, gap->to_s);
    }
    arrfree(gaps);
    return spans;
}

bool tw_has_gaps(const struct tw_model *model)
{
    TW_EACH (recording, model->tracks->recordings)
        if (recording->gaps)
            return true;
    return false;
}
