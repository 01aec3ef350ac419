/* Adds a process's MPI totals to the model's, and how fast its timeline grew. */
#include <math.h>

#include "profile/load/loader.h"

static void add_bytes(struct tw_bytes_moved **map, int key, const struct tw_traffic_row *row)
{
    struct tw_bytes_moved moved = tw_bytes_of(*map, key);
    if (row->action == TW_MPI_RECEIVE || row->action == TW_MPI_GET || row->action == TW_MPI_READ)
        moved.received += row->bytes;
    else
        moved.sent += row->bytes;
    hmputs(*map, moved);
}

void tw_add_messages(struct tw_loader *loader, struct tw_messages more)
{
    struct tw_model *model = loader->model;
    struct tw_pair ranks = {more.from, more.to};
    if (hmgeti(loader->messages, ranks) < 0) {
        hmput(loader->messages, ranks, (int)arrlen(model->messages));
        arrput(model->messages, ((struct tw_messages){.from = ranks.a, .to = ranks.b}));
    }
    struct tw_messages *messages = &model->messages[hmget(loader->messages, ranks)];
    messages->count += more.count;
    messages->bytes += more.bytes;
}

static void add_messages(struct tw_loader *loader, const struct tw_traffic_row *row)
{
    struct tw_model *model = loader->model;
    if (row->size_class && row->size_class < TW_SIZE_CLASSES) {
        model->traffic.sizes[row->size_class].count += row->messages;
        model->traffic.sizes[row->size_class].bytes += row->bytes;
    }
    int rank = tw_loading_process(loader)->rank;
    if (rank >= 0 && row->peer >= 0 && row->messages)
        tw_add_messages(loader, (struct tw_messages){rank, row->peer, row->messages, row->bytes});
}

static void add_collective(struct tw_loader *loader, int function, const struct tw_traffic_row *row)
{
    struct tw_collective_key key = {function, row->group, row->members, row->synchronising};
    struct tw_collective *collective = tw_collective_for(&loader->model->traffic, key);
    collective->calls += row->messages;
    collective->loading_s += (double)row->ticks * loader->tick_s;
}

void tw_load_traffic(struct tw_loader *loader, const struct tw_thread_load *load)
{
    struct tw_model *model = loader->model;
    TW_EACH (row, load->stored->traffic) {
        const struct tw_path_load *path = tw_loaded_path(load, row->path);
        if (!path || path->node == TW_ROOT)
            continue;
        int function = model->nodes[path->node].function;
        add_bytes(&model->traffic.by_node, path->node, row);
        add_bytes(&model->traffic.by_function, function, row);
        if (row->action == TW_MPI_SEND || row->action == TW_MPI_PUT)
            add_messages(loader, row);
        if (row->action == TW_MPI_COLLECTIVE && row->ticks)
            add_collective(loader, function, row);
    }
}

static struct tw_spread of_one_rank(int rank, double seconds)
{
    return (struct tw_spread){1, rank, rank, seconds, seconds, seconds};
}

/* A stream's last chunk is seldom full. */
static uint64_t unused_bytes(FILE *file, const struct tw_stored_events *stream)
{
    enum {
        LARGEST_CHUNK = 1 << 20
    };
    if (!stream || arrlast(stream).size > LARGEST_CHUNK)
        return 0;
    size_t size = arrlast(stream).size, used = size;
    char *bytes = tw_zeroed(size + 1, 1);
    tw_read_at(file, arrlast(stream).offset, bytes, size);
    static const char zeros[256];
    while (used >= sizeof zeros && memcmp(bytes + used - sizeof zeros, zeros, sizeof zeros) == 0)
        used -= sizeof zeros;
    while (used > 0 && !bytes[used - 1])
        used--;
    free(bytes);
    return size - used;
}

static void add_timeline_growth(struct tw_loader *loader)
{
    const struct tw_stored_process *stored = loader->stored;
    const struct tw_header *header = &stored->header;
    uint64_t bytes = stored->timeline_bytes + header->losses[TW_THINNED_BYTES];
    for (ptrdiff_t i = 0; i < hmlen(stored->threads); i++)
        bytes -= unused_bytes(stored->file, stored->threads[i].events) +
                 unused_bytes(stored->file, stored->threads[i].sample_events);
    uint64_t end = header->timeline_end ? header->timeline_end : loader->end;
    double end_s = (double)tw_ticks_between(header->start.ticks, end) * loader->tick_s;
    double span_s = fmin(end_s, loader->window_end_s) - loader->window_start_s;
    double *fastest = &loader->model->traffic.timeline_bytes_per_minute;
    if (span_s > 0 && !(header->flags & TW_FORKED))
        *fastest = fmax(*fastest, (double)bytes / span_s * 60);
}

void tw_load_rank_totals(struct tw_loader *loader)
{
    struct tw_traffic *traffic = &loader->model->traffic;
    int rank = tw_loading_process(loader)->rank;
    add_timeline_growth(loader);
    for (ptrdiff_t i = 0; i < hmlen(traffic->collectives); i++) {
        struct tw_collective *collective = &traffic->collectives[i];
        if (collective->loading_s > 0)
            tw_spread_add(&collective->time, of_one_rank(rank, collective->loading_s));
        collective->loading_s = 0;
    }
    /* A rank's children have its number too. */
    if (!*tw_property(loader->stored, "mpi_threads"))
        return;
    traffic->ranks++;
    for (ptrdiff_t i = 0; i < hmlen(loader->process_self_s); i++)
        tw_add_function_spread(traffic, loader->process_self_s[i].key,
                               of_one_rank(rank, loader->process_self_s[i].value));
}
