#include "replay/chain.h"

#include "replay/aligned_arrays.h"

enum {
    FEWEST_TO_TIDY = 4096,
    BLOCK_SEGMENTS = 1024,
    SHORT_LIST = 32
};

static int by_node_and_thread(const void *a, const void *b)
{
    const struct tw_share *left = a, *right = b;
    return left->node != right->node ? TW_ORDER(left->node, right->node)
                                     : TW_ORDER(left->thread, right->thread);
}

/* Most lists are a handful long, where qsort() costs more than all the rest of a wait. */
static void sort_shares(struct tw_share *shares, size_t count)
{
    if (count > SHORT_LIST) {
        qsort(shares, count, sizeof *shares, by_node_and_thread);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        struct tw_share share = shares[i];
        size_t at = i;
        for (; at > 0 && by_node_and_thread(&shares[at - 1], &share) > 0; at--)
            shares[at] = shares[at - 1];
        shares[at] = share;
    }
}

static void combine(struct tw_share *shares)
{
    size_t kept = 0;
    sort_shares(shares, arrlenu(shares));
    TW_EACH (share, shares)
        if (kept && by_node_and_thread(&shares[kept - 1], share) == 0)
            shares[kept - 1].seconds += share->seconds;
        else
            shares[kept++] = *share;
    TW_SHORTEN(shares, kept);
}

static void append(struct tw_share **to, const struct tw_segment *segment, double sign)
{
    size_t count;
    const struct tw_share *shares = tw_segment_shares(segment, &count);
    for (const struct tw_share *share = shares; share < shares + count; share++)
        arrput(*to, ((struct tw_share){share->node, share->thread, sign * share->seconds}));
}

static void retire(struct tw_chains *chains, struct tw_segment *segment)
{
    arrfree(segment->many);
    arrfree(segment->stretches);
    segment->followers = 0;
    segment->before = chains->spare;
    chains->spare = segment;
    chains->count--;
}

static void add_block(struct tw_chains *chains)
{
    struct tw_segment *block = tw_aligned_zeroed(BLOCK_SEGMENTS, sizeof *block);
    arrput(chains->blocks, block);
    for (size_t i = 0; i + 1 < BLOCK_SEGMENTS; i++)
        block[i].before = &block[i + 1];
    chains->spare = block;
}

void tw_chain_drop(struct tw_chains *chains, struct tw_segment *chain)
{
    if (chain)
        chain->holders--;
    while (chain && !chain->holders && !chain->followers) {
        struct tw_segment *before = chain->before;
        retire(chains, chain);
        if (before)
            before->followers--;
        chain = before;
    }
}

/* Of the segments from `last` back to `stop`, which is left out. */
static struct tw_interval *join_stretches(const struct tw_segment *last,
                                          const struct tw_segment *stop)
{
    struct tw_interval *joined = NULL;
    for (; last != stop; last = last->before)
        for (ptrdiff_t i = arrlen(last->stretches) - 1; i >= 0; i--)
            if (joined && arrlast(joined).thread == last->stretches[i].thread)
                arrlast(joined).begin_s = last->stretches[i].begin_s;
            else
                arrput(joined, last->stretches[i]);
    for (ptrdiff_t low = 0, high = arrlen(joined) - 1; low < high; low++, high--) {
        struct tw_interval swapped = joined[low];
        joined[low] = joined[high];
        joined[high] = swapped;
    }
    return joined;
}

struct tw_interval *tw_chain_stretches(const struct tw_segment *chain)
{
    return join_stretches(chain, NULL);
}

static bool is_mere_link(const struct tw_segment *segment)
{
    return segment && !segment->holders && segment->followers == 1;
}

