#include "replay/path_log.h"

#include "replay/aligned_arrays.h"
#include "replay/causes.h"

enum {
    BLOCK_BYTES = 64 << 10,
    BYTES_AHEAD = 1024
};

struct log_entry {
    enum {
        DROP,
        EXTEND,         /* `other` into `chain`; shares follow */
        EXTEND_STRETCH, /* a stretch and shares follow */
        WAIT,           /* of `chain` for `other`; the wait follows */
        IMPORT,         /* of `chain`; the label follows */
        EXPORT,         /* likewise */
    } kind;
    uint32_t size; /* with what follows */
    uint32_t chain, other;
};

/* ---- The executor ---- */

struct tw_path_log_executor {
    struct tw_chains chains;
    struct tw_segment **numbered; /* an array; each is held once */
    struct tw_causes *causes;
    struct tw_slice_chains slice;
};

static void free_executor(struct tw_path_log_executor *executor)
{
    tw_chains_free(&executor->chains);
    tw_causes_free(executor->causes);
    arrfree(executor->numbered);
    arrfree(executor->slice.imports);
    arrfree(executor->slice.exports);
    arrfree(executor->slice.waits);
    free(executor);
}

static void give_number(struct tw_path_log_executor *executor, uint32_t number,
                        struct tw_segment *chain)
{
    if (number == arrlenu(executor->numbered))
        arrput(executor->numbered, NULL);
    executor->numbered[number] = chain;
}

static void extend(struct tw_path_log_executor *executor, const struct log_entry *entry)
{
    const struct tw_interval *stretch = entry->kind == EXTEND ? NULL : (const void *)(entry + 1);
    const struct tw_share *shares =
        stretch ? (const void *)(stretch + 1) : (const void *)(entry + 1);
    const struct tw_share *end = (const void *)((const char *)entry + entry->size);
    struct tw_segment *before = executor->numbered[entry->other];
    if (entry->chain != entry->other)
        tw_chain_hold(before);
    give_number(
        executor, entry->chain,
        tw_chain_extend(&executor->chains, before, shares, (size_t)(end - shares), stretch));
}

/* Chains that parted before the slice can be compared only once their earlier parts are there. */
static void add_wait(struct tw_path_log_executor *executor, const struct tw_wait_interval *wait,
                     struct tw_segment *late, struct tw_segment *waiter)
{
    if (tw_chain_origin(late) == tw_chain_origin(waiter))
        tw_causes_add(executor->causes, wait, late, waiter);
    else
        arrput(executor->slice.waits,
               ((struct tw_deferred_wait){*wait, tw_chain_hold(late), tw_chain_hold(waiter)}));
}

static void execute(struct tw_path_log_executor *executor, const struct log_entry *entry)
{
    struct tw_segment **numbered = executor->numbered;
    switch (entry->kind) {
    case DROP:
        tw_chain_drop(&executor->chains, numbered[entry->chain]);
        break;
    case WAIT:
        add_wait(executor, (const void *)(entry + 1), numbered[entry->other],
                 numbered[entry->chain]);
        break;
    case IMPORT:
        arrput(executor->slice.imports, *(const struct tw_chain_label *)(entry + 1));
        give_number(executor, entry->chain,
                    tw_chain_begin(&executor->chains, (uint32_t)arrlen(executor->slice.imports)));
        break;
    case EXPORT:
        arrput(executor->slice.exports,
               ((struct tw_labelled_chain){*(const struct tw_chain_label *)(entry + 1),
                                           tw_chain_hold(numbered[entry->chain])}));
        break;
    default:
        extend(executor, entry);
    }
}

static const struct tw_segment *numbered_yet(const struct tw_path_log_executor *executor,
                                             uint32_t chain)
{
    return chain < arrlenu(executor->numbered) ? executor->numbered[chain] : NULL;
}

/* Fetches what the entry points to. Returns its size. */
static size_t prefetch_entry(const struct tw_path_log_executor *executor,
                             const struct log_entry *entry)
{
    __builtin_prefetch(numbered_yet(executor, entry->kind == EXTEND ? entry->other : entry->chain));
    if (entry->kind == WAIT) {
        __builtin_prefetch(numbered_yet(executor, entry->other));
        tw_causes_prefetch(executor->causes, (const void *)(entry + 1));
    }
    return entry->size;
}

/* And then what that points to. A segment that has been dropped meanwhile can still be read. */
static size_t prefetch_indirect(const struct tw_path_log_executor *executor,
                                const struct log_entry *entry)
{
    if (entry->kind == WAIT)
        tw_causes_prefetch_indirect(executor->causes, (const void *)(entry + 1));
    const struct tw_segment *segment =
        numbered_yet(executor, entry->kind == EXTEND ? entry->other : entry->chain);
    if (segment)
        tw_prefetch(segment->before, sizeof *segment);
    return entry->size;
}

