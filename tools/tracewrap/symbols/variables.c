#include "symbols/variables.h"

#include <dwarf.h>
#include <inttypes.h>

#include "base/containers.h"
#include "base/strings.h"

enum {
    DEEPEST_NESTING = 64
};

struct tw_variables {
    struct {
        uint64_t key; /* its address */
        Dwarf_Die value;
    } * types;
};

static bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) &&
           dwarf_peel_type(type, type) == 0;
}

static bool address_of(Dwarf_Die *variable, Dwarf_Addr *address)
{
    Dwarf_Attribute location, indexed;
    Dwarf_Op *steps;
    size_t count;
    if (dwarf_getlocation(dwarf_attr(variable, DW_AT_location, &location), &steps, &count) != 0 ||
        count != 1)
        return false;
    *address = steps->number;
    return steps->atom == DW_OP_addr ||
           (steps->atom == DW_OP_addrx && dwarf_getlocation_attr(&location, steps, &indexed) == 0 &&
            dwarf_formaddr(&indexed, address) == 0);
}

static void add_variables(struct tw_variables *variables, Dwarf_Die *scope, Dwarf_Addr bias,
                          int depth)
{
    Dwarf_Die die, type;
    Dwarf_Addr address;
    for (int end = dwarf_child(scope, &die); !end; end = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_variable && address_of(&die, &address) && type_of(&die, &type))
            hmput(variables->types, address + bias, type);
        else if (depth < DEEPEST_NESTING &&
                 (tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram))
            add_variables(variables, &die, bias, depth + 1);
    }
}

struct tw_variables *tw_variables_open(struct tw_binary *binary)
{
    struct tw_variables *variables = tw_zeroed(1, sizeof *variables);
    Dwarf_Addr bias = 0;
    Dwarf *dwarf = tw_binary_dwarf(binary, &bias);
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL;
         dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
        add_variables(variables, &die, bias, 0);
    return variables;
}

void tw_variables_close(struct tw_variables *variables)
{
    if (variables)
        hmfree(variables->types);
    free(variables);
}

static uint64_t size_of(Dwarf_Die *type)
{
    Dwarf_Word size = 0;
    dwarf_aggregate_size(type, &size);
    return size;
}

static uint64_t number_or(Dwarf_Die *die, unsigned name, uint64_t otherwise)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : otherwise;
}

/* Each of these two turns `type` and `offset` into those of the part, and adds its name. */
static bool enter_element(Dwarf_Die *type, uint64_t *offset, char **text)
{
    Dwarf_Die range, unit, array = *type;
    Dwarf_Sword first = 0;
    dwarf_default_lower_bound(dwarf_srclang(dwarf_diecu(&array, &unit, NULL, NULL)), &first);
    uint64_t stride = size_of(&array);
    for (int end = dwarf_child(&array, &range); !end; end = dwarf_siblingof(&range, &range)) {
        uint64_t low = number_or(&range, DW_AT_lower_bound, (uint64_t)first);
        uint64_t count =
            number_or(&range, DW_AT_count, number_or(&range, DW_AT_upper_bound, low) - low + 1);
        if (!count || !(stride /= count))
            return false;
        tw_append(text, "[%" PRId64 "]", (int64_t)(*offset / stride + low));
        *offset %= stride;
    }
    return type_of(&array, type);
}

/* The members of the standard library's classes begin with an underscore, and say nothing. */
static bool enter_member(Dwarf_Die *type, uint64_t *offset, char **text)
{
    Dwarf_Die member, inner;
    for (int end = dwarf_child(type, &member); !end; end = dwarf_siblingof(&member, &member)) {
        uint64_t start = number_or(&member, DW_AT_data_member_location, UINT64_MAX);
        if (start > *offset || !type_of(&member, &inner) || *offset - start >= size_of(&inner))
            continue;
        const char *name = dwarf_diename(&member);
        if (name && name[0] != '_')
            tw_append(text, ".%s", name);
        *type = inner;
        *offset -= start;
        return true;
    }
    return false;
}

char *tw_variable_part(struct tw_variables *variables, uint64_t address, uint64_t offset,
                       uint64_t size)
{
    if (hmgeti(variables->types, address) < 0)
        return NULL;
    Dwarf_Die type = hmget(variables->types, address);
    char *text = tw_format("%s", "");
    for (int depth = 0; depth < DEEPEST_NESTING && size_of(&type) > size; depth++)
        if (!(dwarf_tag(&type) == DW_TAG_array_type ? enter_element : enter_member)(&type, &offset,
                                                                                    &text))
            break;
    return text;
}
