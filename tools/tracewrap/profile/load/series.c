/* Divides the times that a thread has added to the model over its life. */
#include "profile/series.h"

#include <math.h>

#include "profile/load/samples.h"
#include "read/curves.h"

/* Of a thread's time. Less work than this is left to the caller, which keeps wide runs small. */
static const double trifle = 2e-4;

struct divider {
    const struct tw_model *model;
    struct tw_seconds_by_index *inclusive; /* by node */
    struct tw_seconds_by_index *sampled;   /* what samples moved to each node that is kept */
    double trifle_s;
    /* Time that a node gained along a curve. Rows share curves, so these are far fewer. */
    struct term {
        struct term_key {
            const double *curve;
            intptr_t node;
        } key;
        double value;
    } * terms;
};

static void note_time(struct divider *divider, int node, double seconds)
{
    for (; node != TW_NONE && seconds != 0; node = divider->model->nodes[node].parent)
        tw_add_seconds(&divider->inclusive, node, seconds);
}

static int kept_node(struct divider *divider, int node)
{
    if (node != TW_ROOT && tw_is_wait(tw_node_function(divider->model, node)))
        return node;
    while (node != TW_ROOT && hmget(divider->inclusive, node) < divider->trifle_s)
        node = divider->model->nodes[node].parent;
    return node;
}

static void add_to_term(struct term **terms, struct term_key key, double seconds)
{
    double sum = hmget(*terms, key) + seconds;
    hmput(*terms, key, sum);
}

static void add_term(struct divider *divider, const double *curve, int node, double seconds)
{
    if (seconds != 0)
        add_to_term(&divider->terms, (struct term_key){curve, kept_node(divider, node)}, seconds);
}

static void find_terms(struct divider *divider, const struct tw_thread_load *load,
                       const struct tw_curves *curves)
{
    size_t count = arrlenu(load->stored->paths);
    struct tw_seconds_by_index *own = NULL;
    for (size_t i = 0; i < count; i++)
        if (load->paths[i].node != TW_NONE)
            tw_add_seconds(&own, load->paths[i].node, load->paths[i].self_s);
    TW_EACH (hit, load->hits) {
        tw_add_seconds(&own, hit->node, hit->seconds);
        tw_add_seconds(&own, hit->path->node, -hit->seconds);
    }
    for (ptrdiff_t i = 0; i < hmlen(own); i++)
        note_time(divider, own[i].key, own[i].value);
    hmfree(own);
    divider->trifle_s = trifle * hmget(divider->inclusive, TW_ROOT);
    for (size_t i = 0; i < count; i++)
        if (load->paths[i].node != TW_NONE)
            add_term(divider, curves->paths[i].time, load->paths[i].node, load->paths[i].self_s);
    TW_EACH (hit, load->hits) {
        add_term(divider, curves->samples[hit->row].time, hit->node, hit->seconds);
        add_term(divider, curves->samples[hit->row].time, hit->path->node, -hit->seconds);
        int node = kept_node(divider, hit->node);
        if (node != kept_node(divider, hit->path->node))
            tw_add_seconds(&divider->sampled, node, hit->seconds);
    }
}

static int by_node(const void *a, const void *b)
{
    return TW_ORDER(((const struct term *)a)->key.node, ((const struct term *)b)->key.node);
}

/* A sample may take from its path some time that the path had in the interval before. */
static float *never_falling(const double *seconds, size_t count)
{
    float *result = NULL;
    arrsetlen(result, count);
    double least = INFINITY;
    for (size_t at = count; at-- > 0;)
        result[at] = (float)fmax(0, least = fmin(least, seconds[at]));
    return result;
}

/* Samples lie a little off the time that they stand for, so an interval may get more of them than
 * it has room for. This shifts the untimed nodes' time, in order, into what the timed ones leave.
 * `all_s` is the time of all nodes together, up to each of the `count` times. */
static void fit_sampled(struct divider *divider, struct tw_node_series *nodes, const double *all_s,
                        size_t count)
{
    double *found_s = tw_zeroed(count, sizeof *found_s), *places = tw_zeroed(count, sizeof *places);
    double *room_s = tw_zeroed(count, sizeof *room_s);
    memcpy(room_s, all_s, count * sizeof *room_s);
    TW_EACH (node, nodes) {
        bool is_sampled = hmget(divider->sampled, node->node) > 0;
        for (size_t at = 0; at < count; at++)
            if (is_sampled)
                found_s[at] += node->seconds[at];
            else
                room_s[at] -= node->seconds[at];
    }
    for (size_t at = 1, from = 0; at < count; at++) {
        while (from + 2 < count && found_s[from + 1] < room_s[at])
            from++;
        double step_s = found_s[from + 1] - found_s[from];
        double part = step_s > 0 ? fmax(0, fmin(1, (room_s[at] - found_s[from]) / step_s)) : 0;
        places[at] = at + 1 == count ? (double)at : fmax(places[at - 1], (double)from + part);
    }
    TW_EACH (node, nodes) {
        if (!(hmget(divider->sampled, node->node) > 0))
            continue;
        float *fitted = NULL;
        for (size_t at = 0; at < count; at++)
            arrput(fitted, (float)tw_node_seconds_at(node, places[at]));
        arrfree(node->seconds);
        node->seconds = fitted;
    }
    free(found_s);
    free(places);
    free(room_s);
}

