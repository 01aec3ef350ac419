/* Takes its input as a function's machine code and its jump tables, for both processors. */
#include <assert.h>
#include <elf.h>

#include "symbols/loops/flow_graph.h"

const char tw_program_name[] = "machine_code";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
    START = 0x1000
};

struct input {
    const uint8_t *data;
    size_t size;
};

/* Every address is somewhere in the input, so that any table is found. */
static const uint8_t *read_input(const void *context, uint64_t address, size_t size)
{
    const struct input *input = context;
    size_t at = (address - START) % input->size;
    return size <= input->size - at ? input->data + at : NULL;
}

static void check_loop(const struct tw_flow_graph *graph, int loop)
{
    const int *body = graph->loops[loop].body;
    assert(graph->loops[loop].parent < loop);
    assert(!body || tw_has_int(body, graph->loops[loop].header));
    TW_EACH (node, body) {
        bool stays = false;
        TW_EACH_EDGE (edge, graph, *node, out)
            stays |= tw_has_int(body, edge->to);
        assert(stays && tw_is_in_loop(graph, *node, loop));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const int machines[] = {EM_X86_64, EM_AARCH64};
    for (size_t i = 0; i < sizeof machines / sizeof *machines; i++) {
        struct tw_flow_graph graph = {0};
        /* What was decoded before a failure serves as well. */
        tw_decode(machines[i], data, size, START, &graph.instructions);
        if (tw_connect(&graph, START, (struct tw_memory){read_input, &(struct input){data, size}}))
            tw_find_machine_loops(&graph);
        for (int loop = 0; loop < arrlen(graph.loops); loop++)
            check_loop(&graph, loop);
        tw_flow_graph_free(&graph);
    }
    return 0;
}
