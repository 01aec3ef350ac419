#include "profile/naming.h"

#include <inttypes.h>
#include <string.h>

#include "common/limits.h"
#include "common/names.h"
#include "symbols/hook_sites.h"
#include "symbols/plt.h"
#include "symbols/symbol_names.h"
#include "symbols/variables.h"

struct tw_naming {
    struct tw_model *model;
    struct tw_modules *modules;
    struct {
        char *key;
        struct tw_image *value;
    } * images;
    struct {
        char *key;
        int value;
    } * functions; /* by identity */
    struct {
        int key;
        struct tw_place value;
    } * wholes; /* by function */
};

static struct tw_image *image_of(struct tw_naming *naming, const struct tw_stored_module *module)
{
    const char *key = module ? module->copy : "";
    struct tw_image *image = shget(naming->images, key);
    if (image)
        return image;
    image = tw_zeroed(1, sizeof *image);
    image->number = (int)shlen(naming->images);
    shput(naming->images, key, image);
    image->key = naming->images[image->number].key;
    image->module = module ? tw_open_module(naming->modules, module) : NULL;
    image->name = tw_valid_copy(module ? basename(module->path) : "[unknown code]");
    if (!module || module->path[0] != '/')
        return image;
    image->built_s = (double)module->file_mtime_ns / 1e9;
    image->binary = image->module->binary;
    image->debug_info = image->module->debug_info;
    image->dwarf_bias = image->module->dwarf_bias;
    if (!image->binary)
        TW_WARN(naming->model,
                "%s has changed or gone since the run, which has no copy of it. Its "
                "functions are shown as offsets.",
                image->name);
    return image;
}

const struct tw_image *tw_image_of(struct tw_naming *naming, const struct tw_stored_module *module)
{
    return image_of(naming, module);
}

const struct tw_image *tw_image_at(const struct tw_naming *naming, int number)
{
    return number < shlen(naming->images) ? naming->images[number].value : NULL;
}

const char *tw_name_file(struct tw_naming *naming, const struct tw_image *image,
                         const char *directory, const char *file)
{
    if (!file)
        return NULL;
    char *joined = tw_source_path(directory, file), *path = tw_valid_copy(joined);
    const char *kept = tw_note_source_file(naming->model, path, image->built_s);
    free(joined);
    free(path);
    return kept;
}

#define BODY_NAME "omp body"

/* GCC calls the body of a construct in f `f._omp_fn.0`. Clang's names start with `.omp`. */
static void name_if_outlined(struct tw_function *function)
{
    char *name = function->name, *end = strstr(name, " [clone ._omp_fn.");
    end = end ? end : strstr(name, "._omp_fn.");
    const char *clangs = strstr(name, ".omp_outlined");
    if (!end && !clangs && strncmp(name, ".omp_task_entry", 15) != 0)
        return;
    function->is_outlined = true;
    function->name = end ? tw_format("%.*s [" BODY_NAME "]", (int)(end - name), name)
                         : tw_format("[" BODY_NAME "]");
    free(name);
}

int tw_outlined_from(const struct tw_function *function)
{
    return function->is_outlined ? (int)strlen(function->name) - (int)strlen(" [" BODY_NAME "]")
                                 : 0;
}

/* Takes over `identity`, and `function`'s text. */
static int intern(struct tw_naming *naming, char *identity, struct tw_function function)
{
    ptrdiff_t known = shgeti(naming->functions, identity);
    int index = known < 0 ? (int)arrlen(naming->model->functions) : naming->functions[known].value;
    if (known < 0) {
        function.slowest_rank = -1;
        function.construct = TW_NONE;
        if (function.module)
            name_if_outlined(&function);
        arrput(naming->model->functions, function);
        shput(naming->functions, identity, index);
    } else {
        free(function.name);
        free(function.file);
        free(function.module);
    }
    free(identity);
    return index;
}

const char *tw_function_identity(const struct tw_naming *naming, int function)
{
    return naming->functions[function].key;
}

int tw_adopt_function(struct tw_naming *naming, const char *identity,
                      const struct tw_function *other)
{
    int index =
        intern(naming, tw_format("%s", identity), (struct tw_function){.kind = other->kind});
    struct tw_function *function = &naming->model->functions[index];
    if (!function->name || other->is_renamed) {
        free(function->name);
        free(function->module);
        function->name = tw_format("%s", other->name);
        function->module = tw_valid_copy(other->module);
        function->is_renamed = other->is_renamed;
        function->is_outlined = other->is_outlined;
        function->is_construct = other->is_construct;
    }
    function->file = function->file ? function->file : tw_valid_copy(other->file);
    function->line = function->line ? function->line : other->line;
    return index;
}

