#include "analysis/estimates/estimates.h"

#include <math.h>

#include "analysis/estimates/part.h"
#include "analysis/estimates/series_times.h"
#include "profile/series.h"
#include "replay/parallel.h"

enum {
    PARTS = 16,       /* few enough for each to hold several steps */
    LONG_EPOCHS = 64, /* an epoch of that fraction of the run is a part by itself */
    MOST_EPOCHS = 256,
    MOST_SCALE = 4, /* a call's time in a part, over what the epochs led one to expect */
};

/* By a process and a node, in one word. */
struct call_time {
    uint64_t key;
    double value;
};

struct epoch {
    struct tw_run_part part;
    struct tw_pass pass;
    struct call_time *counted; /* a hash map: in MPI calls whose waits were counted */
    bool is_useful;            /* most of its time in MPI was */
};

struct estimate {
    const struct tw_model *model;
    struct tw_pass *pass;
    struct tw_time_span *spans; /* arrays: of the epochs, and those that have been replayed */
    struct epoch *epochs;
    struct tw_signature *signatures;
    double *weights; /* by epoch, for the part in hand */
    struct summed_wait {
        struct wait_key {
            int kind, process, node, cause_thread, cause_node;
        } key;
        struct tw_wait value;
    } * waits;
    struct call_time
        *work_scales; /* by thread and timed node: its time in the part, over that in the epochs */
    struct call_time *critical; /* by thread and node */
    double gain_s, wait_s, from_totals_s;
};

static uint64_t pair_key(int owner, int node)
{
    return (uint64_t)owner << 32 | (uint32_t)node;
}

static void add_time(struct call_time **map, uint64_t key, double seconds)
{
    seconds += hmget(*map, key);
    hmput(*map, key, seconds);
}

static struct tw_run_part new_part(const struct tw_model *model, struct tw_time_span span)
{
    return (struct tw_run_part){span, tw_zeroed(arrlenu(model->threads), sizeof(void *))};
}

static void free_part(const struct tw_model *model, struct tw_run_part *part)
{
    for (int thread = 0; thread < arrlen(model->threads); thread++)
        hmfree(part->times[thread]);
    free((void *)part->times);
}

/* ---- Epochs ---- */

static bool take_epoch(void *context, struct tw_pass *pass)
{
    struct estimate *estimate = context;
    const struct tw_model *model = estimate->model;
    struct epoch epoch = {.part = new_part(model, estimate->spans[arrlen(estimate->epochs)]),
                          .pass = *pass};
    double in_mpi_s = 0, counted_s = 0;
    TW_EACH (time, epoch.pass.times) {
        tw_add_seconds(&epoch.part.times[time->thread], time->node, time->self_s);
        if (!tw_is_mpi_node(model, time->node))
            continue;
        add_time(&epoch.counted, pair_key(model->threads[time->thread].process, time->node),
                 time->counted_s);
        /* Nothing that MPI_Init or MPI_Finalize waits for is ever known. */
        if (!tw_starts_or_ends_mpi(tw_node_function(model, time->node))) {
            in_mpi_s += time->self_s;
            counted_s += time->counted_s;
        }
    }
    epoch.is_useful = epoch.pass.critical && counted_s >= in_mpi_s / 3;
    arrput(estimate->epochs, epoch);
    arrput(estimate->signatures, tw_signature_of(model, &epoch.part));
    return true;
}

static int by_length(const void *a, const void *b)
{
    const struct tw_time_span *left = a, *right = b;
    return TW_ORDER(right->to_s - right->from_s, left->to_s - left->from_s);
}

/* Threads that come and go can leave any number of scraps. */
static void replay_epochs(struct estimate *estimate, const struct tw_time_span *coverage)
{
    struct tw_time_span *longest = TW_COPY(coverage, arrlenu(coverage));
    TW_SORT(longest, by_length);
    double shortest_s =
        arrlen(longest) > MOST_EPOCHS ? longest[MOST_EPOCHS].to_s - longest[MOST_EPOCHS].from_s : 0;
    struct tw_pass *passes = NULL, pass = *estimate->pass;
    pass.is_epoch = true;
    TW_EACH (span, coverage) {
        if (!(span->to_s - span->from_s > shortest_s))
            continue;
        pass.from_s = span->from_s;
        pass.to_s = span->to_s;
        arrput(passes, pass);
        arrput(estimate->spans, *span);
    }
    tw_run_passes(estimate->model, passes, take_epoch, estimate);
    arrfree(passes);
    arrfree(estimate->spans);
    arrfree(longest);
}

