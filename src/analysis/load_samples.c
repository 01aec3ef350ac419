/* Names a sample's native stack, and continues the call tree with it. */
#include "analysis/load_samples.h"

#include <math.h>

#include "analysis/metrics.h"

enum {
    DEEPEST_STACK = 256 /* above what the runtime writes */
};

/* A native frame. A gap has no place. */
struct frame {
    const struct tw_sample_row *row;
    struct tw_place place;
};

struct samples {
    struct tw_loader *loader;
    struct tw_thread_load *load;
    struct {
        uint32_t key;
        const struct tw_sample_row *value;
    } * rows;
    struct frame *stack; /* of the sample in hand, from the interrupted frame out */
    bool of_calls;       /* the stacks end in a call, not in an interruption */
};

static struct tw_place place_of(struct tw_loader *loader, const struct tw_sample_row *row)
{
    if (row->address == TW_STACK_GAP)
        return (struct tw_place){0};
    return tw_name_code(loader->naming, tw_loader_module(loader, row->module), row->address);
}

static const struct tw_function *outer_function(const struct tw_model *model, struct frame frame)
{
    return frame.place.frames ? &model->functions[frame.place.frames[0].function] : NULL;
}

static bool is_runtime(const struct tw_model *model, struct frame frame)
{
    return frame.place.frames && outer_function(model, frame)->kind == TW_KIND_OVERHEAD;
}

/* The code that calls main() or a thread's routine. A stripped libc has no names for it. */
static bool is_start_up(const struct tw_function *function)
{
    static const char *const names[] = {"_start",  "start_thread", "clone",
                                        "__clone", "clone3",       "__clone3"};
    static const char *const prefixes[] = {"__libc_start_", "libc.so.6+", "libpthread.so.0+"};
    bool found = false;
    for (size_t i = 0; function && i < sizeof names / sizeof *names; i++)
        found |= strcmp(function->name, names[i]) == 0;
    for (size_t i = 0; function && i < sizeof prefixes / sizeof *prefixes; i++)
        found |= strncmp(function->name, prefixes[i], strlen(prefixes[i])) == 0;
    return found;
}

/* How many frames are left without a wrapper's and that of the function which it called. */
static size_t below_real_call(struct tw_loader *loader, const struct frame *stack, size_t count)
{
    size_t left = count;
    while (left > 1 && is_runtime(loader->model,
                                  (struct frame){.place = place_of(loader, stack[left - 1].row)}))
        left--;
    return left > 1 && left < count ? left - 1 : left;
}

static bool is_openmp_runtime(const struct tw_function *function)
{
    const char *module = function && function->module ? function->module : "";
    return strncmp(module, "libgomp", 7) == 0 || strncmp(module, "libomp", 6) == 0 ||
           strncmp(module, "libiomp", 7) == 0;
}

/* Under an OpenMP frame, a stack goes on through the runtime that started the construct. Returns
 * how many frames come before that. */
static size_t within_construct(const struct tw_model *model, const struct frame *stack,
                               size_t count, const struct tw_function *top)
{
    if (tw_is_wait(top) && strncmp(top->name, "omp", 3) == 0)
        return count > 0;
    if (!top->is_construct)
        return count;
    for (size_t i = 0; i < count; i++)
        if (stack[i].place.frames && outer_function(model, stack[i])->is_outlined)
            return i + 1;
    for (size_t i = 1; i < count; i++)
        if (is_openmp_runtime(outer_function(model, stack[i])))
            return i;
    return count;
}

/* Leaves out the frames that the user has no part in: tracewrap's, those that start a thread, and
 * the real function behind a wrapped call, which has a node already. */
static void read_stack(struct samples *samples, const struct tw_sample_row *row, int node)
{
    struct tw_loader *loader = samples->loader;
    const struct tw_model *model = loader->model;
    struct frame *stack = samples->stack;
    size_t count = 0, kept = 0;
    for (; row && count < DEEPEST_STACK;
         row = row->caller < row->row.id ? hmget(samples->rows, row->caller) : NULL)
        stack[count++] = (struct frame){.row = row};
    node = tw_enclosing_call(model, node);
    if (node != TW_ROOT && tw_is_wrapped_call(tw_node_function(model, node)))
        count = below_real_call(loader, stack, count);
    for (size_t i = 0; i < count; i++) {
        stack[kept] = (struct frame){stack[i].row, place_of(loader, stack[i].row)};
        kept += i == 0 || !is_runtime(model, stack[kept]);
    }
    if (node != TW_ROOT)
        kept = within_construct(model, stack, kept, tw_node_function(model, node));
    /* A stripped program's _start has no name either, but is what calls __libc_start_main. */
    if (node == TW_ROOT && kept > 2 && stack[kept - 1].place.frames &&
        stack[kept - 2].place.frames &&
        strcmp(outer_function(model, stack[kept - 2])->name, "__libc_start_main") == 0)
        kept--;
    while (node == TW_ROOT && kept > 1 && is_start_up(outer_function(model, stack[kept - 1])))
        kept--;
    if (kept > 1 && !stack[kept - 1].place.frames &&
        tw_frames_covered(model, node, stack[kept - 2].place))
        kept--;
    arrsetlen(samples->stack, kept);
}