int tw_name_function(struct tw_naming *naming, enum tw_function_kind kind, const char *name)
{
    return intern(naming, tw_format("kind %d %s", kind, name),
                  (struct tw_function){.name = tw_valid_copy(name), .kind = kind});
}

/* `symbol` is that of the machine code, for a scope that is not inlined. */
static int scope_function(struct tw_naming *naming, const struct tw_image *image,
                          const struct tw_debug_scope *scope, const struct tw_symbol *symbol)
{
    /* Clang describes all parts of a coroutine as the coroutine. */
    const char *linkage_name = scope->linkage_name && symbol && *tw_coroutine_part(symbol->name)
                                   ? symbol->name
                                   : scope->linkage_name;
    char *linked = linkage_name ? tw_demangle(linkage_name) : NULL;
    struct tw_function function = {
        .name = linked ? linked : tw_valid_copy(scope->name ? scope->name : TW_UNNAMED),
        .file = tw_valid_copy(tw_name_file(naming, image, scope->directory, scope->file)),
        .module = tw_valid_copy(image->name),
        .line = scope->line};
    /* GCC gives static C++ functions and lambdas only a bare name, which many may share. */
    bool bare = !linked && (scope->is_cxx || !scope->file);
    int index = intern(naming,
                       bare ? tw_format("origin %s %" PRIu64, image->key, scope->origin)
                            : tw_format("source %s:%d %s", function.file ? function.file : "",
                                        function.line, function.name),
                       function);
    if (bare && symbol) {
        struct tw_function *known = &naming->model->functions[index];
        free(known->name);
        known->name = tw_symbol_name(symbol);
        known->is_renamed = true;
        known->is_outlined = false;
        name_if_outlined(known);
        known->file =
            known->file
                ? known->file
                : tw_valid_copy(tw_name_file(naming, image, scope->at_directory, scope->at_file));
        known->line = known->line ? known->line : scope->at_line;
    }
    return index;
}

/* Takes over `name`. */
static int symbol_function(struct tw_naming *naming, const struct tw_image *image, int source,
                           char *name)
{
    return intern(naming, tw_format("symbol %s %d %s", image->key, source, name),
                  (struct tw_function){.name = name, .module = tw_valid_copy(image->name)});
}

/* For code without debug information. */
static int plain_function(struct tw_naming *naming, const struct tw_image *image, uint64_t address)
{
    const struct tw_binary *binary = image->binary;
    const struct tw_symbol *symbol = binary ? tw_binary_symbol(binary, address) : NULL;
    char *name;
    if (symbol)
        name = tw_symbol_name(symbol);
    else if (image->name[0] == '[')
        name = tw_valid_copy(image->name);
    else if (binary && strncmp(tw_binary_section(binary, address), ".plt", 4) == 0)
        name = tw_format("[PLT of %s]", image->name);
    else
        name = tw_format("%s+0x%" PRIx64, image->name,
                         binary ? tw_binary_function_start(binary, address) : address);
    return symbol_function(naming, image, symbol ? symbol->source : 0, name);
}

/* If the frame's code serves several functions, it gets all their names. Its place in the source
 * stays that of the one which the debug information describes. */
static void name_if_folded(struct tw_naming *naming, const struct tw_image *image, uint64_t address,
                           struct tw_place_frame *frame)
{
    const struct tw_binary *binary = image->binary;
    const struct tw_symbol *symbol = binary ? tw_binary_symbol(binary, address) : NULL;
    char *name = symbol ? tw_folded_name(binary, symbol) : NULL;
    if (!name)
        return;
    struct tw_function *function = &naming->model->functions[frame->function];
    free(function->name);
    function->name = name;
    function->is_renamed = true;
}