/* ---- One part ---- */

/* How many times the epoch's results count in the part. */
static double factor_of(const struct estimate *estimate, const struct epoch *epoch,
                        const struct tw_run_part *part)
{
    double weight = estimate->weights[epoch - estimate->epochs];
    return weight > 1e-3 ? weight * tw_part_length(part) / tw_part_length(&epoch->part) : 0;
}

static void add_wait(struct estimate *estimate, const struct tw_wait *wait, double factor)
{
    struct wait_key key = {wait->kind, wait->process, wait->node, wait->cause_thread,
                           wait->cause_node};
    struct tw_wait sum = *wait, earlier = hmget(estimate->waits, key);
    sum.wait_s = earlier.wait_s + factor * wait->wait_s;
    sum.extra_s = earlier.extra_s + factor * wait->extra_s;
    hmput(estimate->waits, key, sum);
    estimate->wait_s += factor * wait->wait_s;
}

/* For each MPI call, its time in the part over its time in the epochs; or 0 if they saw too little
 * of it. A hash map. */
static struct call_time *find_call_scales(const struct estimate *estimate,
                                          const struct tw_run_part *part)
{
    const struct tw_model *model = estimate->model;
    struct call_time *seen = NULL, *scales = NULL;
    TW_EACH (epoch, estimate->epochs) {
        double factor = factor_of(estimate, epoch, part);
        for (ptrdiff_t i = 0; factor > 0 && i < hmlen(epoch->counted); i++)
            add_time(&seen, epoch->counted[i].key, factor * epoch->counted[i].value);
    }
    for (int thread = 0; thread < arrlen(model->threads); thread++)
        for (ptrdiff_t i = 0; i < hmlen(part->times[thread]); i++)
            if (tw_is_mpi_node(model, part->times[thread][i].key))
                add_time(&scales,
                         pair_key(model->threads[thread].process, part->times[thread][i].key),
                         part->times[thread][i].value);
    for (ptrdiff_t i = 0; i < hmlen(scales); i++) {
        double seen_s = hmget(seen, scales[i].key), *value = &scales[i].value;
        *value = *value < MOST_SCALE * seen_s ? *value / seen_s : 0;
    }
    hmfree(seen);
    return scales;
}

static void add_work(const struct tw_model *model, const struct tw_run_part *part, double factor,
                     struct call_time **sums)
{
    for (int thread = 0; factor > 0 && thread < arrlen(model->threads); thread++)
        for (ptrdiff_t i = 0; i < hmlen(part->times[thread]); i++)
            add_time(sums, pair_key(thread, tw_timed_node(model, part->times[thread][i].key)),
                     factor * part->times[thread][i].value);
}

/* By chance, a few epochs have more of one function and less of another than the part has. */
static void find_work_scales(struct estimate *estimate, const struct tw_run_part *part)
{
    struct call_time *seen = NULL;
    hmfree(estimate->work_scales);
    add_work(estimate->model, part, 1, &estimate->work_scales);
    TW_EACH (epoch, estimate->epochs)
        add_work(estimate->model, &epoch->part, factor_of(estimate, epoch, part), &seen);
    for (ptrdiff_t i = 0; i < hmlen(estimate->work_scales); i++) {
        struct call_time *scale = &estimate->work_scales[i];
        double seen_s = hmget(seen, scale->key);
        scale->value = seen_s > 0 ? fmin(scale->value / seen_s, MOST_SCALE) : 1;
    }
    hmfree(seen);
}

static double work_scale(struct estimate *estimate, int thread, int node)
{
    if (thread == TW_NONE || node == TW_ROOT || node == estimate->model->devices.latency_node)
        return 1;
    return hmget(estimate->work_scales, pair_key(thread, tw_timed_node(estimate->model, node)));
}

