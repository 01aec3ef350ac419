/* Adds a thread's locks, messages, marks and counters to the model's. */
#include <math.h>
#include <string.h>

#include "analysis/loader.h"

/* The index under `key`, which is freed. A new key gets `count`. */
static int index_for(struct tw_index_by_text **map, char *key, ptrdiff_t count)
{
    if (shgeti(*map, key) < 0)
        shput(*map, key, (int)count);
    int index = shget(*map, key);
    free(key);
    return index;
}

/* The innermost frame in the program's own code. */
static struct tw_place_frame own_frame(struct tw_place place)
{
    size_t index = arrlenu(place.frames) - 1;
    while (index > 0 && place.frames[index].in_system_header)
        index--;
    return place.frames[index];
}

static char *name_by_site(struct tw_loader *loader, const struct tw_stored_label *label)
{
    struct tw_place_frame frame = own_frame(tw_loader_call_site(loader, label));
    const char *function = loader->model->functions[frame.function].name;
    char *raw = frame.file ? tw_format("%s from %s (%s:%d)", label->name, function,
                                       basename(frame.file), frame.line)
                           : tw_format("%s from %s", label->name, function);
    char *name = tw_valid_text(raw, SIZE_MAX);
    free(raw);
    return name;
}

static int lock_of(struct tw_loader *loader, const struct tw_stored_label *label)
{
    char *identity = NULL;
    char *name = label->kind == TW_LABEL_LOCK_VARIABLE
                     ? tw_name_variable(loader->naming, tw_loader_module(loader, label->module),
                                        label->address, &identity)
                     : name_by_site(loader, label);
    ptrdiff_t count = arrlen(loader->model->locks);
    int index = index_for(&loader->locks, identity ? identity : tw_format("%s", name), count);
    if (index == count)
        arrput(loader->model->locks,
               ((struct tw_lock){.name = name, .kind = tw_format("%s", label->name)}));
    else
        free(name);
    return index;
}

static struct tw_lock_site *site_of(struct tw_loader *loader, int lock,
                                    const struct tw_path_load *path)
{
    struct tw_lock_site **sites = &loader->model->locks[lock].sites;
    struct tw_place_frame frame = own_frame(tw_loader_call_site(loader, path->label));
    int index = index_for(&loader->lock_sites, tw_format("%d %d %d", lock, path->node, frame.line),
                          arrlen(*sites));
    if (index == arrlen(*sites)) {
        char *file = frame.file ? tw_valid_text(frame.file, SIZE_MAX) : NULL;
        arrput(*sites,
               ((struct tw_lock_site){.node = path->node, .file = file, .line = frame.line}));
    }
    return &(*sites)[index];
}

static void add_lock(struct tw_loader *loader, const struct tw_thread_load *load,
                     const struct tw_lock_row *row)
{
    const struct tw_stored_label *label = hmgetp_null(loader->stored->labels, row->lock);
    const struct tw_path_load *path = tw_loaded_path(load, row->path);
    if (!label || !path || path->node == TW_ROOT)
        return;
    uint64_t end = load->end - tw_paused_ticks(loader->stored->header.pauses, load->end);
    bool waiting = row->waiting_since && path->open;
    uint64_t ticks = row->wait_ticks + (waiting ? tw_ticks_between(row->waiting_since, end) : 0);
    if (!row->acquisitions && !row->contended && !ticks)
        return;
    int index = lock_of(loader, label);
    struct tw_lock *lock = &loader->model->locks[index];
    struct tw_lock_site *site = site_of(loader, index, path);
    site->acquisitions += row->acquisitions;
    lock->acquisitions += row->acquisitions;
    site->contended += row->contended + waiting;
    lock->contended += row->contended + waiting;
    site->wait_s += (double)ticks * loader->tick_s;
    lock->wait_s += (double)ticks * loader->tick_s;
}

static void add_traffic(struct tw_loader *loader, const struct tw_thread_load *load,
                        const struct tw_traffic_row *row)
{
    struct tw_model *model = loader->model;
    const struct tw_path_load *path = tw_loaded_path(load, row->path);
    if (!path || path->node == TW_ROOT)
        return;
    tw_node_function(model, path->node)->bytes_sent += row->bytes;
    struct tw_pair ranks = {tw_loading_process(loader)->rank, row->peer};
    if (ranks.a < 0 || ranks.b < 0)
        return;
    if (hmgeti(loader->messages, ranks) < 0) {
        hmput(loader->messages, ranks, (int)arrlen(model->messages));
        arrput(model->messages, ((struct tw_messages){.from = ranks.a, .to = ranks.b}));
    }
    struct tw_messages *messages = &model->messages[hmget(loader->messages, ranks)];
    messages->count += row->messages;
    messages->bytes += row->bytes;
}

static void add_value(struct tw_loader *loader, const struct tw_value_row *row)
{
    struct tw_model *model = loader->model;
    const struct tw_stored_label *label = hmgetp_null(loader->stored->labels, row->label);
    if (!label || !row->count)
        return;
    int index = index_for(&loader->series, tw_format("%u %s", label->kind, label->name),
                          arrlen(model->series));
    if (index == arrlen(model->series))
        arrput(model->series, ((struct tw_series){.name = tw_format("%s", label->name),
                                                  .is_counter = label->kind == TW_LABEL_COUNTER,
                                                  .min = row->min,
                                                  .max = row->max}));
    struct tw_series *series = &model->series[index];
    series->count += row->count;
    series->sum += row->sum;
    series->min = fmin(series->min, row->min);
    series->max = fmax(series->max, row->max);
    double at_s = tw_loading_process(loader)->start_s +
                  (double)tw_ticks_between(loader->stored->header.start.ticks, row->last_ticks) *
                      loader->tick_s;
    if (at_s >= series->last_at_s) {
        series->last_at_s = at_s;
        series->last = row->last;
    }
}

void tw_load_rows(struct tw_loader *loader, const struct tw_thread_load *load)
{
    TW_EACH (row, load->stored->locks)
        add_lock(loader, load, row);
    TW_EACH (row, load->stored->traffic)
        add_traffic(loader, load, row);
    TW_EACH (row, load->stored->values)
        add_value(loader, row);
}