static struct tw_place look_up(struct tw_naming *naming, const struct tw_image *image,
                               uint64_t address)
{
    struct tw_place place = {0};
    if (image->binary && (strcmp(tw_binary_section(image->binary, address), "tw_text") == 0 ||
                          tw_is_in_hook_stub(image->binary, address))) {
        int overhead = tw_name_function(naming, TW_KIND_OVERHEAD, TW_OVERHEAD_NAME);
        arrput(place.frames, (struct tw_place_frame){.function = overhead});
        return place;
    }
    address = image->binary ? tw_past_plt_entry(image->binary, address) : address;
    struct tw_debug_scope *scopes =
        image->binary ? tw_debug_info_scopes(image->debug_info, address - image->dwarf_bias) : NULL;
    TW_EACH (scope, scopes) {
        const struct tw_symbol *symbol =
            scope == scopes ? tw_binary_symbol(image->binary, address) : NULL;
        struct tw_place_frame frame = {
            scope_function(naming, image, scope, symbol),
            tw_name_file(naming, image, scope->at_directory, scope->at_file), scope->at_line,
            tw_is_system_header(scope->file)};
        arrput(place.frames, frame);
        place.at_hook_site = !scope->by_clang && tw_is_at_hook_site(image->binary, address);
    }
    if (!scopes)
        arrput(place.frames,
               (struct tw_place_frame){.function = plain_function(naming, image, address)});
    place.is_nameless = !scopes && image->binary && strstr(image->name, ".so") &&
                        !tw_binary_symbol(image->binary, address);
    place.is_offset = !scopes && !(image->binary && tw_binary_symbol(image->binary, address));
    if (place.frames)
        name_if_folded(naming, image, address, &place.frames[0]);
    arrfree(scopes);
    return place;
}

struct tw_place tw_name_code(struct tw_naming *naming, const struct tw_stored_module *module,
                             uint64_t address)
{
    struct tw_image *image = image_of(naming, module);
    address = module ? address - module->bias : 0;
    if (hmgeti(image->places, address) < 0) {
        struct tw_place place = look_up(naming, image, address);
        hmput(image->places, address, place);
    }
    return hmget(image->places, address);
}

int tw_name_inlined(struct tw_naming *naming, const struct tw_image *image, Dwarf_Die *call)
{
    struct tw_debug_scope scope = tw_debug_scope_of(call);
    return scope_function(naming, image, &scope, NULL);
}

/* `name` is the symbol demangled, or else the same. GCC gives a static function only a bare name,
 * and a constructor a symbol that is not that of its code. */
static bool describes(const struct tw_debug_scope *scope, const char *symbol, const char *name,
                      bool is_inlined)
{
    if (strlen(symbol) >= TW_MAX_NAME_BYTES) /* it was cut short */
        return true;
    char *linked = scope->linkage_name
                       ? tw_symbol_name(&(struct tw_symbol){.name = scope->linkage_name})
                       : NULL;
    bool is_linked = linked && strcmp(linked, name) == 0;
    free(linked);
    if (is_linked || !scope->name || (scope->linkage_name && scope->is_cxx))
        return is_linked;
    size_t length = strcspn(scope->name, "< "); /* types are not spelt alike */
    if (strcmp(symbol, name) != 0)
        return is_inlined && memmem(name, strlen(name), scope->name, length);
    /* Fortran's external procedures end with an underscore. */
    return strncmp(name, scope->name, length) == 0 && !name[length + (name[length] == '_')];
}

/* GCC 15 keeps no record of an inlined call of which only hooks are left. */
static int only_neighbour_named(struct tw_naming *naming, const struct tw_image *image,
                                uint64_t address, const struct tw_symbol *symbol, const char *name)
{
    struct tw_debug_scope *scopes =
        tw_debug_info_neighbours(image->debug_info, address - image->dwarf_bias);
    const struct tw_debug_scope *found = NULL;
    int count = 0;
    TW_EACH (scope, scopes)
        if (describes(scope, symbol->name, name, false)) {
            found = scope;
            count++;
        }
    int function = count == 1 ? scope_function(naming, image, found, symbol) : TW_NONE;
    arrfree(scopes);
    return function;
}

/* The hook's own word for its function decides. The debug information adds where that is defined,
 * and makes it the same function that samples find. */
static int look_up_hooked(struct tw_naming *naming, const struct tw_image *image, uint64_t address,
                          const char *symbol_name, int host)
{
    const struct tw_symbol symbol = {.name = symbol_name};
    const struct tw_symbol *copy = image->binary ? tw_binary_symbol(image->binary, address) : NULL;
    struct tw_debug_scope *scopes =
        image->binary ? tw_debug_info_scopes(image->debug_info, address - image->dwarf_bias) : NULL;
    char *name = tw_symbol_name(&symbol), *host_name = copy ? tw_symbol_name(copy) : NULL;
    int function = TW_NONE;
    if (arrlen(scopes) > 1 && describes(&arrlast(scopes), symbol_name, name, true))
        function = scope_function(naming, image, &arrlast(scopes), &symbol);
    else if ((host_name && strcmp(host_name, name) == 0) ||
             (scopes && describes(scopes, symbol_name, name, false)))
        function = host;
    else if (scopes)
        function = only_neighbour_named(naming, image, address, &symbol, name);
    if (function == TW_NONE) {
        copy = image->binary ? tw_binary_symbol_named(image->binary, symbol_name, address) : NULL;
        function = symbol_function(naming, image, copy ? copy->source : 0, tw_format("%s", name));
    }
    free(host_name);
    free(name);
    arrfree(scopes);
    return function;
}

