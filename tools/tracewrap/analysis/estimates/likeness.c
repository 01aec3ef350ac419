/* Finds the kept epochs that are like a part of the run. So a phase is explained by its own epochs,
 * and one that was kept for being unusual speaks for no other time. */
#include <math.h>

#include "analysis/estimates/part.h"

/* Distances are shares of the time, from 0 to 1. */
static const double weight_falls_off = 0.12, furthest_mixture = 0.2;

static size_t group_of(const struct tw_model *model, int node)
{
    return (size_t)(model->nodes[tw_timed_node(model, node)].function + 1) % TW_WORK_GROUPS;
}

struct tw_signature tw_signature_of(const struct tw_model *model, const struct tw_run_part *part)
{
    struct tw_signature signature = {.waiting = tw_zeroed(arrlenu(model->threads), sizeof(double))};
    double work_s = 0;
    for (int thread = 0; thread < arrlen(model->threads); thread++)
        for (ptrdiff_t i = 0; i < hmlen(part->times[thread]); i++) {
            struct tw_seconds_by_index time = part->times[thread][i];
            if (tw_is_wait_node(model, time.key)) {
                signature.waiting[thread] += time.value / tw_part_length(part);
            } else if (time.key != TW_ROOT) {
                signature.work[group_of(model, time.key)] += time.value;
                work_s += time.value;
            }
        }
    for (size_t group = 0; work_s > 0 && group < TW_WORK_GROUPS; group++)
        signature.work[group] /= work_s;
    return signature;
}

/* Threads that only sleep, or are not there, would make all parts look alike. */
static double distance(const struct tw_model *model, const struct tw_signature *a,
                       const struct tw_signature *b)
{
    double work = 0, squares = 0, threads = 0;
    for (size_t group = 0; group < TW_WORK_GROUPS; group++)
        work += fabs(a->work[group] - b->work[group]) / 2;
    for (int thread = 0; thread < arrlen(model->threads); thread++) {
        double left = a->waiting[thread], right = b->waiting[thread];
        squares += (left - right) * (left - right);
        threads += fmin(left, right) < 0.99 && fmax(left, right) > 0;
    }
    return fmax(work, sqrt(squares / fmax(1, threads)));
}

static void mix(const struct tw_model *model, struct tw_signature *mixture,
                const struct tw_signature *epoch, double weight)
{
    for (size_t group = 0; group < TW_WORK_GROUPS; group++)
        mixture->work[group] += weight * epoch->work[group];
    for (int thread = 0; thread < arrlen(model->threads); thread++)
        mixture->waiting[thread] += weight * epoch->waiting[thread];
}

bool tw_weigh_epochs(const struct tw_model *model, const struct tw_signature *wanted,
                     const struct tw_signature *epochs, double *weights, size_t count)
{
    struct tw_signature mixture = {.waiting = tw_zeroed(arrlenu(model->threads), sizeof(double))};
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        double apart = weights[i] > 0 ? distance(model, wanted, &epochs[i]) / weight_falls_off : 0;
        sum += weights[i] *= exp(-apart * apart);
    }
    for (size_t i = 0; sum > 0 && i < count; i++)
        mix(model, &mixture, &epochs[i], weights[i] /= sum);
    bool is_like = sum > 0 && distance(model, wanted, &mixture) < furthest_mixture;
    if (!is_like)
        memset(weights, 0, count * sizeof *weights);
    free(mixture.waiting);
    return is_like;
}
