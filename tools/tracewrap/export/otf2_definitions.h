/* The definitions of an OTF2 archive, and what they need to know of its events. A location is
 * one of the model's threads, a location group a process or a device, and a region a function. */
#ifndef TW_EXPORT_OTF2_DEFINITIONS_H
#define TW_EXPORT_OTF2_DEFINITIONS_H

#include <otf2/otf2.h>

#include "export/export.h"

enum {
    TW_OTF2_MARK_PARAMETER,
    TW_OTF2_LAUNCH_PARAMETER,
    TW_OTF2_BYTES_PARAMETER,
};

/* In each hash map, the place of an entry is its reference. */
struct tw_otf2 {
    const struct tw_export *export;
    OTF2_Archive *archive;
    uint64_t *event_counts; /* by thread */
    int64_t first_ns, last_ns;
    struct tw_otf2_name {
        char *key;
    } * strings, *metrics;
    struct tw_otf2_rank {
        int key;
        int thread; /* its first */
    } * ranks;
    struct tw_otf2_communicator {
        uint32_t key;
        struct tw_otf2_member {
            uint64_t key; /* a place in `ranks` */
        } * members;
    } * communicators;
};

/* Exits unless all is well. */
void tw_otf2_check(const struct tw_otf2 *otf2, OTF2_ErrorCode result);

/* The name's place in a map of them, to which it is added if it is new. */
uint32_t tw_otf2_place(struct tw_otf2_name **names, const char *name);

struct tw_otf2_call {
    OTF2_RegionRole role;
    bool is_collective; /* of a kind that OTF2 has a name for, */
    OTF2_CollectiveOp operation;
    bool blocks;
};

struct tw_otf2_call tw_otf2_call_of(const struct tw_function *function);

void tw_otf2_define(struct tw_otf2 *otf2);

#endif
