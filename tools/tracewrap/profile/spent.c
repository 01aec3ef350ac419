#include "profile/spent.h"

#include "profile/shards.h"

static void pack_thread(struct tw_packer *packer, const struct tw_model *model, int thread)
{
    if (thread < 0 || thread >= arrlen(model->threads) || !model->spent[thread])
        return;
    TW_PACK_VALUE(packer, thread);
    TW_PACK_ARRAY(packer, model->spent[thread]);
}

static void answer_spent(const struct tw_asked *asked, struct tw_packer *packer)
{
    const int *threads = asked->details;
    int end = TW_NONE;
    for (size_t i = 0; i < asked->size / sizeof *threads; i++)
        pack_thread(packer, asked->model, threads[i] - asked->first_thread);
    for (int thread = 0; !asked->size && thread < arrlen(asked->model->threads); thread++)
        pack_thread(packer, asked->model, thread);
    TW_PACK_VALUE(packer, end);
}

struct spent_visit {
    tw_spent_visitor *visit;
    void *context;
};

static void take_spent(void *context, const struct tw_shard *shard, struct tw_packer *packer)
{
    const struct spent_visit *visit = context;
    for (int thread = TW_NONE; TW_PACK_VALUE(packer, thread), thread != TW_NONE;) {
        struct tw_spent *spent = tw_unpack_elements(packer, sizeof *spent);
        TW_EACH (each, spent)
            each->key = tw_in_whole(shard->nodes, each->key);
        visit->visit(visit->context, shard->first_thread + thread, spent);
        arrfree(spent);
    }
}

void tw_visit_spent(const struct tw_model *model, const int *threads, tw_spent_visitor *visit,
                    void *context)
{
    tw_ask_shards(model,
                  (struct tw_question){answer_spent, take_spent, TW_NONE, .details = threads,
                                       .size = arrlenu(threads) * sizeof *threads},
                  &(struct spent_visit){visit, context});
}
