#include "symbols/debug_info.h"

#include <dwarf.h>
#include <string.h>

#include "base/containers.h"

enum {
    DEEPEST_NESTING = 256
};

/* libdw's own look-up needs .debug_aranges, which Clang does not write, and walks a whole unit for
 * each address. So units are indexed at once, and a unit's functions on first use. */
struct range {
    Dwarf_Addr start, end;
    Dwarf_Die die;
    size_t unit;
};

struct unit {
    bool indexed;
    struct range *functions;
};

struct tw_debug_info {
    struct range *ranges;
    struct unit *units;
};

static void add_ranges(struct range **ranges, Dwarf_Die *die, size_t unit)
{
    struct range range = {.die = *die, .unit = unit};
    Dwarf_Addr base;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &range.start, &range.end)) > 0;)
        if (range.start != 0 && range.start < range.end) /* else discarded by the linker */
            arrput(*ranges, range);
}

static int by_start(const void *a, const void *b)
{
    return TW_ORDER(((const struct range *)a)->start, ((const struct range *)b)->start);
}

static struct range *find_range(struct range *ranges, Dwarf_Addr address)
{
    size_t count = TW_COUNT_UP_TO(ranges, start, address);
    return count && address < ranges[count - 1].end ? &ranges[count - 1] : NULL;
}

struct tw_debug_info *tw_debug_info_open(Dwarf *dwarf)
{
    struct tw_debug_info *info = tw_zeroed(1, sizeof *info);
    Dwarf_Die die, split;
    uint8_t type;
    for (Dwarf_CU *unit = NULL;
         dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, &split) == 0;) {
        size_t first = arrlenu(info->ranges);
        add_ranges(&info->ranges, &die, arrlenu(info->units));
        for (size_t i = first; type == DW_UT_skeleton && split.addr && i < arrlenu(info->ranges);
             i++)
            info->ranges[i].die = split;
        arrput(info->units, (struct unit){0});
    }
    TW_SORT(info->ranges, by_start);
    return info;
}

void tw_debug_info_close(struct tw_debug_info *info)
{
    if (!info)
        return;
    TW_EACH (unit, info->units)
        arrfree(unit->functions);
    arrfree(info->units);
    arrfree(info->ranges);
    free(info);
}

static void index_functions(struct range **functions, Dwarf_Die *parent, int depth)
{
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
        if (dwarf_tag(&die) == DW_TAG_subprogram)
            add_ranges(functions, &die, 0);
        if (dwarf_haschildren(&die) && depth < DEEPEST_NESTING)
            index_functions(functions, &die, depth + 1);
    }
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static int number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number);
    return (int)number;
}

/* dwarf_decl_file() takes DWARF 5's file 0 for no file. */
static const char *file_of(Dwarf_Die *die, unsigned name, const char **directory)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &index) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    if (directory)
        *directory = text_of(&unit, DW_AT_comp_dir);
    return dwarf_filesrc(files, index, NULL, NULL);
}

const char *tw_debug_directory(Dwarf_Die *unit)
{
    return text_of(unit, DW_AT_comp_dir);
}

const char *tw_debug_call_site(Dwarf_Die *die, int *line)
{
    *line = number_of(die, DW_AT_call_line);
    return file_of(die, DW_AT_call_file, NULL);
}

const char *tw_debug_producer(Dwarf_Die *die)
{
    Dwarf_Die unit;
    return dwarf_diecu(die, &unit, NULL, NULL) ? text_of(&unit, DW_AT_producer) : NULL;
}

struct tw_debug_scope tw_debug_scope_of(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Die origin = *die, unit = *die;
    for (int i = 0; i < DEEPEST_NESTING && dwarf_attr(&origin, DW_AT_abstract_origin, &attribute);
         i++)
        dwarf_formref_die(&attribute, &origin);
    dwarf_diecu(&origin, &unit, NULL, NULL);
    const char *producer = text_of(&unit, DW_AT_producer);
    int language = dwarf_srclang(&unit);
    struct tw_debug_scope scope = {.name = text_of(die, DW_AT_name),
                                   .linkage_name = text_of(die, DW_AT_linkage_name),
                                   .line = number_of(die, DW_AT_decl_line),
                                   .origin = dwarf_dieoffset(&origin),
                                   .is_cxx = language == DW_LANG_C_plus_plus ||
                                             language == DW_LANG_C_plus_plus_11 ||
                                             language == DW_LANG_C_plus_plus_14,
                                   .by_clang = producer && strstr(producer, "clang")};
    scope.file = file_of(die, DW_AT_decl_file, &scope.directory);
    return scope;
}

