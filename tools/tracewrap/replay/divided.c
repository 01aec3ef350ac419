#include "replay/divided.h"

#include <math.h>

#include "replay/parallel.h"
#include "replay/tallies.h"
#include "replay/trips.h"

enum {
    MOST_SLICES = 64,
    /* In a slice, and of each stream in it, so that setting it up is a small part of the work. */
    FEWEST_BYTES = 4 << 20,
    FEWEST_STREAM_BYTES = 8 << 10,
    LEADS_PER_SLICE = 16,
    BINS = 4096, /* of time, by which the cuts are placed */
};

/* ---- Where to cut ---- */

/* A chunk of format version 1 has no times, and one of a running job may move. */
static bool can_be_cut(const struct tw_tracks *tracks)
{
    TW_EACH (recording, tracks->recordings)
        if (recording->running || recording->header.version < 2)
            return false;
    return true;
}

/* A slice skips half a chunk of each stream, on average, which is far quicker than replaying it. */
static uint64_t fewest_bytes_of(const struct tw_stored_events *stream)
{
    uint64_t bytes = 0;
    TW_EACH (chunk, stream)
        bytes = chunk->size / 16 > bytes ? chunk->size / 16 : bytes;
    return stream && bytes < FEWEST_STREAM_BYTES ? FEWEST_STREAM_BYTES : bytes;
}

int tw_slice_count(const struct tw_model *model)
{
    uint64_t least = 0;
    int count = 1;
    TW_EACH (track, model->tracks->tracks)
        least += fewest_bytes_of(track->events);
    least = least > FEWEST_BYTES ? least : FEWEST_BYTES;
    while (count < MOST_SLICES && model->run.timeline_bytes / (2 * (uint64_t)count) >= least)
        count *= 2;
    return can_be_cut(model->tracks) ? count : 1;
}

static struct tw_time_span span_of_run(const struct tw_tracks *tracks)
{
    struct tw_time_span span = {INFINITY, -INFINITY};
    TW_EACH (recording, tracks->recordings) {
        const struct tw_clock *clock = &recording->clock;
        span.from_s = fmin(span.from_s, tw_clock_seconds(clock, recording->header.start.ticks));
        span.to_s = fmax(span.to_s, tw_clock_seconds(clock, recording->end));
    }
    return span;
}

static size_t bin_of(struct tw_time_span run, double at_s)
{
    return (size_t)fmin(BINS - 1, fmax(0, (at_s - run.from_s) / (run.to_s - run.from_s) * BINS));
}

/* By how much the bytes of events in each bin exceed those in the one before. Returns their sum. */
static double find_density(const struct tw_model *model, struct tw_time_span run,
                           double changes[BINS + 1])
{
    double bytes = 0;
    TW_EACH (track, model->tracks->tracks) {
        const struct tw_recording *recording =
            &model->tracks->recordings[model->threads[track - model->tracks->tracks].process];
        uint64_t end = track->end ? track->end : recording->end;
        TW_EACH (chunk, track->events) {
            size_t first = bin_of(run, tw_clock_seconds(&recording->clock, chunk->begin));
            size_t last =
                bin_of(run, tw_clock_seconds(&recording->clock, chunk->end ? chunk->end : end));
            last = last > first ? last : first;
            changes[first] += chunk->size / (double)(last + 1 - first);
            changes[last + 1] -= chunk->size / (double)(last + 1 - first);
            bytes += chunk->size;
        }
    }
    return bytes;
}

/* An array of up to `count` slices of the pass, with about as many bytes of events in each. */
static struct tw_pass *cut(const struct tw_model *model, const struct tw_pass *whole, int count)
{
    struct tw_time_span run = span_of_run(model->tracks);
    struct tw_pass *passes = NULL, pass = *whole;
    double changes[BINS + 1] = {0}, bytes = find_density(model, run, changes);
    double density = 0, so_far = 0, previous_s = run.from_s;
    pass.slice = (struct tw_time_slice){.count = count, .from_s = -INFINITY, .lead_s = -INFINITY};
    for (int bin = 0; bin + 1 < BINS && arrlen(passes) + 1 < count; bin++) {
        density += changes[bin];
        so_far += density;
        if (so_far < bytes * (double)(arrlen(passes) + 1) / count)
            continue;
        double cut_s = run.from_s + (run.to_s - run.from_s) * (bin + 1) / BINS;
        pass.slice.to_s = cut_s;
        arrput(passes, pass);
        pass.slice.lead_s = cut_s - (whole->aligning ? 0 : (cut_s - previous_s) / LEADS_PER_SLICE);
        pass.slice.from_s = previous_s = cut_s;
    }
    pass.slice.to_s = INFINITY;
    arrput(passes, pass);
    return passes;
}

/* ---- Trips between clocks ---- */

static bool take_trips(void *context, struct tw_pass *pass)
{
    const struct tw_trip_finder *finder = context;
    tw_links_add(finder->model, finder->links, pass->links);
    tw_pass_free_results(pass);
    return true;
}

struct tw_clock_link *tw_find_trips_in_slices(const struct tw_model *model,
                                              const struct tw_pass *pass, int count)
{
    struct tw_pass *passes = cut(model, pass, count);
    struct tw_clock_link *links = NULL;
    tw_run_passes(model, passes, take_trips,
                  &(struct tw_trip_finder){.model = model, .links = &links});
    arrfree(passes);
    return links;
}

/* ---- Waits and the critical path ---- */

/* A prediction at a cut depends on all that came before, and so does what a device's queue holds.
 * A rank that is missing would leave every operation with it to be tallied. */
static bool needs_one_piece(const struct tw_model *model, const struct tw_pass *pass)
{
    int ranks = 0;
    TW_EACH (recording, model->tracks->recordings) {
        const struct tw_header *header = &recording->header;
        if (header->timeline_end)
            return true;
        ranks = header->ranks > ranks ? header->ranks : ranks;
    }
    return tw_skips_events(model->tracks) || pass->saving || pass->thread_waits ||
           model->devices.list || ranks > model->run.ranks;
}

struct slice_sums {
    struct tw_stitched stitched;
    struct tw_match_tally *tallies;
};

static bool take_slice(void *context, struct tw_pass *pass)
{
    struct slice_sums *sums = context;
    bool is_whole =
        !pass->slice.is_unusable && !pass->broken && tw_stitch(&sums->stitched, pass->slice.chains);
    for (ptrdiff_t i = 0; i < hmlen(pass->slice.tallies); i++)
        tw_tally_add(&sums->tallies, pass->slice.tallies[i]);
    tw_pass_free_results(pass);
    return is_whole;
}

bool tw_run_in_slices(const struct tw_model *model, struct tw_pass *pass, int count)
{
    if (count < 2 || !can_be_cut(model->tracks) || needs_one_piece(model, pass))
        return false;
    struct tw_pass *passes = cut(model, pass, count);
    struct slice_sums sums = {.stitched.causes = tw_causes_new(arrlenu(model->threads), 1)};
    bool is_whole = tw_run_passes(model, passes, take_slice, &sums) &&
                    tw_stitched_critical_path(&sums.stitched, &pass->critical);
    if (is_whole) {
        pass->waits = tw_causes_list(sums.stitched.causes, model);
        pass->predicted_s = pass->to_s = fmax(pass->from_s, sums.stitched.last.key.at_s);
        pass->unmatched = tw_tallies_unmatched(sums.tallies);
    }
    tw_stitched_free(&sums.stitched);
    hmfree(sums.tallies);
    arrfree(passes);
    return is_whole;
}
