#include "profile/load/libraries.h"

static bool is_in(struct tw_stack_frame frame, const char *prefix)
{
    return frame.module && strncmp(basename(frame.module->path), prefix, strlen(prefix)) == 0;
}

bool tw_is_in_openmp_runtime(struct tw_stack_frame frame)
{
    return is_in(frame, "libgomp") || is_in(frame, "libomp.") || is_in(frame, "libomp-") ||
           is_in(frame, "libiomp");
}

static void become(struct tw_stack_frame *frame, struct tw_place place)
{
    frame->place = place;
    frame->depth = arrlenu(place.frames);
}

/* An entry point has no frame if it ends in a jump, or chooses among versions as memcpy() does. The
 * caller's instruction still names it. */
void tw_name_by_entry_points(struct tw_loader *loader, struct tw_stack_frame *stack)
{
    size_t kept = 0;
    for (size_t i = 0; i < arrlenu(stack); i++) {
        struct tw_stack_frame frame = stack[i],
                              *caller = i + 1 < arrlenu(stack) ? &stack[i + 1] : NULL;
        if (frame.place.is_nameless && frame.depth && caller) {
            if (caller->module == frame.module)
                continue;
            struct tw_place entry =
                tw_name_callee(loader->naming, caller->module, caller->address, frame.module);
            if (entry.frames)
                become(&frame, entry);
        }
        stack[kept++] = frame;
    }
    TW_SHORTEN(stack, kept);
}

static const struct tw_function *function_of(const struct tw_loader *loader,
                                             struct tw_stack_frame frame)
{
    return frame.place.frames ? &loader->model->functions[frame.place.frames[0].function] : NULL;
}

/* `words` ends with NULL. */
static bool has_any(const char *name, const char *const *words)
{
    while (*words && !strcasestr(name, *words))
        words++;
    return *words;
}

/* The outermost frame of the OpenMP runtime with none of the program's below it, or -1. */
static ptrdiff_t openmp_entry(const struct tw_loader *loader, const struct tw_stack_frame *stack)
{
    ptrdiff_t entry = -1;
    for (ptrdiff_t i = 0; i < arrlen(stack) && stack[i].place.frames; i++)
        if (tw_is_in_openmp_runtime(stack[i]))
            entry = i;
        else if (entry >= 0 ||
                 (!tw_is_in_libc(function_of(loader, stack[i])) && !is_in(stack[i], "[vdso]")))
            break;
    return entry;
}

/* Handing out iterations and making tasks are work. */
static int openmp_wait(struct tw_loader *loader, const struct tw_stack_frame *stack,
                       ptrdiff_t entry)
{
    static const char *const waits[] = {"barrier",  "wait", "_end",    "parallel", "fork_call",
                                        "critical", "lock", "ordered", "atomic",   NULL};
    const struct tw_function *caller =
        entry + 1 < arrlen(stack) ? function_of(loader, stack[entry + 1]) : NULL;
    if (entry + 1 == arrlen(stack) || (caller && tw_is_in_libc(caller)))
        return tw_name_function(loader->naming, TW_KIND_WAIT, "[idle in the OpenMP runtime]");
    if (stack[entry].place.is_nameless || has_any(function_of(loader, stack[entry])->name, waits))
        return tw_name_function(loader->naming, TW_KIND_BARRIER, "[waiting in the OpenMP runtime]");
    return TW_NONE;
}

/* For a call that went past the wrappers, and is one that may wait for another rank. */
static int mpi_wait(struct tw_loader *loader, struct tw_stack_frame frame)
{
    static const char *const waits[] = {"wait",     "test",   "probe", "recv",   "send",
                                        "barrier",  "reduce", "bcast", "gather", "scatter",
                                        "alltoall", "scan",   "fence", NULL};
    const char *name =
        is_in(frame, "libmpi") && frame.place.frames ? function_of(loader, frame)->name : "";
    name += *name == 'P';
    return strncmp(name, "MPI_", 4) == 0 && has_any(name, waits)
               ? tw_name_function(loader->naming, TW_KIND_MPI, name)
               : TW_NONE;
}

void tw_name_spinning(struct tw_loader *loader, struct tw_stack_frame *stack)
{
    ptrdiff_t entry = openmp_entry(loader, stack);
    int function = entry >= 0 ? openmp_wait(loader, stack, entry) : TW_NONE;
    for (ptrdiff_t i = arrlen(stack) - 1; function == TW_NONE && i >= 0; i--)
        function = mpi_wait(loader, stack[entry = i]);
    if (function == TW_NONE)
        return;
    become(&stack[entry], tw_place_of(loader->naming, function));
    arrdeln(stack, 0, entry);
}
