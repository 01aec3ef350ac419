#include "profile/tracks.h"

#include <math.h>

uint64_t tw_clock_ticks(const struct tw_clock *clock, double at_s)
{
    double ticks = clock->tick_s > 0 ? (at_s - clock->origin_s) / clock->tick_s : 0;
    int64_t step = llround(fmax(-0x1p62, fmin(ticks, 0x1p62)));
    return step < 0 && (uint64_t)-step > clock->origin ? 0 : clock->origin + (uint64_t)step;
}

bool tw_skips_events(const struct tw_tracks *tracks)
{
    TW_EACH (recording, tracks->recordings)
        if (recording->windowed || recording->header.pauses || recording->gaps)
            return true;
    return false;
}

const struct tw_value_label *tw_value_label(const struct tw_model *model, int thread, uint32_t id)
{
    return hmgetp_null(model->tracks->recordings[model->threads[thread].process].value_labels, id);
}

void tw_tracks_free(struct tw_tracks *tracks)
{
    if (!tracks)
        return;
    TW_EACH (recording, tracks->recordings) {
        for (ptrdiff_t i = 0; i < hmlen(recording->value_labels); i++)
            free(recording->value_labels[i].name);
        hmfree(recording->value_labels);
        arrfree(recording->gaps);
        free(recording->path);
    }
    TW_EACH (track, tracks->tracks) {
        arrfree(track->events);
        arrfree(track->sample_events);
        arrfree(track->nodes);
        hmfree(track->samples);
    }
    arrfree(tracks->recordings);
    arrfree(tracks->tracks);
    free(tracks);
}
