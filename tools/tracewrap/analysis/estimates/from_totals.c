/* What totals say of a part of the run. They show an imbalance that lasts. One that moves from rank
 * to rank evens out in them, and is then left without a cause. */
#include <math.h>

#include "analysis/estimates/part.h"

/* A smaller part of a difference is taken for noise, and goes to the larger ones. */
static const double negligible = 0.1;

static double time_where(const struct tw_model *model, const struct tw_seconds_by_index *times,
                         bool (*is_wanted)(const struct tw_model *model, int node))
{
    double seconds = 0;
    for (ptrdiff_t i = 0; i < hmlen(times); i++)
        seconds += is_wanted(model, times[i].key) ? times[i].value : 0;
    return seconds;
}

static bool is_work(const struct tw_model *model, int node)
{
    return node != TW_ROOT && !tw_is_wait_node(model, node);
}

/* Starting and ending MPI, and most calls on files, wait for no rank's work. */
static bool is_communication(const struct tw_model *model, int node)
{
    return tw_is_mpi_node(model, node) && !tw_starts_or_ends_mpi(tw_node_function(model, node)) &&
           strncmp(tw_node_function(model, node)->name, "MPI_File", 8) != 0;
}

static bool is_no_communication(const struct tw_model *model, int node)
{
    return !is_communication(model, node);
}

/* Where one thread spent more time than another, in a hash map by node. A function that both ran,
 * though by different paths, counts only with what is left over. */
static struct tw_seconds_by_index *
excess_of(const struct tw_model *model, const struct tw_seconds_by_index *more,
          const struct tw_seconds_by_index *less,
          bool (*is_wanted)(const struct tw_model *model, int node))
{
    struct tw_seconds_by_index *by_node = NULL, *net = NULL, *gross = NULL;
    const struct tw_seconds_by_index *sides[] = {more, less};
    for (int side = 0; side < 2; side++)
        for (ptrdiff_t i = 0; i < hmlen(sides[side]); i++)
            if (is_wanted(model, sides[side][i].key))
                tw_add_seconds(&by_node, tw_own_code(model, sides[side][i].key),
                               side ? -sides[side][i].value : sides[side][i].value);
    for (ptrdiff_t i = 0; i < hmlen(by_node); i++) {
        int function = model->nodes[by_node[i].key].function;
        tw_add_seconds(&net, function, by_node[i].value);
        tw_add_seconds(&gross, function, fmax(0, by_node[i].value));
    }
    for (ptrdiff_t i = 0; i < hmlen(by_node); i++) {
        int function = model->nodes[by_node[i].key].function;
        double net_s = hmget(net, function), gross_s = hmget(gross, function),
               *own = &by_node[i].value;
        *own = *own > 0 && net_s > 0 ? *own * net_s / gross_s : 0;
    }
    hmfree(net);
    hmfree(gross);
    return by_node;
}

struct tw_seconds_by_index *tw_extra_work(const struct tw_model *model,
                                          const struct tw_run_part *part, int thread, int other)
{
    return excess_of(model, part->times[thread], part->times[other], is_no_communication);
}

/* Makes them shares of 1. */
static struct tw_seconds_by_index *as_shares(struct tw_seconds_by_index *by_node)
{
    double most_s = 0, sum_s = 0;
    for (ptrdiff_t i = 0; i < hmlen(by_node); i++)
        most_s = fmax(most_s, by_node[i].value);
    for (ptrdiff_t i = 0; i < hmlen(by_node); i++)
        sum_s += by_node[i].value *= by_node[i].value > negligible * most_s;
    for (ptrdiff_t i = 0; sum_s > 0 && i < hmlen(by_node); i++)
        by_node[i].value /= sum_s;
    return by_node;
}

static enum tw_wait_kind kind_of_call(const char *name)
{
    if (strcasestr(name, "recv") || strcasestr(name, "probe") || strcasestr(name, "wait") ||
        strcasestr(name, "test"))
        return TW_WAIT_LATE_SENDER;
    return strcasestr(name, "send") ? TW_WAIT_LATE_RECEIVER : TW_WAIT_COLLECTIVE;
}

