#include "wrap/redirect/redirect.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/elf_notes.h"
#include "core/entries.h"
#include "core/process.h"

#pragma weak tw_redirect_openmp
#pragma weak tw_redirect_mpi
#pragma weak tw_redirect_opencl

enum {
    MOST_LIBRARIES = 64,
    MOST_EARLY_WARNINGS = 4,
    WARNING_BYTES = 400,
};

/* A library that has been redirected. While it stays loaded, `changed` holds `value`. */
static struct redirected {
    const struct tw_redirections *table; /* NULL if this is free */
    uintptr_t lowest, highest;           /* of its functions */
    const uintptr_t *changed;
    uintptr_t value;
} libraries[MOST_LIBRARIES];

/* The loader adds modules at the end of its list, and counts them. */
static unsigned long long loads_seen;
static size_t first_new;

static bool is_too_late;
static char early_warnings[MOST_EARLY_WARNINGS][WARNING_BYTES];
static size_t early_warning_count;

void tw_leave_unredirected(const struct tw_dynamic *library, const char *reason)
{
    static const char format[] = "Calls into %.250s are not recorded: %s.";
    if (tw_is_recording())
        tw_warn(format, library->image.dlpi_name, reason);
    else if (early_warning_count < MOST_EARLY_WARNINGS)
        snprintf(early_warnings[early_warning_count++], WARNING_BYTES, format,
                 library->image.dlpi_name, reason);
}

const struct tw_redirection *tw_find_redirection(const struct tw_redirections *table,
                                                 const char *name)
{
    for (size_t low = 0, high = table->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = strcmp(name, table->rows[middle].name);
        if (order == 0)
            return &table->rows[middle];
        low = order > 0 ? middle + 1 : low;
        high = order < 0 ? middle : high;
    }
    return NULL;
}

/* ---- One library ---- */

static const struct tw_redirection *row_for(const struct tw_redirections *table,
                                            const struct tw_dynamic *module,
                                            const tw_elf_symbol *symbol)
{
    return tw_find_redirection(table, tw_dynamic_name(module, symbol));
}

static uintptr_t wrapper_or_same(const void *context, const struct tw_dynamic *module,
                                 const tw_elf_symbol *symbol, uintptr_t address)
{
    const struct redirected *library = context;
    const struct tw_redirection *row = address >= library->lowest && address <= library->highest
                                           ? row_for(library->table, module, symbol)
                                           : NULL;
    return row && row->wrapper && (uintptr_t)*row->real == address ? (uintptr_t)row->wrapper
                                                                   : address;
}

static void take_functions(struct redirected *taken, const struct tw_dynamic *library,
                           const char *prefix)
{
    TW_EACH_SYMBOL(symbol, library)
    {
        uintptr_t function = tw_dynamic_function(library, symbol);
        if (!function || tw_dynamic_is_old_version(library, symbol) ||
            strncmp(tw_dynamic_name(library, symbol), prefix, strlen(prefix)) != 0)
            continue;
        const struct tw_redirection *row = row_for(taken->table, library, symbol);
        if (!row || *row->real)
            continue;
        TW_STORE(*row->real, (void *)function);
        taken->lowest = function < taken->lowest ? function : taken->lowest;
        taken->highest = function > taken->highest ? function : taken->highest;
    }
}

/* An old version of a function is changed too, if it is the same code. */
static void change_symbols(struct redirected *taken, struct tw_dynamic *library)
{
    TW_EACH_SYMBOL(symbol, library)
    {
        uintptr_t function = tw_dynamic_function(library, symbol);
        uintptr_t wrapper = wrapper_or_same(taken, library, symbol, function);
        if (wrapper == function)
            continue;
        tw_dynamic_store(library, &symbol->st_value, wrapper - library->image.dlpi_addr);
        taken->changed = &symbol->st_value;
        taken->value = symbol->st_value;
    }
    tw_dynamic_protect(library);
}

struct rebinding {
    const struct redirected *library;
    size_t place;
    bool refused;
};

static int rebind_if_new(struct dl_phdr_info *image, size_t size, void *state)
{
    struct rebinding *rebinding = state;
    (void)size;
    if (rebinding->place++ < first_new)
        return 0;
    struct tw_dynamic module = tw_dynamic_read(image);
    tw_dynamic_rebind(&module, wrapper_or_same, rebinding->library);
    rebinding->refused |= module.refused;
    return 0;
}

static void free_wrappers(struct redirected *library)
{
    for (size_t i = 0; i < library->table->count; i++) {
        void **real = library->table->rows[i].real;
        if ((uintptr_t)*real >= library->lowest && (uintptr_t)*real <= library->highest)
            *real = NULL;
    }
    library->table = NULL;
}