/* The outermost frame is the one that the timed call runs in. Returns how many of the functions
 * that share that frame are on the path already, and may move *node. */
static size_t join_path(const struct tw_model *model, int *node, struct tw_place place,
                        bool interrupted)
{
    size_t covered = tw_frames_covered(model, *node, place);
    if (covered || *node == TW_ROOT)
        return covered;
    int parent = model->nodes[*node].parent;
    /* An inlined function's hooks do not enclose its code exactly, so a sample may find the
     * caller's code while the callee's frame is open. They do enclose its calls. */
    if (interrupted && tw_node_function(model, *node)->kind == TW_KIND_FUNCTION &&
        (covered = tw_frames_covered(model, parent, place)))
        *node = parent;
    for (; !interrupted && parent != TW_ROOT; parent = model->nodes[parent].parent)
        if (tw_frames_covered(model, parent, place))
            return arrlenu(place.frames);
    return covered;
}

static int hang_stack(struct samples *samples, int node)
{
    struct tw_loader *loader = samples->loader;
    for (ptrdiff_t i = arrlen(samples->stack) - 1; i >= 0; i--) {
        struct tw_place place = samples->stack[i].place;
        if (!place.frames)
            node = tw_child_node(loader, node,
                                 tw_name_function(loader->naming, TW_KIND_FUNCTION, TW_GAP_NAME));
        bool outermost = i == arrlen(samples->stack) - 1;
        for (size_t j = outermost
                            ? join_path(loader->model, &node, place, i == 0 && !samples->of_calls)
                            : 0;
             j < arrlenu(place.frames); j++)
            node = tw_child_node(loader, node, place.frames[j].function);
    }
    return node;
}

static struct tw_line *line_of(struct tw_loader *loader, const struct tw_place_frame *frame)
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

static void add_lines(struct samples *samples, double cpu_s)
{
    uint64_t stamp = ++samples->loader->stacks_seen;
    TW_EACH (native, samples->stack)
        TW_EACH (frame, native->place.frames) {
            if (!frame->file)
                continue;
            struct tw_line *line = line_of(samples->loader, frame);
            line->total_s += line->stamp == stamp ? 0 : cpu_s;
            line->stamp = stamp;
            if (native == samples->stack && frame == &arrlast(native->place.frames))
                line->self_s += cpu_s;
        }
}

static void add_to_totals(struct samples *samples, const struct tw_sample_row *sample,
                          struct tw_path_load *path)
{
    struct tw_loader *loader = samples->loader;
    struct tw_model *model = loader->model;
    struct tw_thread *thread = samples->load->thread;
    double cpu_s = (double)sample->weight / 1e9, runnable_s = (double)sample->runnable_ns / 1e9;
    model->run.samples += sample->count;
    model->run.sampled_s += cpu_s;
    thread->sampled_s += cpu_s;
    path->runnable_s += runnable_s;
    if (path->node == TW_ROOT || !tw_is_wait(tw_node_function(model, path->node))) {
        thread->running_s += cpu_s;
        thread->descheduled_s += fmax(0, runnable_s - cpu_s);
    }
}

static struct tw_hit add_cpu_time(struct samples *samples, const struct tw_sample_row *sample,
                                  struct tw_path_load *path, struct tw_place place)
{
    struct tw_loader *loader = samples->loader;
    struct tw_model *model = loader->model;
    double cpu_s = (double)sample->weight / 1e9;
    int function = place.frames
                       ? arrlast(place.frames).function
                       : tw_name_function(loader->naming, TW_KIND_OVERHEAD, TW_OVERHEAD_NAME);
    if (model->functions[function].is_outlined && path->node != TW_ROOT &&
        tw_node_function(model, path->node)->is_construct)
        function = model->nodes[path->node].function;
    model->functions[function].times.sampled_s += cpu_s;
    model->functions[place.frames ? place.frames[0].function : function].sampled_with_inlined_s +=
        cpu_s;
    add_to_totals(samples, sample, path);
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
        return (struct tw_hit){path, path->node, 0};
    }
    read_stack(samples, sample, path->node);
    add_lines(samples, cpu_s);
    struct tw_hit hit = {path, hang_stack(samples, path->node), (double)sample->runnable_ns / 1e9};
    model->nodes[hit.node].times.sampled_s += cpu_s;
    /* What a library does inside a wrapped call stays with that call. */
    if (hit.node == path->node ||
        (path->node != TW_ROOT && tw_is_wrapped_call(tw_node_function(model, path->node))))
        hit.seconds = 0;
    path->moved_s += hit.seconds;
    if (hit.seconds > 0)
        tw_note_sampled_node(samples->load, sample, hit.node);
    return hit;
}