static void blame(const struct tw_model *model, const struct tw_run_part *part, int waiter,
                  int late, double wait_s, struct tw_wait **waits)
{
    struct tw_seconds_by_index *calls =
        as_shares(excess_of(model, part->times[waiter], part->times[late], is_communication));
    struct tw_seconds_by_index *work = as_shares(tw_extra_work(model, part, late, waiter));
    for (ptrdiff_t i = 0; i < hmlen(calls); i++)
        for (ptrdiff_t j = 0; calls[i].value > 0 && j < hmlen(work); j++) {
            double seconds = wait_s * calls[i].value * work[j].value;
            struct tw_wait wait = {.kind =
                                       kind_of_call(tw_node_function(model, calls[i].key)->name),
                                   .lock = TW_NONE,
                                   .process = model->threads[waiter].process,
                                   .node = calls[i].key,
                                   .cause_thread = late,
                                   .cause_node = work[j].key,
                                   .wait_s = seconds,
                                   .extra_s = seconds};
            if (seconds > 0)
                arrput(*waits, wait);
        }
    hmfree(calls);
    hmfree(work);
}

int *tw_communicating_threads(const struct tw_model *model)
{
    int *threads = NULL;
    TW_EACH (thread, model->threads) {
        const struct tw_profile_thread *known = threads ? &model->threads[arrlast(threads)] : NULL;
        if (!(thread->waiting_s[TW_KIND_MPI] > 0))
            continue;
        if (!known || known->process != thread->process)
            arrput(threads, (int)(thread - model->threads));
        else if (thread->waiting_s[TW_KIND_MPI] > known->waiting_s[TW_KIND_MPI])
            arrlast(threads) = (int)(thread - model->threads);
    }
    return threads;
}

/* The one that spent longest on other things than communication is taken to be late. */
struct tw_wait *tw_waits_from_totals(const struct tw_model *model, const struct tw_run_part *part)
{
    struct tw_wait *waits = NULL;
    int *threads = tw_communicating_threads(model), late = TW_NONE;
    double most_s = 0, least_s = INFINITY;
    TW_EACH (thread, threads) {
        double other_s = time_where(model, part->times[*thread], is_no_communication);
        if (other_s > most_s) {
            most_s = other_s;
            least_s = time_where(model, part->times[*thread], is_communication);
            late = *thread;
        }
    }
    TW_EACH (thread, threads) {
        double wait_s = time_where(model, part->times[*thread], is_communication) - least_s;
        if (wait_s > 0)
            blame(model, part, *thread, late, wait_s, &waits);
    }
    arrfree(threads);
    return waits;
}

int tw_busiest_thread(const struct tw_model *model, const struct tw_run_part *part)
{
    int busiest = TW_NONE;
    double most_s = 0;
    for (int thread = 0; thread < arrlen(model->threads); thread++) {
        double work_s = time_where(model, part->times[thread], is_work);
        if (work_s > most_s) {
            most_s = work_s;
            busiest = thread;
        }
    }
    return busiest;
}

/* The part lasts as long as its longest work, and for whatever waiting even that thread had. */
double tw_gain_from_totals(const struct tw_model *model, const struct tw_run_part *part,
                           const double *saving)
{
    double before_s = 0, after_s = 0;
    for (int thread = 0; thread < arrlen(model->threads); thread++) {
        const struct tw_seconds_by_index *times = part->times[thread];
        double work_s = time_where(model, times, is_work), saved_s = 0;
        for (ptrdiff_t i = 0; i < hmlen(times); i++)
            saved_s += is_work(model, times[i].key) ? times[i].value * saving[times[i].key] : 0;
        before_s = fmax(before_s, work_s);
        after_s = fmax(after_s, work_s - saved_s);
    }
    return before_s - after_s;
}
