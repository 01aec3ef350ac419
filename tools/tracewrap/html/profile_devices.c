/* The profile's devices, and the kernels and copies that they ran. */
#include "html/builder.h"
#include "profile/own_code.h"

enum {
    MOST_LAUNCHERS = 3
};

json_t *tw_html_devices(struct tw_html_builder *builder)
{
    const struct tw_model *model = builder->model;
    int kept = tw_html_fit(builder, "device", arrlen(model->devices.list), TW_HTML_MOST_ROWS);
    json_t *list = json_array();
    for (const struct tw_device *device = model->devices.list; kept--; device++) {
        const struct tw_process *process = &model->processes[device->process];
        json_t *own = json_pack("{s:i, s:i, s:i}", "rank", process->rank, "pid", process->pid,
                                "queues", device->queues);
        json_array_append_new(list, tw_html_with_columns(builder, own, &tw_devices_table, device,
                                                         "name span_s kernel_s transfer_s idle_s"));
    }
    return list;
}

/* Several paths may end in one function. */
static json_t *launchers_json(struct tw_html_builder *builder,
                              const struct tw_device_command *command)
{
    json_t *list = json_array();
    int *seen = NULL;
    TW_EACH (site, command->sites) {
        int function = builder->model->nodes[tw_launcher_of(builder->model, site->node)].function;
        bool is_new = function != TW_NONE && arrlen(seen) < MOST_LAUNCHERS;
        TW_EACH (other, seen)
            is_new &= *other != function;
        if (!is_new)
            continue;
        arrput(seen, function);
        json_array_append_new(list, json_integer(tw_html_function(builder, function)));
    }
    arrfree(seen);
    return list;
}

json_t *tw_html_commands(struct tw_html_builder *builder)
{
    const struct tw_devices *devices = &builder->model->devices;
    int kept = tw_html_fit(builder, "kernel", arrlen(devices->commands), TW_HTML_MOST_ROWS);
    json_t *list = json_array();
    for (const struct tw_device_command *command = devices->commands; kept--; command++) {
        json_t *own = json_pack("{s:i, s:o}", "func", tw_html_function_at(builder, command->node),
                                "launchers", launchers_json(builder, command));
        bool is_kernel = command->kind == TW_COMMAND_KERNEL;
        json_array_append_new(
            list,
            tw_html_with_columns(builder, own, is_kernel ? &tw_kernels_table : &tw_transfers_table,
                                 command, "device calls time_s launching_s bytes"));
    }
    return list;
}
