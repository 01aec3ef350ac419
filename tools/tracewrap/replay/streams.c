/* Opens the streams of events that the model knows of, and finds what time they cover. */
#include <math.h>
#include <sys/resource.h>

#include "replay/engine.h"

/* The first files stay open. The others are opened for each read. */
FILE **tw_open_recordings(const struct tw_tracks *tracks)
{
    struct rlimit limit = {0};
    FILE **files = NULL;
    getrlimit(RLIMIT_NOFILE, &limit);
    TW_EACH (recording, tracks->recordings) {
        FILE *file = !recording->path ? fmemopen((char *)recording->bytes, recording->size, "r")
                     : arrlenu(files) < limit.rlim_cur / 2 ? tw_open_process_file(recording->path)
                                                           : NULL;
        arrput(files, file);
    }
    return files;
}

struct tw_timeline *tw_open_stream(struct tw_timeline *timeline,
                                   const struct tw_recording *recording, FILE *file,
                                   const struct tw_stored_events *stream)
{
    tw_timeline_open(timeline,
                     &(struct tw_stored_process){
                         .file = file, .path = recording->path, .running = recording->running},
                     stream);
    return timeline;
}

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

/* Before the last window opens, and once the first timeline is full, waits have one side only. */
void tw_covered_range(const struct tw_model *model, double *from_s, double *to_s)
{
    const struct tw_tracks *tracks = model->tracks;
    int thread = 0;
    TW_EACH (recording, tracks->recordings) {
        double first_s = INFINITY;
        for (; thread < arrlen(model->threads) &&
               model->threads[thread].process == recording - tracks->recordings;
             thread++)
            if (recording->windowed)
                first_s = fmin(first_s, first_event_s(recording, &tracks->tracks[thread]));
        if (isfinite(first_s))
            *from_s = fmax(*from_s, first_s);
        if (recording->header.timeline_end)
            *to_s =
                fmin(*to_s, tw_clock_seconds(&recording->clock, recording->header.timeline_end));
    }
    *to_s = fmax(*from_s, *to_s);
}
