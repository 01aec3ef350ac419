/* Adds a thread's samples to the model: to its call tree, functions, lines and metrics. */
#include "profile/load/samples.h"

#include <math.h>

#include "profile/load/stacks.h"
#include "profile/metrics.h"

struct tw_line *tw_line_for(struct tw_loader *loader, const struct tw_place_frame *frame)
{
    struct tw_line **lines = &loader->model->lines;
    struct tw_line_key key = {frame->function, frame->line, frame->file};
    if (hmgeti(loader->lines, key) < 0) {
        hmput(loader->lines, key, (int)arrlen(*lines));
        arrput(*lines, ((struct tw_line){.function = frame->function,
                                         .file = tw_valid_copy(frame->file),
                                         .line = frame->line}));
    }
    return &(*lines)[hmget(loader->lines, key)];
}

static void add_lines(struct tw_stacks *stacks, double cpu_s)
{
    uint64_t last_stack = ++stacks->loader->stacks_seen;
    TW_EACH (native, stacks->stack)
        TW_EACH (frame, native->place.frames) {
            if (!frame->file)
                continue;
            struct tw_line *line = tw_line_for(stacks->loader, frame);
            line->total_s += line->last_stack == last_stack ? 0 : cpu_s;
            line->last_stack = last_stack;
            if (native == stacks->stack && frame == &arrlast(native->place.frames))
                line->self_s += cpu_s;
        }
}

static void add_to_totals(struct tw_stacks *stacks, const struct tw_sample_row *sample,
                          struct tw_path_load *path)
{
    struct tw_loader *loader = stacks->loader;
    struct tw_model *model = loader->model;
    struct tw_profile_thread *thread = stacks->load->thread;
    double cpu_s = (double)sample->weight / 1e9, runnable_s = (double)sample->runnable_ns / 1e9;
    model->run.samples += sample->count;
    model->run.sampled_s += cpu_s;
    thread->sampled_s += cpu_s;
    thread->kept_off_s += fmax(0, runnable_s - cpu_s);
    path->sampled_s += cpu_s;
    path->runnable_s += fmax(runnable_s, cpu_s);
}

/* Takes the sample's stack in hand, and returns what its innermost frame stands for. */
static struct tw_place read_sample(struct tw_stacks *stacks, const struct tw_sample_row *sample,
                                   int node, struct tw_place place)
{
    const struct tw_model *model = stacks->loader->model;
    if (!place.frames || model->functions[place.frames[0].function].kind == TW_KIND_OVERHEAD)
        return place;
    tw_stack_read(stacks, sample, node);
    return arrlen(stacks->stack) > 0
               ? stacks->stack->place
               : tw_place_of(stacks->loader->naming,
                             model->nodes[tw_enclosing_call(model, node)].function);
}

static struct tw_hit add_cpu_time(struct tw_stacks *stacks, const struct tw_sample_row *sample,
                                  struct tw_path_load *path, struct tw_place place)
{
    struct tw_loader *loader = stacks->loader;
    struct tw_model *model = loader->model;
    double cpu_s = (double)sample->weight / 1e9;
    place = read_sample(stacks, sample, path->node, place);
    int function = place.frames
                       ? arrlast(place.frames).function
                       : tw_name_function(loader->naming, TW_KIND_OVERHEAD, TW_OVERHEAD_NAME);
    if (model->functions[function].is_outlined && path->node != TW_ROOT &&
        tw_node_function(model, path->node)->is_construct)
        function = model->nodes[path->node].function;
    if (place.is_offset && arrlen(stacks->stack) == 1 && path->node != TW_ROOT &&
        tw_node_function(model, path->node)->lacks_symbol)
        function = model->nodes[path->node].function;
    model->functions[function].times.sampled_s += cpu_s;
    model->functions[place.frames ? place.frames[0].function : function].sampled_with_inlined_s +=
        cpu_s;
    add_to_totals(stacks, sample, path);
    struct tw_sampled *cost = model->functions[function].kind == TW_KIND_OVERHEAD
                                  ? &loader->in_runtime
                              : place.at_hook_site ? &loader->at_hook_sites
                                                   : NULL;
    if (cost) {
        cost->seconds += cpu_s;
        cost->count += sample->count;
    }
    if (cost == &loader->in_runtime) {
        path->runtime_s += cpu_s;
        path->runtime_delay_s +=
            (double)tw_ticks_between(sample->weight, sample->runnable_ns) / 1e9;
        return (struct tw_hit){.path = path, .node = path->node, .in_runtime = true};
    }
    add_lines(stacks, cpu_s);
    bool is_in_call =
        path->node != TW_ROOT && tw_is_wrapped_call(tw_node_function(model, path->node));
    if (!is_in_call)
        tw_note_code_hits(stacks, sample, TW_CPU_TIME, cpu_s);
    struct tw_hit hit = {.path = path, .node = tw_stack_hang(stacks, path->node)};
    model->nodes[hit.node].times.sampled_s += cpu_s;
    /* What a library does inside a wrapped call stays with that call. */
    hit.moves = hit.node != path->node && !is_in_call;
    if (hit.moves)
        tw_note_sampled_node(stacks->load, sample, hit.node);
    return hit;
}