static void execute_block(struct tw_path_log_executor *executor, const char *block, size_t size)
{
    size_t at = 0, near = at, far = at;
    while (at < size) {
        while (far < size && far < at + BYTES_AHEAD)
            far += prefetch_entry(executor, (const void *)(block + far));
        while (near < size && near < at + BYTES_AHEAD / 2)
            near += prefetch_indirect(executor, (const void *)(block + near));
        const struct log_entry *entry = (const void *)(block + at);
        execute(executor, entry);
        at += entry->size;
    }
}

/* ---- The writer ---- */

void tw_path_log_open(struct tw_path_log *log, size_t threads, int parts)
{
    *log = (struct tw_path_log){.executor = tw_zeroed(1, sizeof *log->executor)};
    log->executor->causes = tw_causes_new(threads, parts);
    arrput(log->executor->numbered, NULL);
    arrput(log->holders, 0);
}

static void start_block(struct tw_path_log *log, size_t wanted)
{
    execute_block(log->executor, log->block, log->used);
    log->used = 0;
    log->room = wanted > BLOCK_BYTES ? wanted : BLOCK_BYTES;
    log->block = tw_resize(log->block, log->room);
}

/* Returns room for the `more` bytes that follow. */
static inline void *write_entry(struct tw_path_log *log, struct log_entry entry, size_t more)
{
    entry.size = (uint32_t)(sizeof entry + more);
    if (log->used + entry.size > log->room)
        start_block(log, entry.size);
    struct log_entry *place = (struct log_entry *)(log->block + log->used);
    *place = entry;
    log->used += entry.size;
    return place + 1;
}

void tw_path_log_drop(struct tw_path_log *log, uint32_t chain)
{
    if (!chain || --log->holders[chain])
        return;
    write_entry(log, (struct log_entry){.kind = DROP, .chain = chain}, 0);
    arrput(log->spare, chain);
}

static uint32_t new_chain(struct tw_path_log *log)
{
    if (arrlen(log->spare) > 0)
        return tw_path_log_hold(log, arrpop(log->spare));
    arrput(log->holders, 1);
    return (uint32_t)arrlen(log->holders) - 1;
}

uint32_t tw_path_log_extend(struct tw_path_log *log, uint32_t chain, const struct tw_share *shares,
                            const struct tw_interval *stretch)
{
    uint32_t longer = chain && log->holders[chain] == 1 ? chain : new_chain(log);
    struct log_entry entry = {
        .kind = stretch ? EXTEND_STRETCH : EXTEND, .chain = longer, .other = chain};
    struct tw_share *place =
        write_entry(log, entry, arrlenu(shares) * sizeof *shares + (stretch ? sizeof *stretch : 0));
    if (stretch)
        place = mempcpy(place, stretch, sizeof *stretch);
    TW_EACH (share, shares)
        *place++ = *share;
    if (longer != chain)
        tw_path_log_drop(log, chain);
    return longer;
}

void tw_path_log_wait(struct tw_path_log *log, const struct tw_wait_interval *wait, uint32_t late,
                      uint32_t waiter)
{
    struct log_entry entry = {.kind = WAIT, .chain = waiter, .other = late};
    memcpy(write_entry(log, entry, sizeof *wait), wait, sizeof *wait);
}

uint32_t tw_path_log_import(struct tw_path_log *log, struct tw_chain_label label)
{
    struct log_entry entry = {.kind = IMPORT, .chain = new_chain(log)};
    memcpy(write_entry(log, entry, sizeof label), &label, sizeof label);
    return entry.chain;
}

void tw_path_log_export(struct tw_path_log *log, struct tw_chain_label label, uint32_t chain)
{
    struct log_entry entry = {.kind = EXPORT, .chain = chain};
    memcpy(write_entry(log, entry, sizeof label), &label, sizeof label);
}

static void free_log(struct tw_path_log *log)
{
    free_executor(log->executor);
    free(log->block);
    arrfree(log->holders);
    arrfree(log->spare);
}

struct tw_path_log_results tw_path_log_close(struct tw_path_log *log, const struct tw_model *model,
                                             uint32_t critical)
{
    struct tw_path_log_executor *executor = log->executor;
    execute_block(executor, log->block, log->used);
    struct tw_path_log_results results = {.waits = tw_causes_list(executor->causes, model),
                                          .stretches =
                                              tw_chain_stretches(executor->numbered[critical])};
    tw_chain_difference(executor->numbered[critical], NULL, &results.critical);
    free_log(log);
    return results;
}

char *tw_path_log_close_slice(struct tw_path_log *log)
{
    struct tw_path_log_executor *executor = log->executor;
    execute_block(executor, log->block, log->used);
    char *packed = tw_pack_slice_chains(&executor->chains, executor->causes, &executor->slice);
    free_log(log);
    return packed;
}