void tw_redirect(struct tw_dynamic *library, const struct tw_redirections *table,
                 const char *prefix)
{
    struct redirected *taken = libraries;
    while (taken < libraries + MOST_LIBRARIES && taken->table)
        taken++;
    if (is_too_late || taken == libraries + MOST_LIBRARIES) {
        tw_leave_unredirected(library, is_too_late ? "it was loaded unnoticed, as in a -pg build"
                                                   : "too many libraries have such functions");
        return;
    }
    *taken = (struct redirected){.table = table, .lowest = UINTPTR_MAX};
    take_functions(taken, library, prefix);
    change_symbols(taken, library);
    struct rebinding rebinding = {.library = taken};
    if (taken->changed)
        dl_iterate_phdr(rebind_if_new, &rebinding);
    else
        free_wrappers(taken);
    if (library->refused || rebinding.refused)
        tw_leave_unredirected(library, "the system does not let its symbols be changed");
}

/* ---- Noticing libraries ---- */

static int is_still_loaded(struct dl_phdr_info *image, size_t size, void *state)
{
    const struct redirected *library = state;
    (void)size;
    return tw_image_holds(image, (uintptr_t)library->changed) &&
           *library->changed == library->value;
}

static bool is_redirected(const struct dl_phdr_info *image)
{
    for (const struct redirected *each = libraries; each < libraries + MOST_LIBRARIES; each++)
        if (each->table && tw_image_holds(image, (uintptr_t)each->changed))
            return true;
    return false;
}

struct module_count {
    uintptr_t caller;
    size_t modules, callers_place;
    bool has_runtime, is_own_runtime; /* the first, which the process uses */
};

static int count_module(struct dl_phdr_info *image, size_t size, void *state)
{
    struct module_count *count = state;
    if (tw_image_holds(image, count->caller))
        count->callers_place = count->modules;
    if (!count->has_runtime && tw_find_note(image, TW_NOTE_OWNER, TW_NOTE_RUNTIME, &size)) {
        count->has_runtime = true;
        count->is_own_runtime = tw_image_holds(image, (uintptr_t)libraries);
    }
    count->modules++;
    return 0;
}

/* The program's own calls of its own functions were bound by the linker, so it is left out. */
static int show_if_new(struct dl_phdr_info *image, size_t size, void *state)
{
    size_t *next_place = state, place = (*next_place)++;
    (void)size;
    if (place == 0 || place < first_new || is_redirected(image))
        return 0;
    struct tw_dynamic library = tw_dynamic_read(image);
    if (tw_redirect_openmp)
        tw_redirect_openmp(&library);
    if (tw_redirect_mpi)
        tw_redirect_mpi(&library);
    if (tw_redirect_opencl)
        tw_redirect_opencl(&library);
    return 0;
}

/* It is called for the first module only, to hold the lock on the list. If the `caller` is not in
 * a new module, another thread may be loading those still, and will come here itself. */
static int look_at_new_modules(struct dl_phdr_info *first, size_t size, void *caller)
{
    unsigned long long fresh = first->dlpi_adds - loads_seen;
    struct module_count count = {.caller = (uintptr_t)caller};
    size_t place = 0;
    (void)size;
    if (!fresh)
        return 1;
    dl_iterate_phdr(count_module, &count);
    first_new = fresh < count.modules ? count.modules - fresh : 0;
    if ((count.has_runtime && !count.is_own_runtime) ||
        (count.callers_place < first_new && !is_too_late))
        return 1;
    loads_seen = first->dlpi_adds;
    for (struct redirected *each = libraries; each < libraries + MOST_LIBRARIES; each++)
        if (each->table && first->dlpi_subs && !dl_iterate_phdr(is_still_loaded, each))
            free_wrappers(each);
    dl_iterate_phdr(show_if_new, &place);
    return 1;
}

static void look(void *caller)
{
    if (TW_LOAD(tw_process.state) != TW_FINISHED)
        dl_iterate_phdr(look_at_new_modules, caller);
}

/* The C library's start file has every module call this, if it exists, after the loader has bound
 * the module and before its constructors. A wrapper for dlopen() would come too late for those, and
 * would change the directories that dlopen() searches. In a -pg build, gprof has the name. */
__attribute__((weak)) TW_EXPORT void __gmon_start__(void);
void __gmon_start__(void)
{
    look(__builtin_return_address(0));
}

static int give_up(struct dl_phdr_info *first, size_t size, void *unused)
{
    is_too_late = true;
    return look_at_new_modules(first, size, unused);
}

static void warn_of_unnoticed(void)
{
    if (tw_is_recording_here())
        dl_iterate_phdr(give_up, NULL);
}

/* After the runtime's constructor, so that the exit handler runs before the runtime's. */
__attribute__((constructor(102))) static void look_at_start(void)
{
    look(libraries);
    if (!tw_is_recording())
        return;
    for (size_t i = 0; i < early_warning_count; i++)
        tw_warn("%s", early_warnings[i]);
    atexit(warn_of_unnoticed);
}
