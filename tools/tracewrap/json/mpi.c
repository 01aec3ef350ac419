#include "json/mpi.h"

#include "json/parts.h"

static json_t *with_bytes(json_t *object, struct tw_bytes_moved moved)
{
    return tw_json_with(object, json_pack("{s:o, s:o}", "bytes_sent", tw_json_count(moved.sent),
                                          "bytes_received", tw_json_count(moved.received)));
}

json_t *tw_json_with_call_bytes(json_t *object, const struct tw_model *model, int function)
{
    return with_bytes(object, tw_bytes_of(model->traffic.by_function, function));
}

json_t *tw_json_with_path_bytes(json_t *object, const struct tw_model *model, int node)
{
    if (tw_node_function(model, node)->kind != TW_KIND_MPI)
        return object;
    return with_bytes(object, tw_bytes_of(model->traffic.by_node, node));
}

static json_t *spread_json(const struct tw_spread *spread, double least_s, int ranks)
{
    return json_pack("{s:o?, s:o?, s:o?, s:i}", "min_s", json_real(least_s), "mean_s",
                     json_real(spread->sum_s / ranks), "max_s", json_real(spread->most_s),
                     "max_rank", spread->most_rank);
}

json_t *tw_json_with_spread(json_t *object, const struct tw_model *model, int function)
{
    const struct tw_traffic *traffic = &model->traffic;
    struct tw_spread spread = tw_spread_of(traffic, function);
    if (spread.ranks)
        json_object_set_new(
            object, "over_ranks",
            spread_json(&spread, tw_least_of_all(traffic, &spread), traffic->ranks));
    return object;
}

json_t *tw_json_sizes(const struct tw_model *model)
{
    json_t *list = json_array();
    for (int i = 0; i < TW_SIZE_CLASSES; i++) {
        const struct tw_message_sizes *sizes = &model->traffic.sizes[i];
        if (sizes->count)
            json_array_append_new(list, json_pack("{s:o, s:o, s:o, s:o}", "min_bytes",
                                                  tw_json_count(tw_size_class_least(i)),
                                                  "max_bytes", tw_json_count(tw_size_class_most(i)),
                                                  "count", tw_json_count(sizes->count), "bytes",
                                                  tw_json_count(sizes->bytes)));
    }
    return list;
}

json_t *tw_json_collectives(const struct tw_model *model)
{
    json_t *list = json_array();
    struct tw_collective *sorted = tw_sorted_collectives(&model->traffic);
    TW_EACH (collective, sorted) {
        const struct tw_spread *time = &collective->time;
        int last = tw_last_to_arrive(collective);
        json_array_append_new(
            list, json_pack("{s:s, s:o, s:o, s:o?, s:o?, s:o?, s:o}", "name",
                            model->functions[collective->key.function].name, "members",
                            tw_json_count(collective->key.members), "calls",
                            tw_json_count(collective->calls), "time_s", json_real(time->sum_s),
                            "last_rank", tw_json_rank(last), "wait_s",
                            last < 0 ? NULL : json_real(tw_time_behind_last(collective)),
                            "over_ranks", spread_json(time, time->least_s, time->ranks)));
    }
    arrfree(sorted);
    return list;
}
