#include "replay/stitching.h"

#include "base/packing.h"

enum {
    NOT_EXPORTED = 1,          /* the only origin among stitched chains */
    MOST_OLD_EXPORTS = 1 << 16 /* kept for calls and loops of polls that outlast a slice */
};

/* Chains are known by their place among the packed segments, from 1. The empty one is 0. */
struct packed_segment {
    uint64_t before, shares;
    struct tw_chain_label import; /* its thread is TW_NONE if there is none */
};

struct packed_export {
    struct tw_chain_label label;
    uint64_t chain;
};

struct packed_wait {
    struct tw_wait_interval wait;
    uint64_t late, waiter;
};

/* ---- One slice ---- */

static uint64_t place_of(const struct tw_segment *chain)
{
    return chain ? chain->serial : 0;
}

static void pack_segments(struct tw_chains *chains, const struct tw_chain_label *imports,
                          struct tw_packer *out)
{
    struct tw_segment **list = tw_chains_list(chains);
    struct packed_segment *segments = NULL;
    struct tw_share *all = NULL;
    TW_EACH (each, list) {
        const struct tw_segment *segment = *each;
        size_t count;
        const struct tw_share *shares = tw_segment_shares(segment, &count);
        struct packed_segment packed = {place_of(segment->before), count, {.thread = TW_NONE}};
        if (!segment->before && segment->origin)
            packed.import = imports[segment->origin - 1];
        arrput(segments, packed);
        for (size_t i = 0; i < count; i++)
            arrput(all, shares[i]);
    }
    TW_PACK_ARRAY(out, segments);
    TW_PACK_ARRAY(out, all);
    arrfree(all);
    arrfree(segments);
    arrfree(list);
}

char *tw_pack_slice_chains(struct tw_chains *chains, const struct tw_causes *causes,
                           const struct tw_slice_chains *slice)
{
    struct packed_export *exports = NULL;
    struct packed_wait *waits = NULL;
    struct tw_packer out = {0};
    tw_causes_pack(causes, &out);
    pack_segments(chains, slice->imports, &out);
    TW_EACH (each, slice->waits)
        arrput(waits,
               ((struct packed_wait){each->wait, place_of(each->late), place_of(each->waiter)}));
    TW_EACH (each, slice->exports)
        arrput(exports, ((struct packed_export){each->key, place_of(each->value)}));
    TW_PACK_ARRAY(&out, waits);
    TW_PACK_ARRAY(&out, exports);
    arrfree(waits);
    arrfree(exports);
    return out.out;
}

/* ---- All of them ---- */

static struct tw_segment *hold_import(struct tw_stitched *stitched, struct tw_chain_label label)
{
    const struct tw_labelled_chain *found = hmgetp_null(stitched->exports, label);
    return found ? tw_chain_hold(found->value) : tw_chain_begin(&stitched->chains, NOT_EXPORTED);
}

/* An array of held chains, by place. */
static struct tw_segment **unpack_segments(struct tw_stitched *stitched, struct tw_packer *in)
{
    struct tw_segment **chains = NULL;
    struct packed_segment *segments;
    struct tw_share *shares;
    size_t used = 0;
    segments = tw_unpack_elements(in, sizeof *segments);
    shares = tw_unpack_elements(in, sizeof *shares);
    arrput(chains, NULL);
    TW_EACH (segment, segments) {
        struct tw_segment *chain = segment->import.thread == TW_NONE
                                       ? tw_chain_hold(chains[segment->before])
                                       : hold_import(stitched, segment->import);
        if (segment->shares)
            chain = tw_chain_extend(&stitched->chains, chain, shares + used, segment->shares, NULL);
        used += segment->shares;
        arrput(chains, chain);
    }
    arrfree(shares);
    arrfree(segments);
    return chains;
}

static bool add_deferred_waits(struct tw_stitched *stitched, struct tw_segment *const *chains,
                               struct tw_packer *in)
{
    struct packed_wait *waits = tw_unpack_elements(in, sizeof *waits);
    bool is_whole = true;
    TW_EACH (each, waits) {
        is_whole &= !tw_chain_origin(chains[each->late]) && !tw_chain_origin(chains[each->waiter]);
        tw_causes_add(stitched->causes, &each->wait, chains[each->late], chains[each->waiter]);
    }
    arrfree(waits);
    return is_whole;
}

static void offer_as_last(struct tw_stitched *stitched, struct tw_chain_label label,
                          struct tw_segment *chain)
{
    struct tw_chain_label last = stitched->last.key;
    if (stitched->has_last &&
        (label.at_s < last.at_s || (label.at_s == last.at_s && label.thread > last.thread)))
        return;
    tw_chain_drop(&stitched->chains, stitched->last.value);
    stitched->last = (struct tw_labelled_chain){label, tw_chain_hold(chain)};
    stitched->has_last = true;
}

static void drop_exports(struct tw_stitched *stitched)
{
    for (ptrdiff_t i = 0; i < hmlen(stitched->exports); i++)
        tw_chain_drop(&stitched->chains, stitched->exports[i].value);
    hmfree(stitched->exports);
}

static void add_exports(struct tw_stitched *stitched, struct tw_segment *const *chains,
                        struct tw_packer *in)
{
    struct packed_export *exports;
    if (hmlen(stitched->exports) > MOST_OLD_EXPORTS)
        drop_exports(stitched);
    exports = tw_unpack_elements(in, sizeof *exports);
    TW_EACH (each, exports)
        if (each->label.kind == TW_AT_END)
            offer_as_last(stitched, each->label, chains[each->chain]);
        else if (!tw_chain_origin(chains[each->chain]) &&
                 hmgeti(stitched->exports, each->label) < 0)
            hmput(stitched->exports, each->label, tw_chain_hold(chains[each->chain]));
    arrfree(exports);
}

bool tw_stitch(struct tw_stitched *stitched, const char *packed)
{
    struct tw_packer in = {.in = packed};
    tw_causes_add_packed(stitched->causes, &in);
    struct tw_segment **chains = unpack_segments(stitched, &in);
    bool is_whole = add_deferred_waits(stitched, chains, &in);
    add_exports(stitched, chains, &in);
    TW_EACH (chain, chains)
        tw_chain_drop(&stitched->chains, *chain);
    arrfree(chains);
    return is_whole;
}

bool tw_stitched_critical_path(const struct tw_stitched *stitched, struct tw_share **critical)
{
    if (!stitched->has_last || tw_chain_origin(stitched->last.value))
        return false;
    tw_chain_difference(stitched->last.value, NULL, critical);
    return true;
}

void tw_stitched_free(struct tw_stitched *stitched)
{
    tw_causes_free(stitched->causes);
    tw_chains_free(&stitched->chains);
    hmfree(stitched->exports);
}
