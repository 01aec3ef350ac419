/* Adds a thread's marks and counters to the model's. */
#include <math.h>

#include "profile/load/loader.h"

static int series_for(struct tw_loader *loader, const struct tw_series *like)
{
    struct tw_model *model = loader->model;
    int index = tw_index_for(&loader->series, tw_format("%d %s", like->is_counter, like->name),
                             arrlen(model->series));
    if (index == arrlen(model->series))
        arrput(model->series, ((struct tw_series){.name = tw_format("%s", like->name),
                                                  .is_counter = like->is_counter,
                                                  .min = like->min,
                                                  .max = like->max}));
    return index;
}

int tw_add_series(struct tw_loader *loader, const struct tw_series *more)
{
    int index = series_for(loader, more);
    struct tw_series *series = &loader->model->series[index];
    series->count += more->count;
    series->sum += more->sum;
    series->min = fmin(series->min, more->min);
    series->max = fmax(series->max, more->max);
    if (more->last_at_s >= series->last_at_s) {
        series->last_at_s = more->last_at_s;
        series->last = more->last;
    }
    return index;
}

/* Returns false if the row has nothing. The name is borrowed. */
static bool read_value(struct tw_loader *loader, const struct tw_value_row *row,
                       struct tw_series *series)
{
    const struct tw_stored_label *label = hmgetp_null(loader->stored->labels, row->label);
    if (!label || !row->count)
        return false;
    double at_s = tw_loading_process(loader)->start_s +
                  (double)tw_ticks_between(loader->stored->header.start.ticks, row->last_ticks) *
                      loader->tick_s;
    *series = (struct tw_series){label->name, label->kind == TW_LABEL_COUNTER,
                                 row->count,  row->sum,
                                 row->min,    row->max,
                                 row->last,   at_s};
    return true;
}

int tw_loaded_value(struct tw_loader *loader, const struct tw_value_row *row)
{
    struct tw_series series;
    return read_value(loader, row, &series) ? series_for(loader, &series) : TW_NONE;
}

void tw_load_values(struct tw_loader *loader, const struct tw_thread_load *load)
{
    struct tw_series series;
    TW_EACH (row, load->stored->values)
        if (read_value(loader, row, &series))
            tw_add_series(loader, &series);
}
