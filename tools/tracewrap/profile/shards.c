#include "profile/shards.h"

#include "parallel/transport.h"
#include "parallel/workers.h"
#include "profile/series.h"

/* This process's: a hash map. */
static struct kept_shard {
    struct shard_key {
        int number, index;
    } key;
    struct tw_model value;
} * kept_shards;

/* ---- Keeping ---- */

#define MOVE(to, from) ((to) = (from), (from) = NULL)

void tw_keep_shard(int number, int index, struct tw_model *model)
{
    struct tw_model kept = {0};
    MOVE(kept.functions, model->functions);
    MOVE(kept.nodes, model->nodes);
    MOVE(kept.series, model->series);
    MOVE(kept.processes, model->processes);
    MOVE(kept.threads, model->threads);
    MOVE(kept.spent, model->spent);
    MOVE(kept.time_series, model->time_series);
    MOVE(kept.repetition, model->repetition);
    kept.tracks = tw_zeroed(1, sizeof *kept.tracks);
    TW_EACH (track, model->tracks ? model->tracks->tracks : NULL)
        arrput(kept.tracks->tracks, (struct tw_track){.starting_s = track->starting_s});
    tw_model_free_tables(model);
    hmput(kept_shards, ((struct shard_key){number, index}), kept);
}

static char **free_kept(void *context, const char *job, const int *items)
{
    int number;
    char **results = NULL;
    (void)context;
    (void)items;
    TW_PACK_VALUE(&(struct tw_packer){.in = job}, number);
    for (ptrdiff_t i = hmlen(kept_shards) - 1; i >= 0; i--) {
        struct shard_key key = kept_shards[i].key;
        if (key.number == number) {
            tw_model_free_tables(&kept_shards[i].value);
            (void)hmdel(kept_shards, key);
        }
    }
    arrput(results, NULL);
    return results;
}

/* Also has their keepers free them. */
static void free_shards(struct tw_shards *shards)
{
    if (!shards)
        return;
    struct tw_packer job = {0};
    int *everyone = NULL;
    for (int rank = 0; rank < tw_transport_size(); rank++)
        arrput(everyone, rank);
    TW_PACK_VALUE(&job, shards->number);
    tw_share_task(free_kept, job.out, everyone, NULL, NULL);
    arrfree(job.out);
    arrfree(everyone);
    TW_EACH (shard, shards->list) {
        arrfree(shard->nodes);
        arrfree(shard->functions);
        arrfree(shard->values);
    }
    arrfree(shards->list);
    arrfree(shards->keepers);
    free(shards);
}

void tw_model_free(struct tw_model *model)
{
    free_shards(model->shards);
    tw_model_free_tables(model);
}

/* ---- Asking ---- */

struct sent_question {
    void (*answer)(const struct tw_asked *asked, struct tw_packer *packer);
    int number;
    double start_s, wall_s; /* of the whole run */
    struct tw_asked *asked; /* an array by shard */
    char *details;          /* an array */
};

static void pack_question(struct tw_packer *packer, struct sent_question *sent)
{
    TW_PACK_VALUE(packer, *sent);
    TW_PACK_FUNCTION(packer, sent->answer);
    TW_PACK_ARRAY(packer, sent->asked);
    TW_PACK_ARRAY(packer, sent->details);
}

static char **answer_for_kept(void *context, const char *job, const int *items)
{
    struct sent_question sent = {0};
    char **answers = NULL;
    (void)context;
    pack_question(&(struct tw_packer){.in = job}, &sent);
    TW_EACH (item, items) {
        struct tw_model *model =
            &hmgetp(kept_shards, ((struct shard_key){sent.number, *item}))->value;
        struct tw_asked asked = sent.asked[*item];
        struct tw_packer packer = {0};
        model->time_series->start_s = sent.start_s;
        model->run.wall_s = sent.wall_s;
        asked.model = model;
        asked.details = sent.details;
        asked.size = arrlenu(sent.details);
        sent.answer(&asked, &packer);
        arrput(answers, packer.out);
    }
    arrfree(sent.asked);
    arrfree(sent.details);
    return answers;
}

struct asking {
    const struct tw_shards *shards;
    const struct tw_question *question;
    void *context;
};

static void take_answer(void *context, int item, const char *answer)
{
    const struct asking *asking = context;
    if (!answer)
        tw_die("a process that held part of the run has ended, perhaps for want of memory; share "
               "the report among more nodes with mpirun, or try --jobs 1");
    asking->question->take(asking->context, &asking->shards->list[item],
                           &(struct tw_packer){.in = answer});
}

static int own_node(const struct tw_shard *shard, int node)
{
    TW_EACH (each, shard->nodes)
        if (*each == node)
            return (int)(each - shard->nodes);
    return TW_NONE;
}

static void ask_keepers(const struct tw_model *model, const struct tw_question *question,
                        void *context)
{
    const struct tw_shards *shards = model->shards;
    struct sent_question sent = {
        question->answer, shards->number, model->time_series->start_s, model->run.wall_s,
        .details = TW_COPY((const char *)question->details, question->size)};
    int *owners = NULL, thread = question->thread;
    TW_EACH (shard, shards->list) {
        int first = shard->first_thread;
        int end =
            shard < &arrlast(shards->list) ? shard[1].first_thread : (int)arrlen(model->threads);
        bool is_asked = thread == TW_NONE ? first < end : first <= thread && thread < end;
        arrput(owners, is_asked ? shards->keepers[shard - shards->list] : TW_NONE);
        arrput(sent.asked,
               ((struct tw_asked){.first_process = shard->first_process,
                                  .first_thread = first,
                                  .thread = thread == TW_NONE ? TW_NONE : thread - first,
                                  .node = own_node(shard, question->node)}));
    }
    struct tw_packer job = {0};
    pack_question(&job, &sent);
    tw_share_task(answer_for_kept, job.out, owners, take_answer,
                  &(struct asking){shards, question, context});
    arrfree(job.out);
    arrfree(owners);
    arrfree(sent.asked);
    arrfree(sent.details);
}

void tw_ask_shards(const struct tw_model *model, struct tw_question question, void *context)
{
    if (!model->threads)
        return;
    if (model->shards) {
        ask_keepers(model, &question, context);
        return;
    }
    struct tw_packer packer = {0};
    question.answer(&(struct tw_asked){model, .thread = question.thread, .node = question.node,
                                       .details = question.details, .size = question.size},
                    &packer);
    question.take(context, &(struct tw_shard){0}, &(struct tw_packer){.in = packer.out});
    arrfree(packer.out);
}
