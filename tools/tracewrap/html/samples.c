#include "html/samples.h"

#include "replay/engine.h"

void tw_html_each_sample(const struct tw_export *export, int thread, tw_sample_visitor *visit,
                         void *context)
{
    const struct tw_model *model = export->model;
    const struct tw_recording *recording =
        &model->tracks->recordings[model->threads[thread].process];
    struct tw_track *track = &model->tracks->tracks[thread];
    struct tw_timeline timeline;
    if (!track->samples || !track->sample_events || !recording->path)
        return;
    tw_align_clocks(model);
    tw_open_stream(&timeline, recording, NULL, track->sample_events);
    for (struct tw_event event; tw_timeline_next(&timeline, &event);) {
        double at_s = tw_clock_seconds(&recording->clock, event.ticks);
        if (event.kind != TW_EVENT_SAMPLE || at_s < export->from_s || at_s > export->to_s)
            continue;
        const struct tw_track_sample *row = hmgetp_null(track->samples, event.sample_row);
        visit(context, thread, row ? row->node : TW_NONE, at_s);
    }
}