static void absorb_links(struct tw_chains *chains, struct tw_segment *segment)
{
    struct tw_segment *fork = segment->before;
    while (is_mere_link(fork))
        fork = fork->before;
    struct tw_interval *stretches = join_stretches(segment, fork);
    arrfree(segment->stretches);
    segment->stretches = stretches;
    struct tw_share *shares = NULL;
    append(&shares, segment, 1);
    while (segment->before != fork) {
        struct tw_segment *link = segment->before;
        append(&shares, link, 1);
        segment->before = link->before;
        retire(chains, link);
    }
    combine(shares);
    arrfree(segment->many);
    segment->many = shares;
}

/* The next time comes when as much has been added as this had to look at. */
static void tidy(struct tw_chains *chains)
{
    size_t size = arrlenu(chains->blocks) * BLOCK_SEGMENTS / 8;
    TW_EACH (block, chains->blocks)
        for (struct tw_segment *segment = *block; segment < *block + BLOCK_SEGMENTS; segment++) {
            if (!segment->holders && segment->followers <= 1)
                continue;
            if (is_mere_link(segment->before))
                absorb_links(chains, segment);
            size += 1 + (arrlenu(segment->many) + arrlenu(segment->stretches)) / 8;
        }
    chains->tidy_at = chains->count + size + FEWEST_TO_TIDY;
}

struct tw_segment *tw_chain_extend(struct tw_chains *chains, struct tw_segment *chain,
                                   const struct tw_share *shares, size_t count,
                                   const struct tw_interval *stretch)
{
    if (chains->count >= chains->tidy_at)
        tidy(chains);
    if (!chains->spare)
        add_block(chains);
    struct tw_segment *segment = chains->spare;
    chains->spare = segment->before;
    __builtin_prefetch(chains->spare);
    chains->count++;
    segment->before = chain;
    segment->serial = ++chains->serial;
    segment->holders = 1;
    segment->origin = tw_chain_origin(chain);
    segment->count = count <= TW_FEW_SHARES ? (uint32_t)count : 0;
    for (size_t i = 0; i < segment->count; i++)
        segment->few[i] = shares[i];
    for (size_t i = segment->count; i < count; i++)
        arrput(segment->many, shares[i]);
    if (stretch)
        arrput(segment->stretches, *stretch);
    if (chain) {
        chain->holders--;
        chain->followers++;
    }
    return segment;
}

struct tw_segment *tw_chain_begin(struct tw_chains *chains, uint32_t origin)
{
    struct tw_segment *segment = tw_chain_extend(chains, NULL, NULL, 0, NULL);
    segment->origin = origin;
    return segment;
}

size_t tw_chain_difference(const struct tw_segment *late, const struct tw_segment *early,
                           struct tw_share **difference)
{
    TW_SHORTEN(*difference, 0);
    while (late != early) {
        bool is_late = !early || (late && late->serial > early->serial);
        const struct tw_segment **later = is_late ? &late : &early;
        append(difference, *later, is_late ? 1 : -1);
        *later = (*later)->before;
    }
    size_t read = arrlenu(*difference);
    combine(*difference);
    return read;
}

static int by_serial(const void *a, const void *b)
{
    return TW_ORDER((*(struct tw_segment *const *)a)->serial,
                    (*(struct tw_segment *const *)b)->serial);
}

struct tw_segment **tw_chains_list(struct tw_chains *chains)
{
    struct tw_segment **list = NULL;
    tidy(chains);
    TW_EACH (block, chains->blocks)
        for (struct tw_segment *segment = *block; segment < *block + BLOCK_SEGMENTS; segment++)
            if (segment->holders || segment->followers)
                arrput(list, segment);
    TW_SORT(list, by_serial);
    chains->serial = 0;
    TW_EACH (segment, list)
        (*segment)->serial = ++chains->serial;
    return list;
}

void tw_chains_free(struct tw_chains *chains)
{
    TW_EACH (block, chains->blocks) {
        for (struct tw_segment *segment = *block; segment < *block + BLOCK_SEGMENTS; segment++) {
            arrfree(segment->many);
            arrfree(segment->stretches);
        }
        free(*block);
    }
    arrfree(chains->blocks);
}
