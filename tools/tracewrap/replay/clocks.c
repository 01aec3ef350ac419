/* Puts all processes on one time line. Those that read the same clock form a domain. Domains start
 * from the time of day, and are then fitted, in offset and drift, to what must hold between them:
 * no message arrives before it is sent, and nobody leaves a barrier before all have come. */
#include <math.h>

#include "replay/divided.h"
#include "replay/trips.h"

static const double same_clock_s = 200e-6; /* how well a start's time of day is known */

/* ---- Domains ---- */

static uint64_t baseline(const struct tw_recording *recording)
{
    const struct tw_header *header = &recording->header;
    return tw_ticks_between(header->start.ns, header->latest[header->latest_index & 1].ns);
}

/* By host, and then those whose tick is best known first. */
static int by_host(const void *a, const void *b, void *context)
{
    const struct tw_model *model = context;
    int left = *(const int *)a, right = *(const int *)b;
    const struct tw_recording *all = model->tracks->recordings;
    int order = strcmp(model->processes[left].host, model->processes[right].host);
    order = order ? order : TW_ORDER(baseline(&all[right]), baseline(&all[left]));
    return order ? order : left - right;
}

static void find_domains(const struct tw_model *model)
{
    struct tw_tracks *tracks = model->tracks;
    int *order = NULL, *firsts = NULL;
    for (int i = 0; i < arrlen(tracks->recordings); i++)
        arrput(order, i);
    TW_SORT_WITH(order, by_host, model);
    TW_EACH (index, order) {
        struct tw_recording *recording = &tracks->recordings[*index];
        const struct tw_header *header = &recording->header;
        int64_t start_ns =
            (int64_t)(header->start_unix_ns - tracks->recordings->header.start_unix_ns);
        recording->clock =
            (struct tw_clock){header->start.ticks, (double)start_ns / 1e9, recording->tick_s};
        recording->domain = TW_NONE;
        if (firsts && strcmp(model->processes[*index].host, model->processes[index[-1]].host) != 0)
            TW_SHORTEN(firsts, 0);
        TW_EACH (first, firsts) {
            const struct tw_recording *known = &tracks->recordings[*first];
            if (fabs(tw_clock_seconds(&known->clock, header->start.ticks) -
                     recording->clock.origin_s) < same_clock_s) {
                recording->clock = known->clock;
                recording->domain = known->domain;
                break;
            }
        }
        if (recording->domain == TW_NONE) {
            recording->domain = tracks->domains++;
            arrput(firsts, *index);
        }
    }
    arrfree(order);
    arrfree(firsts);
}

/* ---- Fitting ---- */

/* Slices are cut by the time of day. Where that is so wrong that they leave a host's clock unbound,
 * the events are read again in one piece. */
static void fit_to_events(const struct tw_model *model)
{
    struct tw_pass pass = {.from_s = -INFINITY, .to_s = INFINITY, .aligning = true};
    int slices = tw_slice_count(model);
    if (slices > 1) {
        struct tw_clock_link *links = tw_find_trips_in_slices(model, &pass, slices);
        tw_fit_domains(model->tracks, links);
        tw_links_free(&links);
        if (!isnan(model->tracks->clock_error_s))
            return;
    }
    /* Messages with no number are matched by counting, which any missing one would spoil. */
    pass.trusts_counting = !tw_skips_events(model->tracks);
    tw_run_pass(model, &pass);
    tw_fit_domains(model->tracks, pass.links);
    tw_pass_free_results(&pass);
}

void tw_align_clocks(const struct tw_model *model)
{
    struct tw_tracks *tracks = model->tracks;
    if (tracks->domains)
        return;
    find_domains(model);
    tracks->tolerance_s = 1e-6;
    if (tracks->domains > 1 && model->run.ranks > 1)
        fit_to_events(model);
    double first_s = INFINITY;
    TW_EACH (recording, tracks->recordings)
        first_s = fmin(first_s, tw_clock_seconds(&recording->clock, recording->header.start.ticks));
    TW_EACH (recording, tracks->recordings)
        recording->clock.origin_s -= first_s;
}
