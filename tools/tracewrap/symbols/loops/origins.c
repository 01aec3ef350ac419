#include "symbols/loops/origins.h"

#include <dwarf.h>

enum {
    DEEPEST_BLOCK = 256
};

struct origin_search {
    struct tw_origins origins;
    const struct tw_flow_graph *graph;
    Dwarf_Addr bias;
};

static void give_to(struct origin_search *search, Dwarf_Die *die, int instance)
{
    const struct tw_instruction *all = search->graph->instructions;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        for (size_t i = TW_COUNT_UP_TO(all, address, start + search->bias - 1);
             i < arrlenu(all) && all[i].address < end + search->bias; i++)
            search->origins.of[i].instance = instance;
}

static void find_instances(struct origin_search *search, Dwarf_Die *outer, int parent, int depth)
{
    Dwarf_Die die;
    for (int end = dwarf_child(outer, &die); !end; end = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die), instance = parent;
        if (tag == DW_TAG_inlined_subroutine) {
            struct tw_instance call = {parent, die, {0}};
            call.call.file = tw_debug_call_site(&die, &call.call.line);
            instance = (int)arrlen(search->origins.instances);
            arrput(search->origins.instances, call);
            give_to(search, &die, instance);
        }
        if (tag != DW_TAG_subprogram && dwarf_haschildren(&die) && depth < DEEPEST_BLOCK)
            find_instances(search, &die, instance, depth + 1);
    }
}

static void find_lines(struct origin_search *search)
{
    TW_EACH (origin, search->origins.of) {
        Dwarf_Addr address = search->graph->instructions[origin - search->origins.of].address,
                   start;
        Dwarf_Line *row = dwarf_getsrc_die(&search->origins.unit, address - search->bias);
        if (!row || dwarf_lineno(row, &origin->position.line) != 0 || origin->position.line <= 0 ||
            dwarf_lineaddr(row, &start) != 0)
            continue;
        origin->position.file = dwarf_linesrc(row, NULL, NULL);
        origin->starts_row = start + search->bias == address;
    }
}

struct tw_origins tw_find_origins(struct tw_debug_info *info, Dwarf_Addr bias,
                                  const struct tw_flow_graph *graph)
{
    struct origin_search search = {.graph = graph, .bias = bias};
    Dwarf_Die function;
    if (!tw_debug_info_function(info, graph->instructions[graph->entry].address - bias,
                                &search.origins.unit, &function))
        return search.origins;
    arrput(search.origins.instances, ((struct tw_instance){-1, function, {0}}));
    for (int i = 0; i < arrlen(graph->instructions); i++)
        arrput(search.origins.of, (struct tw_code_origin){0});
    find_instances(&search, &function, 0, 0);
    find_lines(&search);
    return search.origins;
}

void tw_origins_free(struct tw_origins *origins)
{
    arrfree(origins->instances);
    arrfree(origins->of);
}

struct tw_position tw_position_in(const struct tw_origins *origins, int instruction, int instance)
{
    struct tw_position position = origins->of[instruction].position;
    int inner = origins->of[instruction].instance;
    for (; inner > instance; inner = origins->instances[inner].parent)
        position = origins->instances[inner].call;
    return inner == instance && position.line > 0 ? position : (struct tw_position){0};
}
