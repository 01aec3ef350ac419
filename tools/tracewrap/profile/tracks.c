#include "profile/tracks.h"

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
