/* Puts the untimed functions through which a timed call was reached between it and its parent. */
#include "common/limits.h"
#include "profile/load/stacks.h"

static struct tw_pair key_of(uint32_t label, uint32_t callers)
{
    return (struct tw_pair){(int)label, (int)callers};
}

void tw_note_callers(struct tw_loader *loader)
{
    hmfree(loader->other_callers);
    for (ptrdiff_t i = 0; i < hmlen(loader->stored->threads); i++)
        TW_EACH (row, loader->stored->threads[i].paths) {
            struct tw_pair key = key_of(row->label, row->callers[0]);
            uint32_t known = row->callers[1] ? (uint32_t)hmget(loader->other_callers, key) : 0;
            if (row->callers[1])
                hmput(loader->other_callers, key,
                      (int)(known && known != row->callers[1] ? TW_MANY_CALLERS : row->callers[1]));
        }
}

/* An array, from the innermost frame out. A call's begins at its label's address, which for a futex
 * lies outside the standard library, and for a parallel region outside the OpenMP runtime. */
static struct tw_stack_frame *read_chain(struct tw_loader *loader,
                                         const struct tw_stored_label *label, uint32_t id)
{
    struct tw_stack_frame *stack = NULL;
    const struct tw_stored_label *link = tw_loader_label(loader, id);
    for (int steps = 0; link && link->kind == TW_LABEL_CALLER && steps <= TW_MAX_CALLERS; steps++) {
        if (stack || label->kind == TW_LABEL_FUNCTION || link->address == label->address)
            arrput(stack, tw_stack_frame_at(loader, link->module, link->address - 1));
        link = tw_loader_label(loader, link->context);
    }
    if (!stack && label->kind != TW_LABEL_FUNCTION && label->address)
        arrput(stack, tw_stack_frame_at(loader, label->module, label->address - 1));
    return stack;
}

/* How many of the functions at a hook enclose the one that it belongs to. */
static size_t around_hook(struct tw_place place, int function)
{
    size_t count = arrlenu(place.frames);
    while (count > 0 && place.frames[count - 1].function != function)
        count--;
    return count ? count - 1 : !place.is_offset; /* an offset may be that very function */
}

/* An array, from the outermost function in. */
static int *functions_of(struct tw_loader *loader, const struct tw_timed_place *call, uint32_t id,
                         bool with_inlined)
{
    struct tw_stack_frame *stack = read_chain(loader, call->label, id);
    if (stack && stack->depth && call->label->kind == TW_LABEL_FUNCTION)
        stack->depth = around_hook(stack->place, call->function);
    else if (stack && call->site_depth && call->site_depth < stack->depth)
        stack->depth = call->site_depth;
    TW_EACH (frame, stack)
        if (!with_inlined && (frame > stack || call->label->kind == TW_LABEL_FUNCTION))
            frame->depth = frame->depth > 0;
    int *functions = tw_callers_below(loader, stack, call->parent);
    arrfree(stack);
    return functions;
}

/* Leaves those of `functions` that `others` has too, in the same order. */
static void keep_common(int *functions, const int *others)
{
    size_t kept = 0, next = 0;
    TW_EACH (function, functions) {
        size_t at = next;
        while (at < arrlenu(others) && others[at] != *function)
            at++;
        if (at < arrlenu(others)) {
            functions[kept++] = *function;
            next = at + 1;
        }
    }
    TW_SHORTEN(functions, kept);
}

/* Where libc's running of the program's handlers begins, or the number of functions. */
static size_t before_handlers(const struct tw_model *model, const int *functions)
{
    static const char *const runners[] = {"exit", "quick_exit", "fork", "__fork", "__libc_fork"};
    TW_EACH (function, functions)
        for (size_t i = 0; i < sizeof runners / sizeof *runners; i++)
            if (strcmp(model->functions[*function].name, runners[i]) == 0)
                return (size_t)(function - functions);
    return arrlenu(functions);
}

int tw_caller_node(struct tw_loader *loader, struct tw_timed_place call)
{
    const struct tw_model *model = loader->model;
    int node = call.parent, above = model->nodes[tw_enclosing_call(model, node)].function;
    if (above != TW_NONE && model->functions[above].kind == TW_KIND_FOLDED)
        return node;
    if (above != TW_NONE && tw_is_wrapped_call(&model->functions[above]))
        call.callers = 0;
    uint32_t other = (uint32_t)hmget(loader->other_callers, key_of(call.label->key, call.callers));
    int *functions = functions_of(loader, &call, call.callers, other != TW_MANY_CALLERS);
    if (other && other != TW_MANY_CALLERS) {
        int *others = functions_of(loader, &call, other, true);
        keep_common(functions, others);
        arrfree(others);
    }
    if (call.label->kind == TW_LABEL_FUNCTION)
        TW_SHORTEN(functions, before_handlers(model, functions));
    /* std::mutex::lock() is the program's call of the lock, and std::function that of its target.
     */
    while (arrlen(functions) > 0 && tw_is_system_header(model->functions[arrlast(functions)].file))
        (void)arrpop(functions);
    TW_EACH (function, functions) {
        if (*function != above) /* else a part that the compiler split off */
            node = tw_child_node(loader, node, *function);
        above = *function;
    }
    arrfree(functions);
    return node;
}
