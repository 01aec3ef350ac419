#include "analysis/estimates/series_times.h"

#include "profile/shards.h"

static void answer_times(const struct tw_asked *asked, struct tw_packer *packer)
{
    const struct tw_tick_span *spans =
        (const struct tw_tick_span *)asked->details + asked->first_thread;
    int count = (int)arrlen(asked->model->threads);
    TW_PACK_VALUE(packer, count);
    for (int thread = 0; thread < count; thread++) {
        struct tw_seconds_by_index *times =
            tw_series_times(asked->model, thread, spans[thread].begin, spans[thread].end);
        tw_pack_elements(packer, times, hmlenu(times), sizeof *times);
        hmfree(times);
    }
}

static void take_times(void *context, const struct tw_shard *shard, struct tw_packer *packer)
{
    struct tw_seconds_by_index **times =
        (struct tw_seconds_by_index **)context + shard->first_thread;
    int count = 0;
    TW_PACK_VALUE(packer, count);
    for (int thread = 0; thread < count; thread++) {
        struct tw_seconds_by_index *own = tw_unpack_elements(packer, sizeof *own);
        TW_EACH (time, own)
            tw_add_seconds(&times[thread], tw_in_whole(shard->nodes, time->key), time->value);
        arrfree(own);
    }
}

void tw_gather_series_times(const struct tw_model *model, const struct tw_tick_span *spans,
                            struct tw_seconds_by_index **times)
{
    tw_ask_shards(model,
                  (struct tw_question){answer_times, take_times, TW_NONE, .details = spans,
                                       .size = arrlenu(spans) * sizeof *spans},
                  (void *)times);
}
