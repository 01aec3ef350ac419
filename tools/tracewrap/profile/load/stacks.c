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
    return tw_stack_frame_at(loader, row->module, row->address).place;
}

struct tw_stack_frame tw_stack_frame_at(struct tw_loader *loader, uint32_t module, uint64_t address)
{
    struct tw_stack_frame frame = {.module = tw_loader_module(loader, module), .address = address};
    if (address != TW_STACK_GAP)
        frame.place = tw_name_code(loader->naming, frame.module, address);
    frame.depth = arrlenu(frame.place.frames);
    return frame;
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
    static const char *const names[] = {"_start",
                                        "start_thread",
                                        "clone",
                                        "__clone",
                                        "clone3",
                                        "__clone3",
                                        "execute_native_thread_routine"};
    static const char *const prefixes[] = {"__libc_start_", "libc.so.6+", "libpthread.so.0+",
                                           "libgomp.so", "libomp.so"};
    bool found = false;
    for (size_t i = 0; function && i < sizeof names / sizeof *names; i++)
        found |= strcmp(function->name, names[i]) == 0;
    for (size_t i = 0; function && i < sizeof prefixes / sizeof *prefixes; i++)
        found |= strncmp(function->name, prefixes[i], strlen(prefixes[i])) == 0;
    return found;
}

/* How many frames are left without a wrapper's and that of the function which it called. */
static size_t below_real_call(const struct tw_model *model, const struct tw_stack_frame *stack,
                              size_t count)
{
    size_t left = count;
    while (left > 1 && is_runtime(model, stack[left - 1]))
        left--;
    return left > 1 && left < count ? left - 1 : left;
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
    size_t first = 0;
    while (first < count && tw_is_in_openmp_runtime(stack[first]))
        first++;
    for (size_t i = first; i < count; i++) {
        if (stack[i].place.frames && outer_function(model, stack[i])->is_outlined)
            return i + 1;
        if (tw_is_in_openmp_runtime(stack[i]))
            return i;
    }
    return first ? 1 : count;
}

/* How many of the frame's functions, from the outermost, a node's path accounts for. */
static size_t functions_covered(const struct tw_model *model, int node, struct tw_stack_frame frame)
{
    int function = model->nodes[tw_enclosing_call(model, node)].function;
    size_t count = frame.depth;
    if (frame.place.is_offset && function != TW_NONE && model->functions[function].lacks_symbol)
        return count;
    while (count > 0 && frame.place.frames[count - 1].function != function)
        count--;
    return count;
}

/* Leaves out the frames that the user has no part in: tracewrap's, those that start a thread, and
 * the real function behind a wrapped call, which has a node already. */
static void trim(struct tw_loader *loader, struct tw_stack_frame *stack, int node)
{
    const struct tw_model *model = loader->model;
    node = tw_enclosing_call(model, node);
    bool is_in_call = node != TW_ROOT && tw_is_wrapped_call(tw_node_function(model, node));
    tw_name_by_entry_points(loader, stack);
    if (!is_in_call)
        tw_name_spinning(loader, stack);
    size_t count = is_in_call ? below_real_call(model, stack, arrlenu(stack)) : arrlenu(stack),
           kept = 0;
    for (size_t i = 0; i < count; i++)
        if (i == 0 || !is_runtime(model, stack[i]))
            stack[kept++] = stack[i];
    if (node != TW_ROOT)
        kept = within_construct(model, stack, kept, tw_node_function(model, node));
    while (is_in_call && kept > 0 && stack[kept - 1].place.is_nameless)
        kept--;
    /* A stripped program's _start has no name either, but is what calls __libc_start_main. */
    if (node == TW_ROOT && kept > 2 && stack[kept - 1].place.frames &&
        stack[kept - 2].place.frames &&
        strcmp(outer_function(model, stack[kept - 2])->name, "__libc_start_main") == 0)
        kept--;
    while (node == TW_ROOT && kept > 1 && is_start_up(outer_function(model, stack[kept - 1])))
        kept--;
    if (kept > 1 && !stack[kept - 1].place.frames &&
        functions_covered(model, node, stack[kept - 2]))
        kept--;
    TW_SHORTEN(stack, kept);
}

void tw_stack_read(struct tw_stacks *stacks, const struct tw_sample_row *row, int node)
{
    TW_SHORTEN(stacks->stack, 0);
    for (; row && arrlen(stacks->stack) < DEEPEST_STACK; row = tw_stack_caller(stacks, row))
        arrput(stacks->stack, tw_stack_frame_at(stacks->loader, row->module, row->address));
    trim(stacks->loader, stacks->stack, node);
}

/* The outermost frame is the one that the timed call runs in. Returns how many of the functions
 * that share that frame are on the path already, and may move *node. */
static size_t join_path(const struct tw_model *model, int *node, struct tw_stack_frame frame,
                        bool interrupted)
{
    size_t covered = functions_covered(model, *node, frame);
    if (covered || *node == TW_ROOT)
        return covered;
    int parent = model->nodes[*node].parent;
    /* An inlined function's hooks do not enclose its code exactly, so a sample may find the
     * caller's code while the callee's frame is open. They do enclose its calls. */
    if (interrupted && tw_node_function(model, *node)->kind == TW_KIND_FUNCTION &&
        (covered = functions_covered(model, parent, frame)))
        *node = parent;
    for (; !interrupted && parent != TW_ROOT; parent = model->nodes[parent].parent)
        if (functions_covered(model, parent, frame))
            return frame.depth;
    return covered;
}

/* What std::thread, exit() and the loader put before the program's own code. */
static size_t leading_library_calls(const struct tw_model *model, const int *functions)
{
    size_t count = 0;
    while (count < arrlenu(functions) &&
           (tw_is_in_libc(&model->functions[functions[count]]) ||
            is_start_up(&model->functions[functions[count]]) ||
            tw_is_system_header(model->functions[functions[count]].file)))
        count++;
    /* A static program's frame_dummy() has a symbol without a size, and so no name. */
    return count +
           (count + 1 < arrlenu(functions) &&
            strcmp(model->functions[functions[count + 1]].name, "__register_frame_info") == 0);
}

/* An array, from the outermost in. */
static int *functions_below(struct tw_loader *loader, const struct tw_stack_frame *stack, int *node,
                            bool of_call)
{
    int *functions = NULL;
    for (ptrdiff_t i = arrlen(stack) - 1; i >= 0; i--) {
        if (!stack[i].place.frames) {
            arrput(functions, tw_name_function(loader->naming, TW_KIND_FUNCTION, TW_GAP_NAME));
            continue;
        }
        size_t first =
            i == arrlen(stack) - 1 ? join_path(loader->model, node, stack[i], !i && !of_call) : 0;
        for (size_t j = first; j < stack[i].depth; j++)
            arrput(functions, stack[i].place.frames[j].function);
    }
    size_t leading = *node == TW_ROOT ? leading_library_calls(loader->model, functions) : 0;
    if (functions && leading && (of_call || leading < arrlenu(functions)))
        arrdeln(functions, 0, leading);
    return functions;
}

int *tw_callers_below(struct tw_loader *loader, struct tw_stack_frame *stack, int node)
{
    if (!stack)
        return NULL;
    trim(loader, stack, node);
    return is_runtime(loader->model, *stack) ? NULL : functions_below(loader, stack, &node, true);
}

int tw_stack_hang(struct tw_stacks *stacks, int node)
{
    int *functions = functions_below(stacks->loader, stacks->stack, &node, stacks->of_calls);
    TW_EACH (function, functions)
        node = tw_child_node(stacks->loader, node, *function);
    arrfree(functions);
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
