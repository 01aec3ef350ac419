/* A wide run is loaded in shards: sets of consecutive files, each of which one process loads into a
 * model of its own. The whole model has their sums, and a summary of each thread. What a thread has
 * for each of its paths stays in its shard, with the process that loaded it:
 * `spent`, `time_series->threads`, and `calls` and `threads` in `repetition`.
 *
 * So an analysis reads those only in its answer to a question, which is put to every shard, and
 * adds up the answers. A narrow run's model is its own only shard. */
#ifndef TW_PROFILE_SHARDS_H
#define TW_PROFILE_SHARDS_H

#include "base/packing.h"
#include "profile/model.h"

/* Where a shard's things are in the whole model. */
struct tw_shard {
    int first_process, first_thread;
    int *nodes, *functions,
        *values; /* arrays, by the shard's own indices; NULL if they are alike */
};

struct tw_shards {
    int number;            /* tells them from those of other models */
    struct tw_shard *list; /* arrays */
    int *keepers;          /* the process that has each */
};

/* One of a shard's indices in the whole, by one of the arrays above. TW_NONE stays as it is. */
static inline int tw_in_whole(const int *indices, int index)
{
    return indices && index != TW_NONE ? indices[index] : index;
}

/* A question, as a shard gets it. */
struct tw_asked {
    /* The shard's. Of `run`, only wall_s is set, and nothing is added up over the call tree. */
    const struct tw_model *model;
    int first_process, first_thread;
    int thread, node; /* by its own indices; the node is TW_NONE if it has no such path */
    const void *details;
    size_t size;
};

struct tw_question {
    /* May run in another process. */
    void (*answer)(const struct tw_asked *asked, struct tw_packer *packer);
    /* Unpacks each shard's answer, in their order. */
    void (*take)(void *context, const struct tw_shard *shard, struct tw_packer *packer);
    int thread;          /* only the shard that has it is asked; or TW_NONE */
    int node;            /* any that it is about */
    const void *details; /* of which no pointer may be followed */
    size_t size;
};

void tw_ask_shards(const struct tw_model *model, struct tw_question question, void *context);

/* In the process that has loaded a shard. Takes over its model, and frees what no answer needs. */
void tw_keep_shard(int number, int index, struct tw_model *model);

#endif
