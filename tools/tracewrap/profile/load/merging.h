/* Adds a shard's totals (profile/shards.h) to the whole model, as if its files were loaded there.
 * Whatever loading adds to the model or the loader is packed and merged here too. */
#ifndef TW_PROFILE_LOAD_MERGING_H
#define TW_PROFILE_LOAD_MERGING_H

#include "profile/load/loader.h"
#include "profile/shards.h"

/* merging.c: all that a loader has found, as an array of bytes for the caller to free. */
char *tw_pack_shard(struct tw_loader *loader);

/* Returns false, and changes nothing, if the process that packed it found other binaries or debug
 * information than this one does, and so has other names. Else sets *shard. */
bool tw_merge_shard(struct tw_loader *loader, const char *bytes, struct tw_shard *shard);

struct tw_merge {
    struct tw_loader *loader;
    struct tw_model *whole, *more; /* what is of use in the second is moved out of it */
    struct tw_shard shard;
    int *locks, *metrics; /* as shard.nodes */
    int first_device;
};

/* Moves an array's elements, with what they point to, to the end of another. */
#define TW_MOVE_ALL(to, from)                                                                      \
    do {                                                                                           \
        TW_EACH (moved_, from)                                                                     \
            arrput(to, *moved_);                                                                   \
        arrfree(from);                                                                             \
    } while (0)

/* merge_tables.c: what is summed over processes, once functions and nodes are in. `lock_keys` are
 * those of the shard's loader. */
void tw_merge_tables(struct tw_merge *merge, char **lock_keys);

/* merge_threads.c: what is listed process by process, after that. */
void tw_merge_threads(struct tw_merge *merge);

#endif