static void add_to_metric(struct samples *samples, const struct tw_sample_row *sample, int node,
                          struct tw_place place, struct tw_metric *metric)
{
    if (!place.frames || is_runtime(samples->loader->model, (struct frame){.place = place}))
        return;
    read_stack(samples, sample, node);
    metric->samples += sample->count;
    tw_metric_add(metric, hang_stack(samples, node), samples->load->index,
                  (double)sample->weight / (metric->is_time ? 1e9 : 1));
}

/* The kernel's code for reading clocks has no names. It counts as the libc call that it serves. */
static struct tw_sample_row out_of_vdso(struct samples *samples, struct tw_sample_row sample)
{
    const struct tw_stored_module *module = tw_loader_module(samples->loader, sample.module);
    if (!module || strcmp(module->path, "[vdso]") != 0)
        return sample;
    const struct tw_sample_row *caller = &sample;
    while (caller && caller->module == sample.module)
        caller = caller->caller < caller->row.id ? hmget(samples->rows, caller->caller) : NULL;
    module = caller && caller->address != TW_STACK_GAP
                 ? tw_loader_module(samples->loader, caller->module)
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
    struct samples samples = {.loader = loader, .load = load};
    struct tw_hit *hits = NULL;
    arrsetcap(samples.stack, DEEPEST_STACK);
    TW_EACH (row, load->stored->samples)
        hmput(samples.rows, row->row.id, row);
    TW_EACH (row, load->stored->samples) {
        const struct tw_sample_row named = out_of_vdso(&samples, *row), *sample = &named;
        struct tw_path_load *path = sample->count ? tw_loaded_path(load, sample->path) : NULL;
        int metric =
            sample->source < TW_MAX_EVENTS ? loader->event_metrics[sample->source] : TW_NONE;
        if (!path || metric == TW_NONE)
            continue;
        loader->overhead_s += (double)sample->count * loader->stored->header.sample_cost /
                              TW_COST_SCALE * loader->tick_s;
        struct tw_place place =
            sample->in_runtime ? (struct tw_place){0} : place_of(loader, sample);
        if (metric == TW_CPU_TIME)
            arrput(hits, add_cpu_time(&samples, sample, path, place));
        else
            add_to_metric(&samples, sample, path->node, place, &loader->model->metrics[metric]);
    }
    tw_load_counts(loader, load);
    hmfree(samples.rows);
    arrfree(samples.stack);
    return hits;
}

static struct tw_source_place place_call(struct samples *samples, const struct tw_sample_row *row,
                                         int node)
{
    const struct tw_model *model = samples->loader->model;
    read_stack(samples, row, node);
    while (arrlen(samples->stack) > 1 && samples->stack[0].place.frames &&
           strncmp(outer_function(model, samples->stack[0])->name, "operator new", 12) == 0)
        arrdel(samples->stack, 0);
    struct tw_source_place place = {.node = hang_stack(samples, node)};
    while (place.node > node && tw_is_system_header(tw_node_function(model, place.node)->file))
        place.node = model->nodes[place.node].parent;
    TW_EACH (native, samples->stack)
        for (ptrdiff_t i = arrlen(native->place.frames) - 1; i >= 0 && !place.file; i--) {
            const struct tw_place_frame *frame = &native->place.frames[i];
            if (!frame->in_system_header && !tw_is_system_header(frame->file) &&
                !tw_is_in_libc(&model->functions[frame->function]))
                place = (struct tw_source_place){place.node, frame->file, frame->line};
        }
    return place;
}

struct tw_source_place *tw_place_usage(struct tw_loader *loader, struct tw_thread_load *load)
{
    static const struct tw_sample_row gap = {.address = TW_STACK_GAP};
    struct samples samples = {.loader = loader, .load = load, .of_calls = true};
    struct tw_source_place *places = NULL;
    arrsetcap(samples.stack, DEEPEST_STACK);
    TW_EACH (row, load->stored->callers)
        hmput(samples.rows, row->row.id, row);
    TW_EACH (row, load->stored->usage) {
        const struct tw_path_load *path = tw_loaded_path(load, row->path);
        const struct tw_sample_row *caller = hmget(samples.rows, row->caller);
        arrput(places, place_call(&samples, caller ? caller : &gap, path ? path->node : TW_ROOT));
    }
    hmfree(samples.rows);
    arrfree(samples.stack);
    return places;
}
