/* Devices, their queues, and the kernels and copies that they ran. */
#include "schema/tables.h"

static void launch_site_rows(struct tw_writer *out)
{
    const struct tw_device_command *command = out->parent;
    TW_EACH (site, command->sites)
        tw_add_row(out, site);
}

static void launches_columns(struct tw_writer *out, struct tw_launches launches)
{
    TW_PUT_COUNT(out, "calls", launches.calls);
    TW_PUT_REAL(out, "time_s", launches.time_s);
    TW_PUT_REAL(out, "launching_s", launches.launching_s);
    TW_PUT_REAL(out, "latency_s", launches.latency_s);
}

static void kernel_site_columns(struct tw_writer *out, const void *row)
{
    const struct tw_launch_site *site = row;
    TW_PUT_PATH(out, "path", site->node);
    launches_columns(out, TW_OF_ROW(out, site->launches));
}

static void transfer_site_columns(struct tw_writer *out, const void *row)
{
    const struct tw_launch_site *site = row;
    kernel_site_columns(out, row);
    TW_PUT_COUNT(out, "bytes", site->launches.bytes);
}

static const struct tw_table_schema kernel_sites_table = {
    .name = "kernel_sites",
    .row_is = "the launches of one kernel from one path",
    .rows = launch_site_rows,
    .columns = kernel_site_columns,
    .parent_column = "kernel",
};

static const struct tw_table_schema transfer_sites_table = {
    .name = "transfer_sites",
    .row_is = "the copies in one direction from one path",
    .rows = launch_site_rows,
    .columns = transfer_site_columns,
    .parent_column = "transfer",
};

static void command_rows(struct tw_writer *out, bool kernels)
{
    TW_EACH (command, out->model->devices.commands)
        if ((command->kind == TW_COMMAND_KERNEL) == kernels)
            tw_add_row(out, command);
}

static void command_columns(struct tw_writer *out, const struct tw_device_command *command)
{
    const struct tw_model *model = out->model;
    TW_PUT_TEXT(out, "name", tw_node_function(model, command->node)->name);
    TW_PUT_TEXT(out, "device", model->devices.list[command->device].name);
    TW_PUT_FUNCTION(out, out->in_json ? "frame" : "function", model->nodes[command->node].function);
    launches_columns(out, TW_OF_ROW(out, command->all));
}

static void kernel_rows(struct tw_writer *out)
{
    command_rows(out, true);
}

static void kernel_columns(struct tw_writer *out, const void *row)
{
    const struct tw_device_command *command = row;
    TW_PUT_ID(out, command - out->model->devices.commands);
    command_columns(out, command);
    TW_PUT_LIST(out, "launched_from", &kernel_sites_table);
}

const struct tw_table_schema tw_kernels_table = {
    .name = "kernels",
    .row_is = "a kernel, on devices of one name",
    .rows = kernel_rows,
    .columns = kernel_columns,
};

static void transfer_rows(struct tw_writer *out)
{
    command_rows(out, false);
}

static void transfer_columns(struct tw_writer *out, const void *row)
{
    const struct tw_device_command *command = row;
    TW_PUT_ID(out, command - out->model->devices.commands);
    TW_PUT_TEXT(out, "direction", tw_direction_name(command->kind));
    command_columns(out, command);
    TW_PUT_COUNT(out, "bytes", command->all.bytes);
    TW_PUT_LIST(out, "launched_from", &transfer_sites_table);
}

const struct tw_table_schema tw_transfers_table = {
    .name = "transfers",
    .row_is = "the copies in one direction, on devices of one name",
    .rows = transfer_rows,
    .columns = transfer_columns,
};

static void queue_rows(struct tw_writer *out)
{
    const struct tw_device *device = out->parent;
    TW_EACH (thread, out->model->threads)
        if (thread->is_queue && thread->device == device - out->model->devices.list)
            tw_add_row(out, thread);
}

static void queue_columns(struct tw_writer *out, const void *row)
{
    const struct tw_profile_thread *queue = row;
    TW_PUT_THREAD(out, queue - out->model->threads);
    TW_PUT_TEXT(out, "name", queue->name);
    TW_PUT_REAL(out, "busy_s", queue->busy_s);
}

static const struct tw_table_schema queues_table = {
    .name = "queues",
    .row_is = "a device's queue, or a further lane of one whose commands overlap",
    .rows = queue_rows,
    .columns = queue_columns,
    .parent_column = "device",
};

static void device_rows(struct tw_writer *out)
{
    TW_EACH (device, out->model->devices.list)
        tw_add_row(out, device);
}

static void device_columns(struct tw_writer *out, const void *row)
{
    const struct tw_model *model = out->model;
    const struct tw_device *device = row;
    TW_PUT_ID(out, device - model->devices.list);
    TW_PUT_PROCESS(out, device->process);
    TW_PUT_INDEX(out, "rank", model->processes[device->process].rank);
    TW_PUT_INTEGER(out, "number", device->number);
    TW_PUT_TEXT(out, "name", device->name);
    TW_PUT_TEXT(out, "api", device->api);
    TW_PUT_COUNT(out, "commands", device->commands);
    TW_PUT_COUNT(out, "failed", device->failed);
    TW_PUT_REAL(out, "span_s", device->span_s);
    TW_PUT_REAL(out, "kernel_s", device->kernel_s);
    TW_PUT_REAL(out, "transfer_s", device->transfer_s);
    TW_PUT_REAL(out, "idle_s", device->idle_s);
    TW_PUT_LIST(out, "queues", &queues_table);
}

const struct tw_table_schema tw_devices_table = {
    .name = "devices",
    .row_is = "a device, as one process used it",
    .rows = device_rows,
    .columns = device_columns,
};
