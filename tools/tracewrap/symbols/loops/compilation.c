/* How a function was compiled: by the flags that GCC records, or else by the looks of its code. */
#include "symbols/loops/function_loops.h"

/* An optimiser keeps variables in the frame only once it has used up the registers. */
static bool looks_unoptimised(const struct tw_flow_graph *graph)
{
    enum {
        FEWEST_ACCESSES = 8
    };
    ptrdiff_t in_frame = 0;
    TW_EACH (instruction, graph->instructions) {
        if (instruction->traits & TW_USES_LAST_REGISTER)
            return false;
        in_frame += (instruction->traits & TW_USES_FRAME) != 0;
    }
    return in_frame >= FEWEST_ACCESSES && in_frame * 10 >= arrlen(graph->instructions) * 3;
}

struct tw_compilation tw_compilation_of(const struct tw_flow_graph *graph, const char *producer)
{
    struct tw_compilation compilation = {.by_gcc = producer && strncmp(producer, "GNU ", 4) == 0,
                                         .by_clang = producer && strstr(producer, "clang")};
    const char *level = NULL;
    for (const char *at = producer; at && (at = strstr(at, " -O")); at = level)
        level = at + strlen(" -O");
    /* An attribute may optimise one function of a file, so the flags alone do not show it. */
    bool may_be_unoptimised = !level || *level == '0';
    if (compilation.by_gcc && may_be_unoptimised && strstr(producer, " -g")) {
        ptrdiff_t in_frame = 0;
        TW_EACH (instruction, graph->instructions)
            in_frame += (instruction->traits & TW_USES_FRAME) != 0;
        compilation.is_unoptimised = in_frame * 10 >= arrlen(graph->instructions);
    } else {
        compilation.is_unoptimised = may_be_unoptimised && looks_unoptimised(graph);
    }
    compilation.is_below_o3 = compilation.by_gcc && level &&
                              !strchr("3456789f", *level ? *level : '1') &&
                              !strstr(producer, " -ftree-vectorize");
    return compilation;
}
