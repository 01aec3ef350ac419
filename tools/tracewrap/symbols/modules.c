#include "symbols/modules.h"

#include "base/containers.h"
#include "symbols/variables.h"

struct tw_modules {
    char *run_directory;
    struct {
        char *key; /* the name of its copy, which tells builds apart */
        struct tw_open_module *value;
    } * opened;
};

struct tw_modules *tw_modules_new(const char *run_directory)
{
    struct tw_modules *modules = tw_zeroed(1, sizeof *modules);
    modules->run_directory = tw_format("%s", run_directory);
    return modules;
}

void tw_modules_free(struct tw_modules *modules)
{
    for (ptrdiff_t i = 0; i < shlen(modules->opened); i++) {
        struct tw_open_module *open = modules->opened[i].value;
        tw_debug_info_close(open->debug_info);
        tw_variables_close(open->variables);
        tw_binary_close(open->binary);
        free(open->stored.path);
        free(open->stored.copy);
        free(open);
    }
    shfree(modules->opened);
    free(modules->run_directory);
    free(modules);
}

struct tw_open_module *tw_open_module(struct tw_modules *modules,
                                      const struct tw_stored_module *module)
{
    struct tw_open_module *open = shget(modules->opened, module->copy);
    if (open)
        return open;
    open = tw_zeroed(1, sizeof *open);
    open->stored = *module;
    open->stored.path = tw_format("%s", module->path);
    open->stored.copy = tw_format("%s", module->copy);
    shput(modules->opened, open->stored.copy, open);
    open->binary = module->path[0] == '/' ? tw_binary_open(module, modules->run_directory) : NULL;
    if (!open->binary)
        return open;
    Dwarf *dwarf = tw_binary_dwarf(open->binary, &open->dwarf_bias);
    open->debug_info = tw_debug_info_open(dwarf);
    open->has_dwarf = dwarf;
    return open;
}
