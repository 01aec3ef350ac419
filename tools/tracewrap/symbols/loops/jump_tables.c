/* Finds the table behind an indirect jump, by following its registers back to constants. */
#include <string.h>

#include "symbols/loops/flow_graph.h"

enum {
    MOST_VISITED = 4096,
    MOST_ENTRIES = 4096,
    FARTHEST_CHECK = 16 /* instructions from a jump back to the check of its index */
};

/* An entry's target is origin + (entry << shift). */
struct jump_table {
    uint64_t address, origin;
    unsigned width, shift;
    bool is_signed;
};

/* The nearest instruction that sets the register on a way to `user`, or -1. */
static int definition(const struct tw_flow_graph *graph, int user, unsigned number)
{
    struct {
        int key;
    } *queue = NULL; /* a hash map keeps its order */
    int found = -1;
    hmputs(queue, (__typeof__(*queue)){user});
    for (int i = 0; found < 0 && i < hmlen(queue) && i < MOST_VISITED; i++)
        TW_EACH_EDGE (edge, graph, queue[i].key, in) {
            const struct tw_instruction *before = &graph->instructions[edge->from];
            if (before->result == number && before->flow == TW_FLOW_NEXT)
                found = edge->from;
            hmputs(queue, (__typeof__(*queue)){edge->from});
        }
    hmfree(queue);
    return found;
}

/* What the register holds at `user`; 0 if that is not a constant. */
static uint64_t constant_in(const struct tw_flow_graph *graph, int user, unsigned number)
{
    const struct tw_instruction *all = graph->instructions;
    int last = definition(graph, user, number);
    if (last < 0 || all[last].operation != TW_OP_OFFSET)
        return last >= 0 && all[last].operation == TW_OP_SET ? all[last].value : 0;
    int page = definition(graph, last, all[last].base);
    return page >= 0 && all[page].operation == TW_OP_SET ? all[page].value + all[last].value : 0;
}

static struct jump_table loaded_from(const struct tw_flow_graph *graph, int at)
{
    const struct tw_instruction *load = at < 0 ? NULL : &graph->instructions[at];
    uint64_t base = load && load->base ? constant_in(graph, at, load->base) : 0;
    if (!load || load->operation != TW_OP_LOAD || (load->base && !base))
        return (struct jump_table){0};
    return (struct jump_table){base + load->value, .width = load->width,
                               .is_signed = load->is_signed};
}

/* Its address is 0 if it is not found. */
static struct jump_table table_of(const struct tw_flow_graph *graph, int jump)
{
    const struct tw_instruction *all = graph->instructions;
    int at = all[jump].result ? definition(graph, jump, all[jump].result) : jump;
    if (at < 0 || all[at].operation != TW_OP_ADD)
        return loaded_from(graph, at);
    uint64_t origin = constant_in(graph, at, all[at].base);
    if (!all[at].index) /* x86-64's entries count from the table itself */
        return (struct jump_table){origin, origin, .width = 4, .is_signed = true};
    struct jump_table table = loaded_from(graph, definition(graph, at, all[at].index));
    table.address = origin ? table.address : 0;
    table.origin = origin;
    table.shift = all[at].shift;
    table.is_signed |= all[at].is_signed;
    return table;
}

/* How many entries the check before the jump allows; 0 if there is none. */
static uint64_t checked_count(const struct tw_flow_graph *graph, int at)
{
    bool is_checked = false;
    for (int steps = 0; steps < FARTHEST_CHECK && graph->nodes[at].first_in >= 0; steps++) {
        at = graph->edges[graph->nodes[at].first_in].from;
        const struct tw_instruction *before = &graph->instructions[at];
        if (is_checked && before->operation == TW_OP_COMPARE)
            return before->value + 1;
        if (before->flow == TW_FLOW_BRANCH && (is_checked || !(before->traits & TW_IS_RANGE_CHECK)))
            return 0;
        is_checked |= before->flow == TW_FLOW_BRANCH;
    }
    return 0;
}

/* How many entries there is room for, before the next thing that the function refers to. */
static uint64_t room_for(const struct tw_flow_graph *graph, struct jump_table table)
{
    uint64_t bytes = (uint64_t)MOST_ENTRIES * table.width;
    TW_EACH (each, graph->instructions)
        if (each->value > table.address && each->value - table.address < bytes &&
            (each->operation == TW_OP_SET || each->operation == TW_OP_LOAD))
            bytes = each->value - table.address;
    return bytes / table.width;
}

static int target_of(const struct tw_flow_graph *graph, struct jump_table table, uint64_t index,
                     struct tw_memory memory)
{
    const uint8_t *bytes =
        memory.read(memory.context, table.address + index * table.width, table.width);
    uint64_t entry = 0, sign = table.is_signed ? 1ULL << (8 * table.width - 1) : 0;
    if (!bytes)
        return -1;
    memcpy(&entry, bytes, table.width);
    uint64_t address = table.origin + (((entry ^ sign) - sign) << table.shift);
    int target = tw_instruction_at(graph, address);
    return target >= 0 && graph->instructions[target].address == address ? target : -1;
}

int *tw_jump_targets(const struct tw_flow_graph *graph, int jump, struct tw_memory memory)
{
    struct jump_table table = table_of(graph, jump);
    uint64_t checked = checked_count(graph, jump);
    /* Nearly any short entry leads to an instruction, so nothing else would show the end. */
    if (!table.address || checked > MOST_ENTRIES || (!checked && table.width < 4))
        return NULL;
    int *targets = NULL;
    for (uint64_t i = 0, count = checked ? checked : room_for(graph, table); i < count; i++) {
        int target = target_of(graph, table, i, memory);
        if (target < 0 && !checked)
            break;
        if (target >= 0)
            arrput(targets, target);
    }
    return targets;
}
