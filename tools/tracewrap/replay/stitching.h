/* Joins the chains of one slice to those of the slice before.
 *
 * A slice knows nothing of the work before its first cut. Where it needs a chain from there, it
 * begins one with a label: the thread and the time. The slice before, which did replay that work,
 * exports the chains that it still holds at its end under the same labels. */
#ifndef TW_REPLAY_STITCHING_H
#define TW_REPLAY_STITCHING_H

#include "replay/causes.h"

/* It has no padding, since it is hashed. */
struct tw_chain_label {
    int thread;
    enum {
        TW_AT_MOMENT, /* one that others may wait for, or where its last sealed work ends */
        TW_AT_CUT,
        TW_AT_END, /* of the slice's last thread to end */
    } kind;
    double at_s;
};

/* All are arrays, and hold their chains. */
struct tw_slice_chains {
    struct tw_chain_label *imports; /* a chain's origin is one more than its place here */
    struct tw_labelled_chain {
        struct tw_chain_label key;
        struct tw_segment *value;
    } * exports;
    struct tw_deferred_wait {
        struct tw_wait_interval wait;
        struct tw_segment *late, *waiter; /* of different origins */
    } * waits;
};

/* An array of bytes, for the caller to free. */
char *tw_pack_slice_chains(struct tw_chains *chains, const struct tw_causes *causes,
                           const struct tw_slice_chains *slice);

/* The slices so far. All zeros to begin with, but for `causes`. */
struct tw_stitched {
    struct tw_causes *causes;
    struct tw_chains chains;
    struct tw_labelled_chain *exports; /* a hash map: the latest slice's, and some before */
    struct tw_labelled_chain last;     /* the run's last thread so far */
    bool has_last;
};

/* Adds the next slice. Returns false if one of its waits needs a chain that was not exported. */
bool tw_stitch(struct tw_stitched *stitched, const char *packed);

/* Sets the array to the last thread's work. Returns false if that needs such a chain. */
bool tw_stitched_critical_path(const struct tw_stitched *stitched, struct tw_share **critical);

void tw_stitched_free(struct tw_stitched *stitched);

#endif