static struct tw_node_series *divide_nodes(const struct tw_model *model,
                                           const struct tw_thread_load *load,
                                           const struct tw_curves *curves)
{
    struct divider divider = {.model = model};
    struct tw_node_series *nodes = NULL;
    size_t count = arrlenu(curves->times);
    double *seconds = tw_zeroed(count, sizeof *seconds);
    double *all_s = tw_zeroed(count, sizeof *all_s);
    find_terms(&divider, load, curves);
    struct term *terms = TW_COPY(divider.terms, hmlenu(divider.terms));
    TW_SORT(terms, by_node);
    TW_EACH (term, terms) {
        for (size_t at = 0; at < count; at++)
            seconds[at] += term->value * term->key.curve[at];
        if (term < &arrlast(terms) && term[1].key.node == term->key.node)
            continue;
        arrput(nodes,
               ((struct tw_node_series){(int)term->key.node, never_falling(seconds, count)}));
        for (size_t at = 0; at < count; at++)
            all_s[at] += seconds[at];
        memset(seconds, 0, count * sizeof *seconds);
    }
    if (divider.sampled)
        fit_sampled(&divider, nodes, all_s, count);
    free(all_s);
    hmfree(divider.sampled);
    free(seconds);
    arrfree(terms);
    hmfree(divider.terms);
    hmfree(divider.inclusive);
    return nodes;
}

static struct tw_node_series divide_no_cpu(const struct tw_model *model,
                                           const struct tw_thread_load *load,
                                           const struct tw_curves *curves)
{
    struct term *terms = NULL;
    TW_EACH (hit, load->hits) {
        const struct tw_sample_row *row = &load->stored->samples[hit->row];
        if (hit->path->node != TW_ROOT && tw_is_wait(tw_node_function(model, hit->path->node)))
            continue;
        add_to_term(&terms, (struct term_key){curves->samples[hit->row].time, 0},
                    (double)row->runnable_ns / 1e9);
        add_to_term(&terms, (struct term_key){curves->samples[hit->row].count, 0},
                    -(double)row->weight / 1e9);
    }
    size_t count = arrlenu(curves->times);
    double *seconds = tw_zeroed(count, sizeof *seconds);
    for (ptrdiff_t i = 0; i < hmlen(terms); i++)
        for (size_t at = 0; at < count; at++)
            seconds[at] += terms[i].value * terms[i].key.curve[at];
    struct tw_node_series no_cpu = {TW_NONE, never_falling(seconds, count)};
    free(seconds);
    hmfree(terms);
    return no_cpu;
}

static struct tw_value_series *divide_values(struct tw_loader *loader,
                                             const struct tw_thread_load *load,
                                             const struct tw_curves *curves)
{
    struct tw_value_series *values = NULL;
    TW_EACH (row, load->stored->values) {
        struct tw_value_curves totals = curves->values[row - load->stored->values];
        struct tw_value_series value = {.value = tw_loaded_value(loader, row)};
        if (!totals.count || value.value == TW_NONE)
            continue;
        for (size_t at = 0; at < arrlenu(curves->times); at++) {
            arrput(value.count, totals.count[at]);
            arrput(value.sum, totals.sum[at]);
        }
        arrput(values, value);
    }
    return values;
}

void tw_load_series(struct tw_loader *loader, struct tw_thread_load *loads)
{
    struct tw_model *model = loader->model;
    struct tw_edges edges = tw_edges_find(loader->stored, loader->end);
    struct tw_process_series process = {
        .clock = {edges.start, tw_loading_process(loader)->start_s, loader->tick_s}};
    if (arrlen(edges.paused) > 1)
        process.interval_s = ldexp(loader->tick_s, (int)edges.shift);
    for (size_t i = 0; i < arrlenu(edges.resident); i++)
        if (!isnan(edges.resident[i]))
            arrput(process.memory,
                   ((struct tw_memory_reading){edges.start + (i << edges.shift), edges.resident[i],
                                               edges.allocated[i]}));
    if (!model->time_series)
        model->time_series = tw_zeroed(1, sizeof *model->time_series);
    if (!model->time_series->processes || process.clock.origin_s < model->time_series->start_s)
        model->time_series->start_s = process.clock.origin_s;
    arrput(model->time_series->processes, process);
    TW_EACH (load, loads) {
        struct tw_curves made = {0};
        if (!load->stored->curves)
            made = tw_curves_make(loader->stored, load->stored, &edges);
        const struct tw_curves *curves = load->stored->curves ? load->stored->curves : &made;
        struct tw_thread_series thread = {
            TW_COPY(curves->times, arrlenu(curves->times)), divide_nodes(model, load, curves),
            divide_values(loader, load, curves), divide_no_cpu(model, load, curves)};
        arrput(model->time_series->threads, thread);
        arrput(model->time_series->lives,
               ((struct tw_tick_span){curves->times[0], arrlast(curves->times)}));
        tw_curves_free(&made);
    }
    tw_edges_free(&edges);
}