static void add_to_metric(struct tw_stacks *stacks, const struct tw_sample_row *sample, int node,
                          struct tw_place place, struct tw_metric *metric)
{
    if (!place.frames ||
        stacks->loader->model->functions[place.frames[0].function].kind == TW_KIND_OVERHEAD)
        return;
    tw_stack_read(stacks, sample, node);
    metric->samples += sample->count;
    double amount = (double)sample->weight / (metric->is_time ? 1e9 : 1);
    tw_note_code_hits(stacks, sample, (int)(metric - stacks->loader->model->metrics), amount);
    tw_metric_add(metric, tw_stack_hang(stacks, node), stacks->load->index, amount);
}

/* The kernel's code for reading clocks has no names. It counts as the libc call that it serves. */
static struct tw_sample_row out_of_vdso(struct tw_stacks *stacks, struct tw_sample_row sample)
{
    const struct tw_stored_module *module = tw_loader_module(stacks->loader, sample.module);
    if (!module || strcmp(module->path, "[vdso]") != 0)
        return sample;
    const struct tw_sample_row *caller = &sample;
    while (caller && caller->module == sample.module)
        caller = tw_stack_caller(stacks, caller);
    module = caller && caller->address != TW_STACK_GAP
                 ? tw_loader_module(stacks->loader, caller->module)
                 : NULL;
    if (module && strstr(module->path, "/libc.so")) {
        sample.module = caller->module;
        sample.address = caller->address;
        sample.caller = caller->caller;
    }
    return sample;
}

struct tw_hit *tw_load_samples(struct tw_loader *loader, struct tw_thread_load *load)
{
    struct tw_stacks stacks = tw_stacks_open(loader, load, false);
    struct tw_hit *hits = NULL;
    TW_EACH (row, load->stored->samples) {
        const struct tw_sample_row named = out_of_vdso(&stacks, *row), *sample = &named;
        struct tw_path_load *path =
            sample->count || sample->weight ? tw_loaded_path(load, sample->path) : NULL;
        int metric =
            sample->source < TW_MAX_EVENTS ? loader->event_metrics[sample->source] : TW_NONE;
        if (!path || metric == TW_NONE)
            continue;
        loader->overhead_s += (double)sample->count * loader->stored->header.sample_cost /
                              TW_COST_SCALE * loader->tick_s;
        struct tw_place place =
            sample->in_runtime ? (struct tw_place){0} : tw_stack_place(loader, sample);
        if (metric == TW_CPU_TIME) {
            arrput(hits, add_cpu_time(&stacks, sample, path, place));
            arrlast(hits).row = row - load->stored->samples;
        } else {
            add_to_metric(&stacks, sample, path->node, place, &loader->model->metrics[metric]);
        }
    }
    tw_load_counts(loader, load);
    tw_stacks_close(&stacks);
    return hits;
}