int tw_name_hooked(struct tw_naming *naming, const struct tw_stored_module *module,
                   const struct tw_stored_label *label)
{
    struct tw_place place = tw_name_code(naming, module, label->address);
    int host = place.frames[0].function;
    if (!(label->flags & TW_INLINE_HOOKS))
        return host;
    struct tw_image *image = image_of(naming, module);
    uint64_t address = label->address - (module ? module->bias : 0);
    if (hmgeti(image->hooked, address) < 0) {
        int function = look_up_hooked(naming, image, address, label->name, host);
        naming->model->functions[function].lacks_symbol = place.is_offset;
        hmput(image->hooked, address, function);
    }
    return hmget(image->hooked, address);
}

struct tw_place tw_place_of(struct tw_naming *naming, int function)
{
    if (hmgeti(naming->wholes, function) < 0) {
        struct tw_place place = {0};
        arrput(place.frames, (struct tw_place_frame){.function = function});
        hmput(naming->wholes, function, place);
    }
    return hmget(naming->wholes, function);
}

struct tw_place tw_name_callee(struct tw_naming *naming, const struct tw_stored_module *module,
                               uint64_t address, const struct tw_stored_module *library)
{
    const struct tw_binary *binary = module ? image_of(naming, module)->binary : NULL;
    const struct tw_symbol symbol = {
        .name = binary ? tw_imported_callee(binary, address + 1 - module->bias) : NULL};
    if (!symbol.name)
        return (struct tw_place){0};
    return tw_place_of(
        naming, symbol_function(naming, image_of(naming, library), 0, tw_symbol_name(&symbol)));
}

char *tw_name_variable(struct tw_naming *naming, const struct tw_stored_module *module,
                       uint64_t address, char **identity)
{
    const struct tw_image *image = image_of(naming, module);
    address -= module ? module->bias : 0;
    const struct tw_symbol *symbol =
        image->binary ? tw_binary_symbol(image->binary, address) : NULL;
    *identity = tw_format("%s %" PRIx64, image->key, symbol ? symbol->address : address);
    return symbol ? tw_symbol_name(symbol) : tw_format("%s+0x%" PRIx64, image->name, address);
}

char *tw_name_part(struct tw_naming *naming, const struct tw_stored_module *module,
                   uint64_t address, uint64_t size, bool has_siblings)
{
    struct tw_image *image = image_of(naming, module);
    address -= module ? module->bias : 0;
    const struct tw_symbol *symbol =
        image->binary ? tw_binary_symbol(image->binary, address) : NULL;
    if (!symbol || !image->module || symbol->size < 2 * size)
        return NULL;
    if (!image->module->variables)
        image->module->variables = tw_variables_open(image->binary);
    uint64_t offset = address - symbol->address;
    char *part = tw_variable_part(image->module->variables, symbol->address, offset, size);
    if (!part && (has_siblings || offset))
        part = symbol->size % size || offset % size ? tw_format("+%" PRIu64, offset)
                                                    : tw_format("[%" PRIu64 "]", offset / size);
    char *valid = part && (has_siblings || strchr(part, '[')) ? tw_valid_copy(part) : NULL;
    free(part);
    return valid;
}

struct tw_naming *tw_naming_new(struct tw_model *model, struct tw_modules *modules)
{
    struct tw_naming *naming = tw_zeroed(1, sizeof *naming);
    naming->model = model;
    naming->modules = modules;
    sh_new_arena(model->source_files);
    sh_new_arena(naming->images);
    sh_new_arena(naming->functions);
    return naming;
}

void tw_naming_free(struct tw_naming *naming)
{
    for (ptrdiff_t i = 0; i < shlen(naming->images); i++) {
        struct tw_image *image = naming->images[i].value;
        for (ptrdiff_t j = 0; j < hmlen(image->places); j++)
            arrfree(image->places[j].value.frames);
        hmfree(image->places);
        hmfree(image->hooked);
        free(image->name);
        free(image);
    }
    for (ptrdiff_t i = 0; i < hmlen(naming->wholes); i++)
        arrfree(naming->wholes[i].value.frames);
    hmfree(naming->wholes);
    shfree(naming->images);
    shfree(naming->functions);
    free(naming);
}
