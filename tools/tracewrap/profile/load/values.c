/* Adds a thread's marks and counters to the model's. */
#include <math.h>

#include "profile/load/loader.h"

int tw_loaded_value(struct tw_loader *loader, const struct tw_value_row *row)
{
    struct tw_model *model = loader->model;
    const struct tw_stored_label *label = hmgetp_null(loader->stored->labels, row->label);
    if (!label || !row->count)
        return TW_NONE;
    int index = tw_index_for(&loader->series, tw_format("%u %s", label->kind, label->name),
                             arrlen(model->series));
    if (index == arrlen(model->series))
        arrput(model->series, ((struct tw_series){.name = tw_format("%s", label->name),
                                                  .is_counter = label->kind == TW_LABEL_COUNTER,
                                                  .min = row->min,
                                                  .max = row->max}));
    return index;
}

static void add_value(struct tw_loader *loader, const struct tw_value_row *row)
{
    int index = tw_loaded_value(loader, row);
    if (index == TW_NONE)
        return;
    struct tw_series *series = &loader->model->series[index];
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

void tw_load_values(struct tw_loader *loader, const struct tw_thread_load *load)
{
    TW_EACH (row, load->stored->values)
        add_value(loader, row);
}
