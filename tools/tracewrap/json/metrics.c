#include "json/metrics.h"

#include <math.h>

#include "json/parts.h"

static json_t *amount_json(const struct tw_metric *metric, double amount)
{
    return metric->is_time || fabs(amount) >= 0x1p63 ? json_real(amount)
                                                     : json_integer((json_int_t)amount);
}

/* Takes over the value, which may be NULL. */
static void set_in(json_t *object, const char *group, const char *key, json_t *value)
{
    if (!json_object_get(object, group))
        json_object_set_new(object, group, json_object());
    json_object_set_new(json_object_get(object, group), key, value ? value : json_null());
}

json_t *tw_with_metrics(json_t *object, const struct tw_model *model, enum tw_measured what,
                        int index)
{
    bool timed = what == TW_PER_THREAD ||
                 (what == TW_PER_NODE ? model->nodes[index].timed : model->functions[index].timed);
    TW_EACH (metric, model->metrics) {
        struct tw_amount amount = tw_amount_of(metric, what, index);
        if (metric->counted && !timed)
            continue;
        set_in(object, metric->counted ? "counters" : "events", metric->name,
               amount_json(metric, amount.total));
        if (what != TW_PER_THREAD)
            set_in(object, metric->counted ? "self_counters" : "self_events", metric->name,
                   amount_json(metric, amount.self));
    }
    struct tw_ratio *ratios = timed && model->metrics ? tw_ratios(model) : NULL;
    TW_EACH (ratio, ratios)
        set_in(object, "derived", ratio->name, json_real(tw_ratio_of(ratio, what, index)));
    arrfree(ratios);
    return object;
}

json_t *tw_metric_json(const struct tw_model *model, int index)
{
    const struct tw_metric *metric = &model->metrics[index];
    return json_pack("{s:s, s:s, s:s, s:o?, s:o}", "name", metric->name, "kind",
                     metric->counted ? "counted" : "sampled", "unit",
                     metric->is_time ? "seconds" : "events", "samples",
                     metric->counted ? NULL : tw_json_count(metric->samples), "total",
                     amount_json(metric, metric->total));
}
