#include "profile/load/stacks.h"

enum {
    DEEPEST_STACK = 256 /* above what the runtime writes */
};

struct tw_stacks tw_stacks_open(struct tw_loader *loader, struct tw_thread_load *load,
                                bool of_calls)
{
    struct tw_stacks stacks = {.loader = loader, .load = load, .of_calls = of_calls};
    const struct tw_sample_row *rows = of_calls ? load->stored->callers : load->stored->samples;
    arrsetcap(stacks.stack, DEEPEST_STACK);
    TW_EACH (row, rows)
        hmput(stacks.rows, row->row.id, row);
    return stacks;
}

void tw_stacks_close(struct tw_stacks *stacks)
{
    hmfree(stacks->rows);
    arrfree(stacks->stack);
}

const struct tw_sample_row *tw_stack_caller(struct tw_stacks *stacks,
                                            const struct tw_sample_row *row)
{
    return row->caller < row->row.id ? hmget(stacks->rows, row->caller) : NULL;
}

struct tw_place tw_stack_place(struct tw_loader *loader, const struct tw_sample_row *row)
{
    if (row->address == TW_STACK_GAP)
        return (struct tw_place){0};
    return tw_name_code(loader->naming, tw_loader_module(loader, row->module), row->address);
}

static const struct tw_function *outer_function(const struct tw_model *model,
                                                struct tw_stack_frame frame)
{
    return frame.place.frames ? &model->functions[frame.place.frames[0].function] : NULL;
}

static bool is_runtime(const struct tw_model *model, struct tw_stack_frame frame)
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
static size_t below_real_call(struct tw_loader *loader, const struct tw_stack_frame *stack,
                              size_t count)
{
    size_t left = count;
    while (left > 1 &&
           is_runtime(loader->model, (struct tw_stack_frame){
                                         .place = tw_stack_place(loader, stack[left - 1].row)}))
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
static size_t within_construct(const struct tw_model *model, const struct tw_stack_frame *stack,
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
void tw_stack_read(struct tw_stacks *stacks, const struct tw_sample_row *row, int node)
{
    struct tw_loader *loader = stacks->loader;
    const struct tw_model *model = loader->model;
    struct tw_stack_frame *stack = stacks->stack;
    size_t count = 0, kept = 0;
    for (; row && count < DEEPEST_STACK; row = tw_stack_caller(stacks, row))
        stack[count++] = (struct tw_stack_frame){.row = row};
    node = tw_enclosing_call(model, node);
    if (node != TW_ROOT && tw_is_wrapped_call(tw_node_function(model, node)))
        count = below_real_call(loader, stack, count);
    for (size_t i = 0; i < count; i++) {
        stack[kept] = (struct tw_stack_frame){stack[i].row, tw_stack_place(loader, stack[i].row)};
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
    arrsetlen(stacks->stack, kept);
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

int tw_stack_hang(struct tw_stacks *stacks, int node)
{
    struct tw_loader *loader = stacks->loader;
    for (ptrdiff_t i = arrlen(stacks->stack) - 1; i >= 0; i--) {
        struct tw_place place = stacks->stack[i].place;
        if (!place.frames)
            node = tw_child_node(loader, node,
                                 tw_name_function(loader->naming, TW_KIND_FUNCTION, TW_GAP_NAME));
        bool outermost = i == arrlen(stacks->stack) - 1;
        for (size_t j = outermost
                            ? join_path(loader->model, &node, place, i == 0 && !stacks->of_calls)
                            : 0;
             j < arrlenu(place.frames); j++)
            node = tw_child_node(loader, node, place.frames[j].function);
    }
    return node;
}

static struct tw_source_place place_call(struct tw_stacks *stacks, const struct tw_sample_row *row,
                                         int node)
{
    const struct tw_model *model = stacks->loader->model;
    tw_stack_read(stacks, row, node);
    while (arrlen(stacks->stack) > 1 && stacks->stack[0].place.frames &&
           strncmp(outer_function(model, stacks->stack[0])->name, "operator new", 12) == 0)
        arrdel(stacks->stack, 0);
    struct tw_source_place place = {.node = tw_stack_hang(stacks, node)};
    while (place.node > node && tw_is_system_header(tw_node_function(model, place.node)->file))
        place.node = model->nodes[place.node].parent;
    TW_EACH (native, stacks->stack)
        for (ptrdiff_t i = arrlen(native->place.frames) - 1; i >= 0 && !place.file; i--) {
            const struct tw_place_frame *frame = &native->place.frames[i];
            if (!frame->in_system_header && !tw_is_system_header(frame->file) &&
                !tw_is_in_libc(&model->functions[frame->function]))
                place = (struct tw_source_place){place.node, frame->file, frame->line};
        }
    return place;
}

struct tw_source_place *tw_place_io_heap(struct tw_loader *loader, struct tw_thread_load *load)
{
    static const struct tw_sample_row gap = {.address = TW_STACK_GAP};
    struct tw_stacks stacks = tw_stacks_open(loader, load, true);
    struct tw_source_place *places = NULL;
    TW_EACH (row, load->stored->usage) {
        const struct tw_path_load *path = tw_loaded_path(load, row->path);
        const struct tw_sample_row *caller = hmget(stacks.rows, row->caller);
        arrput(places, place_call(&stacks, caller ? caller : &gap, path ? path->node : TW_ROOT));
    }
    tw_stacks_close(&stacks);
    return places;
}