static bool is_inline_hook(Dwarf_Die *die)
{
    static const char prefix[] = "__cyg_profile_func_";
    const char *name = text_of(die, DW_AT_name);
    return name && strncmp(name, prefix, strlen(prefix)) == 0;
}

/* Moves `die` to its child, block or inlined call, that holds the address. An inline hook counts as
 * part of its function. */
static bool descend(Dwarf_Die *die, Dwarf_Addr address)
{
    Dwarf_Die child;
    for (int end = dwarf_child(die, &child); !end; end = dwarf_siblingof(&child, &child))
        if (dwarf_tag(&child) != DW_TAG_subprogram && dwarf_haspc(&child, address) > 0) {
            if (is_inline_hook(&child))
                return false;
            *die = child;
            return true;
        }
    return false;
}

/* Moves `die` to the inlined call that holds the address, and notes in `scope` where that is made.
 */
static bool enter_call(struct tw_debug_scope *scope, Dwarf_Die *die, Dwarf_Addr address)
{
    Dwarf_Die inner = *die;
    for (int depth = 0; depth < DEEPEST_NESTING && descend(&inner, address); depth++)
        if (dwarf_tag(&inner) == DW_TAG_inlined_subroutine) {
            scope->at_file = tw_debug_call_site(&inner, &scope->at_line);
            *die = inner;
            return true;
        }
    return false;
}

/* An inline hook has a line of tracewrap's header. It gets that of what follows it in its function.
 */
static void find_line(struct tw_debug_scope *scope, Dwarf_Die *unit, Dwarf_Die die,
                      Dwarf_Addr address)
{
    do {
        Dwarf_Line *line = dwarf_getsrc_die(unit, address);
        const char *file = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
        if (!file)
            return;
        if (!strstr(file, "/tracewrap/inline_hooks.h")) {
            scope->at_file = file;
            dwarf_lineno(line, &scope->at_line);
            return;
        }
    } while (dwarf_haspc(&die, ++address) > 0 && !enter_call(scope, &die, address));
}

bool tw_debug_info_function(struct tw_debug_info *info, Dwarf_Addr address, Dwarf_Die *unit_die,
                            Dwarf_Die *function_die)
{
    struct range *unit_range = find_range(info->ranges, address);
    if (!unit_range)
        return false;
    struct unit *unit = &info->units[unit_range->unit];
    if (!unit->indexed) {
        index_functions(&unit->functions, &unit_range->die, 0);
        TW_SORT(unit->functions, by_start);
        unit->indexed = true;
    }
    struct range *function = find_range(unit->functions, address);
    if (!function)
        return false;
    *unit_die = unit_range->die;
    *function_die = function->die;
    return true;
}

struct tw_debug_scope *tw_debug_info_scopes(struct tw_debug_info *info, Dwarf_Addr address)
{
    struct tw_debug_scope *scopes = NULL;
    Dwarf_Die unit, die;
    if (!tw_debug_info_function(info, address, &unit, &die))
        return NULL;
    arrput(scopes, tw_debug_scope_of(&die));
    while (arrlen(scopes) < DEEPEST_NESTING && enter_call(&arrlast(scopes), &die, address))
        arrput(scopes, tw_debug_scope_of(&die));
    find_line(&arrlast(scopes), &unit, die, address);
    TW_EACH (scope, scopes)
        scope->at_directory = tw_debug_directory(&unit);
    return scopes;
}

struct tw_debug_scope *tw_debug_info_neighbours(struct tw_debug_info *info, Dwarf_Addr address)
{
    struct tw_debug_scope *scopes = NULL;
    struct range *unit = find_range(info->ranges, address);
    Dwarf_Die die;
    for (int end = !unit || dwarf_child(&unit->die, &die); !end; end = dwarf_siblingof(&die, &die))
        if (dwarf_tag(&die) == DW_TAG_subprogram && !dwarf_hasattr(&die, DW_AT_declaration) &&
            !dwarf_hasattr(&die, DW_AT_abstract_origin))
            arrput(scopes, tw_debug_scope_of(&die));
    return scopes;
}
