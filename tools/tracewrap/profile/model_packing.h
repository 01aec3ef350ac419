/* A model as bytes, for another process. It is unpacked into one that is all zeros. */
#ifndef TW_PROFILE_MODEL_PACKING_H
#define TW_PROFILE_MODEL_PACKING_H

#include "base/packing.h"
#include "profile/model.h"

/* What a replay needs: the call tree, the threads, and where their events are. */
void tw_pack_outline(struct tw_packer *packer, struct tw_model *model);

/* That, and all else that loading has added so far, but for what a shard keeps (shards.h). */
void tw_pack_totals(struct tw_packer *packer, struct tw_model *model);

#endif
