/* The text's sections on devices: how busy they were, what they ran, and why they were idle. */
#include "base/units.h"
#include "profile/late_work.h"
#include "text/reports.h"

static int by_device_idle_time(const void *a, const void *b)
{
    const struct tw_device *left = a, *right = b;
    int order = TW_ORDER(right->idle_s, left->idle_s);
    return order ? order : left->process - right->process;
}

static void print_devices(const struct tw_model *model, const struct tw_terminal *terminal, int top)
{
    static const struct tw_column columns[] = {{"in use", false, 0},
                                               {"kernels", false, 0},
                                               {"copies", false, 1},
                                               {"idle", false, 0},
                                               {"queues", false, 2},
                                               {"device", true, 0},
                                               {0}};
    struct tw_grid grid = {columns, NULL};
    struct tw_device *devices = TW_COPY(model->devices.list, arrlenu(model->devices.list));
    TW_SORT(devices, by_device_idle_time);
    for (int i = 0; i < arrlen(devices) && i < top; i++) {
        const struct tw_device *device = &devices[i];
        const struct tw_process *process = &model->processes[device->process];
        TW_CELL(&grid, tw_seconds(device->span_s));
        TW_CELL(&grid, tw_seconds(device->kernel_s));
        TW_CELL(&grid, tw_seconds(device->transfer_s));
        TW_CELL(&grid, tw_percent(device->idle_s, device->span_s));
        TW_CELL(&grid, tw_count((uint64_t)device->queues));
        if (arrlen(model->processes) > 1)
            tw_grid_cell(&grid, "%s %d: %s", process->rank < 0 ? "pid" : "rank",
                         process->rank < 0 ? process->pid : process->rank, device->name);
        else
            tw_grid_cell(&grid, "%s", device->name);
    }
    tw_grid_section(&grid, terminal, "Devices", arrlen(devices) - top);
    arrfree(devices);
}

static void add_launcher_cell(struct tw_grid *grid, const struct tw_model *model,
                              const struct tw_device_command *command)
{
    struct tw_main_launcher launcher = tw_main_launcher(model, command);
    if (launcher.others > 0)
        tw_grid_cell(grid, "%s and %d more", tw_node_name(model, launcher.node), launcher.others);
    else
        tw_grid_cell(grid, "%s", tw_node_name(model, launcher.node));
}

static void print_commands(const struct tw_model *model, const struct tw_terminal *terminal,
                           int top)
{
    static const struct tw_column columns[] = {{"time", false, 0},
                                               {"calls", false, 0},
                                               {"each", false, 3},
                                               {"bytes", false, 1},
                                               {"name", true, 0},
                                               {"launched from", true, 2},
                                               {0}};
    const struct tw_device_command *commands = model->devices.commands;
    struct tw_grid grid = {columns, NULL};
    for (int i = 0; i < arrlen(commands) && i < top; i++) {
        const struct tw_launches *all = &commands[i].all;
        TW_CELL(&grid, tw_seconds(all->time_s));
        TW_CELL(&grid, tw_count(all->calls));
        tw_grid_cell(&grid, "%s",
                     all->calls ? tw_seconds(all->time_s / (double)all->calls).text : "-");
        tw_grid_cell(&grid, "%s",
                     commands[i].kind == TW_COMMAND_KERNEL ? "-"
                                                           : tw_bytes((double)all->bytes).text);
        tw_grid_cell(&grid, "%s", tw_node_name(model, commands[i].node));
        add_launcher_cell(&grid, model, &commands[i]);
    }
    tw_grid_section(&grid, terminal, "Kernels and copies", arrlen(commands) - top);
}

void tw_text_devices(const struct tw_model *model, const struct tw_terminal *terminal, int top)
{
    if (!model->devices.list)
        return;
    print_devices(model, terminal, top);
    print_commands(model, terminal, top);
}

static int by_idle_seconds(const void *a, const void *b)
{
    const struct tw_seconds_by_index *left = a, *right = b;
    int order = TW_ORDER(right->value, left->value);
    return order ? order : left->key - right->key;
}

void tw_text_idle_devices(const struct tw_model *model, const struct tw_terminal *terminal, int top)
{
    static const struct tw_column columns[] = {
        {"idle", false, 0}, {"while the host was in", true, 0}, {"under", true, 1}, {0}};
    struct tw_grid grid = {columns, NULL};
    struct tw_seconds_by_index *by_node = NULL;
    TW_EACH (wait, model->waits)
        if (wait->kind == TW_WAIT_DEVICE_IDLE)
            tw_add_seconds(&by_node, wait->cause_node, wait->wait_s);
    struct tw_seconds_by_index *rows = TW_COPY(by_node, hmlenu(by_node));
    TW_SORT(rows, by_idle_seconds);
    for (int i = 0; i < arrlen(rows) && i < top && rows[i].value >= rows->value / 100; i++) {
        const struct tw_node *node = &model->nodes[rows[i].key];
        TW_CELL(&grid, tw_seconds(rows[i].value));
        tw_grid_cell(&grid, "%s", tw_node_name(model, rows[i].key));
        tw_grid_cell(&grid, "%s", node->depth > 1 ? tw_node_name(model, node->parent) : "");
    }
    tw_grid_section(&grid, terminal, "What idle devices waited for", 0);
    hmfree(by_node);
    arrfree(rows);
}