/* A call's waiting follows the call's time, and its division among causes follows theirs. */
static void add_epochs_waits(struct estimate *estimate, const struct tw_run_part *part,
                             struct call_time **scales)
{
    struct call_time *wanted = NULL, *scaled = NULL;
    TW_EACH (epoch, estimate->epochs) {
        double factor = factor_of(estimate, epoch, part);
        if (factor == 0)
            continue;
        TW_EACH (wait, epoch->pass.waits) {
            uint64_t call = pair_key(wait->process, wait->node);
            add_time(&wanted, call, factor * wait->wait_s * hmget(*scales, call));
            add_time(&scaled, call,
                     factor * wait->wait_s *
                         work_scale(estimate, wait->cause_thread, wait->cause_node));
        }
    }
    TW_EACH (epoch, estimate->epochs) {
        double factor = factor_of(estimate, epoch, part);
        if (factor == 0)
            continue;
        TW_EACH (wait, epoch->pass.waits) {
            uint64_t call = pair_key(wait->process, wait->node);
            double wanted_s = hmget(wanted, call), scaled_s = hmget(scaled, call);
            double of_cause = factor * work_scale(estimate, wait->cause_thread, wait->cause_node);
            if (wanted_s > 0 && of_cause > 0)
                add_wait(estimate, wait, of_cause * wanted_s / scaled_s);
        }
    }
    hmfree(wanted);
    hmfree(scaled);
}

static void add_waits(struct estimate *estimate, const struct tw_run_part *part)
{
    struct call_time *scales = find_call_scales(estimate, part);
    add_epochs_waits(estimate, part, &scales);
    struct tw_wait *from_totals = tw_waits_from_totals(estimate->model, part);
    TW_EACH (wait, from_totals)
        if (!(hmget(scales, pair_key(wait->process, wait->node)) > 0)) {
            add_wait(estimate, wait, 1);
            estimate->from_totals_s += wait->wait_s;
        }
    arrfree(from_totals);
    hmfree(scales);
}

static void add_critical_path(struct estimate *estimate, const struct tw_run_part *part,
                              bool has_epochs)
{
    int busiest = has_epochs ? TW_NONE : tw_busiest_thread(estimate->model, part);
    for (ptrdiff_t i = 0; busiest != TW_NONE && i < hmlen(part->times[busiest]); i++)
        add_time(&estimate->critical, pair_key(busiest, part->times[busiest][i].key),
                 part->times[busiest][i].value);
    struct call_time *path = NULL;
    double length_s = 0;
    TW_EACH (epoch, estimate->epochs) {
        double factor = factor_of(estimate, epoch, part);
        if (factor == 0)
            continue;
        TW_EACH (share, epoch->pass.critical) {
            double seconds =
                factor * share->seconds * work_scale(estimate, share->thread, share->node);
            add_time(&path, pair_key(share->thread, share->node), seconds);
            length_s += seconds;
        }
    }
    for (ptrdiff_t i = 0; length_s > 0 && i < hmlen(path); i++)
        add_time(&estimate->critical, path[i].key, path[i].value * tw_part_length(part) / length_s);
    hmfree(path);
}

/* The epochs say how much of the time that a change saves makes the run shorter. */
static void add_gain(struct estimate *estimate, const struct tw_run_part *part)
{
    const struct tw_model *model = estimate->model;
    const double *saving = estimate->pass->saving;
    double gain_s = 0, seen_s = 0, changed_s = 0;
    TW_EACH (epoch, estimate->epochs) {
        gain_s += factor_of(estimate, epoch, part) * (epoch->pass.to_s - epoch->pass.predicted_s);
        seen_s += factor_of(estimate, epoch, part) * epoch->pass.changed_s;
    }
    bool is_changed = false;
    for (int thread = 0; thread < arrlen(model->threads); thread++)
        for (ptrdiff_t i = 0; i < hmlen(part->times[thread]); i++) {
            struct tw_seconds_by_index time = part->times[thread][i];
            is_changed |= time.value * saving[time.key] != 0;
            changed_s += tw_is_wait_node(model, time.key) ? 0 : time.value * saving[time.key];
        }
    if (!is_changed)
        return;
    if (fabs(changed_s) >= MOST_SCALE * fabs(seen_s) && changed_s != 0)
        gain_s = tw_gain_from_totals(model, part, saving);
    else if (changed_s != 0)
        gain_s *= changed_s / seen_s;
    estimate->gain_s += fmin(gain_s, tw_part_length(part));
}

static struct tw_run_part part_of_series(const struct tw_model *model, struct tw_time_span span)
{
    struct tw_run_part part = new_part(model, span);
    struct tw_tick_span *spans = NULL;
    for (int thread = 0; thread < arrlen(model->threads); thread++) {
        const struct tw_clock *clock =
            &model->tracks->recordings[model->threads[thread].process].clock;
        arrput(spans, ((struct tw_tick_span){tw_clock_ticks(clock, span.from_s),
                                             tw_clock_ticks(clock, span.to_s)}));
    }
    tw_gather_series_times(model, spans, part.times);
    arrfree(spans);
    return part;
}

