/* Learns what a process sampled and counted, and adds its threads' counts to the model. */
#include "profile/metrics.h"
#include "profile/load/samples.h"

static const char *value_of(const char *property, const char *key)
{
    return strncmp(property, key, strlen(key)) == 0 ? property + strlen(key) : NULL;
}

/* An event's property is its name and its period, which is 0 if it did not work. */
static int metric_of_event(struct tw_model *model, const char *text)
{
    const char *period = strrchr(text, ' ');
    if (!period || strcmp(period, " 0") == 0 || strcmp(period, " f0") == 0 ||
        value_of(text, "process "))
        return TW_NONE;
    if (value_of(text, "cputime "))
        return TW_CPU_TIME;
    char *name = tw_format("%.*s", (int)(period - text), text);
    int metric = tw_metric_for(model, name, false);
    free(name);
    return metric;
}

void tw_load_sources(struct tw_loader *loader, const struct tw_event_requests *asked)
{
    struct tw_model *model = loader->model;
    size_t events = 0, counters = 0;
    loader->has_samples = false;
    for (size_t i = 0; i < TW_MAX_EVENTS; i++) {
        bool is_cpu_time = i < asked->count && asked->each[i].type->source == TW_SOURCE_cputime;
        loader->event_metrics[i] = is_cpu_time ? TW_CPU_TIME : TW_NONE;
        loader->has_samples |= is_cpu_time;
        if (is_cpu_time)
            model->run.requested_hz = 1e9 / (double)asked->each[i].period;
    }
    for (size_t i = 0; i < TW_MAX_COUNTERS; i++)
        loader->counter_metrics[i] = TW_NONE;
    TW_EACH (property, loader->stored->properties) {
        const char *event = value_of(*property, "event="),
                   *counter = value_of(*property, "counter=");
        if (event && events < TW_MAX_EVENTS)
            loader->event_metrics[events++] = metric_of_event(model, event);
        if (counter && counters < TW_MAX_COUNTERS)
            loader->counter_metrics[counters++] = tw_metric_for(model, counter, true);
    }
    if (!model->run.rate_limit && *tw_property(loader->stored, "rate_limit"))
        model->run.rate_limit = tw_format("%s", tw_property(loader->stored, "rate_limit"));
}

void tw_load_counts(struct tw_loader *loader, const struct tw_thread_load *load)
{
    TW_EACH (row, load->stored->counts) {
        const struct tw_path_load *path = tw_loaded_path(load, row->path);
        for (size_t i = 0; path && i < TW_MAX_COUNTERS; i++)
            if (loader->counter_metrics[i] != TW_NONE)
                tw_metric_add(&loader->model->metrics[loader->counter_metrics[i]], path->node,
                              load->index, (double)row->counts[i]);
    }
}
