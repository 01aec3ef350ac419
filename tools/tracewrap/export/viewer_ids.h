/* What viewers call each process and thread. Hosts repeat each other's ids, and a long run its own,
 * so an id that has been taken is replaced by one that no kernel gives out. */
#ifndef TW_EXPORT_VIEWER_IDS_H
#define TW_EXPORT_VIEWER_IDS_H

#include "profile/model.h"

struct tw_viewer_ids {
    struct tw_viewer_id {
        int id;
        char *name;
    } * processes, *threads; /* arrays, by the model's indices */
};

struct tw_viewer_ids tw_viewer_ids_of(const struct tw_model *model);
void tw_viewer_ids_free(struct tw_viewer_ids *ids);

#endif