static void add_unseen_part(struct estimate *estimate, struct tw_time_span span)
{
    const struct tw_model *model = estimate->model;
    struct tw_run_part part = part_of_series(model, span);
    TW_EACH (epoch, estimate->epochs)
        estimate->weights[epoch - estimate->epochs] =
            epoch->is_useful * tw_part_length(&epoch->part);
    struct tw_signature signature = tw_signature_of(model, &part);
    bool has_epochs = tw_weigh_epochs(model, &signature, estimate->signatures, estimate->weights,
                                      arrlenu(estimate->epochs));
    find_work_scales(estimate, &part);
    add_waits(estimate, &part);
    add_critical_path(estimate, &part, has_epochs);
    if (estimate->pass->saving)
        add_gain(estimate, &part);
    free(signature.waiting);
    free_part(model, &part);
}

static void add_unseen_time(struct estimate *estimate, double from_s, double to_s, double part_s)
{
    int parts = to_s > from_s ? (int)fmax(1, round((to_s - from_s) / part_s)) : 0;
    for (int i = 0; i < parts; i++)
        add_unseen_part(estimate,
                        (struct tw_time_span){from_s + (to_s - from_s) * i / parts,
                                              from_s + (to_s - from_s) * (i + 1) / parts});
}

static void add_epoch(struct estimate *estimate, const struct epoch *epoch)
{
    memset(estimate->weights, 0, arrlenu(estimate->epochs) * sizeof *estimate->weights);
    estimate->weights[epoch - estimate->epochs] = 1;
    find_work_scales(estimate, &epoch->part);
    add_waits(estimate, &epoch->part);
    add_critical_path(estimate, &epoch->part, true);
    estimate->gain_s += epoch->pass.to_s - epoch->pass.predicted_s;
}

/* ---- The whole ---- */

static void hand_over_results(struct estimate *estimate)
{
    struct tw_pass *pass = estimate->pass;
    for (ptrdiff_t i = 0; i < hmlen(estimate->waits); i++)
        arrput(pass->waits, estimate->waits[i].value);
    for (ptrdiff_t i = 0; i < hmlen(estimate->critical); i++) {
        uint64_t key = estimate->critical[i].key;
        arrput(pass->critical, ((struct tw_share){(int)(uint32_t)key, (int)(key >> 32),
                                                  estimate->critical[i].value}));
    }
    struct tw_run_part whole =
        part_of_series(estimate->model, (struct tw_time_span){pass->from_s, pass->to_s});
    tw_divide_waits(estimate->model, &whole, &pass->waits);
    tw_divide_critical_path(estimate->model, &whole, &pass->critical);
    free_part(estimate->model, &whole);
    pass->predicted_s = pass->to_s - estimate->gain_s;
    pass->from_totals = estimate->wait_s > 0 ? estimate->from_totals_s / estimate->wait_s : 0;
    TW_EACH (epoch, estimate->epochs) {
        pass->unmatched += epoch->pass.unmatched;
        pass->broken |= epoch->pass.broken;
        tw_pass_free_results(&epoch->pass);
        hmfree(epoch->counted);
        free_part(estimate->model, &epoch->part);
        free(estimate->signatures[epoch - estimate->epochs].waiting);
    }
    arrfree(estimate->epochs);
    arrfree(estimate->signatures);
    free(estimate->weights);
    hmfree(estimate->waits);
    hmfree(estimate->critical);
    hmfree(estimate->work_scales);
}

void tw_estimate_pass(const struct tw_model *model, const struct tw_time_span *coverage,
                      struct tw_pass *pass)
{
    struct estimate estimate = {.model = model, .pass = pass};
    double length_s = pass->to_s - pass->from_s, done_s = pass->from_s;
    replay_epochs(&estimate, coverage);
    estimate.weights = tw_zeroed(arrlenu(estimate.epochs) + 1, sizeof *estimate.weights);
    TW_EACH (epoch, estimate.epochs)
        if (epoch->is_useful && tw_part_length(&epoch->part) >= length_s / LONG_EPOCHS) {
            add_unseen_time(&estimate, done_s, epoch->part.span.from_s, length_s / PARTS);
            add_epoch(&estimate, epoch);
            done_s = epoch->part.span.to_s;
        }
    add_unseen_time(&estimate, done_s, pass->to_s, length_s / PARTS);
    hand_over_results(&estimate);
}
