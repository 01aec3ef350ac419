/* Opens the streams of events that the model knows of. */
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

size_t tw_count_streams(const struct tw_tracks *tracks)
{
    size_t count = 0;
    TW_EACH (track, tracks->tracks)
        count += track->events != NULL;
    return count;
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
