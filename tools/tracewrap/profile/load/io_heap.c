/* Adds a process's I/O and heap to the model's. */
#include "profile/load/stacks.h"

static const char *label_name(struct tw_loader *loader, uint32_t id)
{
    const struct tw_stored_label *label = hmgetp_null(loader->stored->labels, id);
    return label ? label->name : "[unknown]";
}

static struct tw_io_heap_place keep_place(struct tw_source_place place)
{
    return (struct tw_io_heap_place){place.node, tw_valid_copy(place.file), place.line};
}

static int index_for(struct tw_loader *loader, const char *list, struct tw_source_place place,
                     ptrdiff_t count)
{
    return tw_index_for(
        &loader->io_heap,
        tw_format("%s %d %d %s", list, place.node, place.line, place.file ? place.file : ""),
        count);
}

static void add_io_totals(struct tw_io_totals *totals, struct tw_io_totals more)
{
    totals->calls += more.calls;
    totals->bytes_read += more.bytes_read;
    totals->bytes_written += more.bytes_written;
    totals->time_s += more.time_s;
}

void tw_add_io(struct tw_loader *loader, const char *name, const char *call,
               struct tw_source_place place, struct tw_io_totals more)
{
    struct tw_io_heap *usage = &loader->model->io_heap;
    int index = tw_index_for(&loader->io_heap, tw_format("file %s", name), arrlen(usage->files));
    if (!usage->files || index == arrlen(usage->files))
        arrput(usage->files, ((struct tw_io_file){.name = tw_format("%s", name)}));
    struct tw_io_file *file = &usage->files[index];
    char *list = tw_format("io %d %s", index, call);
    index = index_for(loader, list, place, arrlen(file->paths));
    free(list);
    if (index == arrlen(file->paths))
        arrput(file->paths,
               ((struct tw_io_path){.place = keep_place(place), .call = tw_format("%s", call)}));
    add_io_totals(&file->totals, more);
    add_io_totals(&file->paths[index].totals, more);
}

static void add_io(struct tw_loader *loader, const struct tw_io_heap_row *row,
                   struct tw_source_place place)
{
    tw_add_io(loader, label_name(loader, row->file), label_name(loader, row->call), place,
              (struct tw_io_totals){row->calls, row->kind == TW_ROW_READ ? row->bytes : 0,
                                    row->kind == TW_ROW_WRITE ? row->bytes : 0,
                                    (double)row->ticks * loader->tick_s});
}

/* A process's peak is not the sum of its paths'. */
static void add_but_for_peak(struct tw_heap_totals *totals, struct tw_heap_totals more)
{
    totals->allocations += more.allocations;
    totals->bytes += more.bytes;
    totals->unfreed_bytes += more.unfreed_bytes;
    totals->unfreed_blocks += more.unfreed_blocks;
}

void tw_add_heap(struct tw_loader *loader, struct tw_source_place place, struct tw_heap_totals more)
{
    struct tw_io_heap *usage = &loader->model->io_heap;
    int index = index_for(loader, "heap", place, arrlen(usage->heap_paths));
    if (index == arrlen(usage->heap_paths))
        arrput(usage->heap_paths, ((struct tw_heap_path){.place = keep_place(place)}));
    add_but_for_peak(&usage->heap, more);
    add_but_for_peak(&usage->heap_paths[index].totals, more);
    usage->heap_paths[index].totals.peak_bytes += more.peak_bytes;
}

static void add_heap(struct tw_loader *loader, const struct tw_io_heap_row *row,
                     struct tw_source_place place, uint64_t peak)
{
    tw_add_heap(loader, place,
                (struct tw_heap_totals){row->calls, row->bytes,
                                        row->peak >= peak ? row->bytes_at_peak : row->live_bytes,
                                        row->live_bytes, row->live_blocks});
}

/* It may be in a thread that is not loaded. */
static uint64_t peak_of(const struct tw_stored_process *stored)
{
    for (ptrdiff_t i = 0; i < hmlen(stored->threads); i++)
        TW_EACH (row, stored->threads[i].usage)
            if (row->kind == TW_ROW_HEAP_TOTAL && row->peak)
                return row->peak;
    return 0;
}

void tw_load_io_heap(struct tw_loader *loader, struct tw_thread_load *loads)
{
    struct tw_io_heap *usage = &loader->model->io_heap;
    uint64_t peak = peak_of(loader->stored);
    if (loader->selection.without_samples)
        return;
    usage->heap.peak_bytes += peak;
    TW_EACH (load, loads) {
        struct tw_source_place *places = tw_place_io_heap(loader, load), *place = places;
        TW_EACH (row, load->stored->usage) {
            if (row->calls && row->kind == TW_ROW_HEAP)
                add_heap(loader, row, *place, peak);
            else if (row->calls && row->kind >= TW_ROW_READ && row->kind <= TW_ROW_OTHER_IO)
                add_io(loader, row, *place);
            place++;
        }
        arrfree(places);
    }
}
