#include "replay/path_log.h"

#include "replay/aligned_arrays.h"
#include "replay/causes.h"

enum {
    EXECUTOR_RANK = 1,
    BLOCK_BYTES = 64 << 10,
    BYTES_AHEAD = 1024
};

/* A block is a header with the number of threads, and entries. */
struct log_entry {
    enum {
        DROP,
        EXTEND,         /* `other` into `chain`; shares follow */
        EXTEND_STRETCH, /* a stretch and shares follow */
        WAIT,           /* of `chain` for `other`; the wait follows */
        CRITICAL,
    } kind;
    uint32_t size; /* with what follows */
    uint32_t chain, other;
};

/* ---- The executor ---- */

struct tw_path_log_executor {
    struct tw_chains chains;
    struct tw_segment **numbered; /* an array; each is held once */
    struct tw_causes *causes;
    struct tw_path_log_results results;
};

static struct tw_path_log_executor *new_executor(size_t threads)
{
    struct tw_path_log_executor *executor = tw_zeroed(1, sizeof *executor);
    executor->causes = tw_causes_new(threads);
    arrput(executor->numbered, NULL);
    return executor;
}

static void free_executor(struct tw_path_log_executor *executor)
{
    tw_chains_free(&executor->chains);
    tw_causes_free(executor->causes);
    arrfree(executor->numbered);
    free(executor);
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
    if (entry->chain == arrlenu(executor->numbered))
        arrput(executor->numbered, NULL);
    executor->numbered[entry->chain] =
        tw_chain_extend(&executor->chains, before, shares, (size_t)(end - shares), stretch);
}

static void execute(struct tw_path_log_executor *executor, const struct log_entry *entry)
{
    struct tw_segment **numbered = executor->numbered;
    switch (entry->kind) {
    case DROP:
        tw_chain_drop(&executor->chains, numbered[entry->chain]);
        break;
    case WAIT:
        tw_causes_add(executor->causes, (const void *)(entry + 1), numbered[entry->other],
                      numbered[entry->chain]);
        break;
    case CRITICAL:
        tw_chain_difference(numbered[entry->chain], NULL, &executor->results.critical);
        executor->results.stretches = tw_chain_stretches(numbered[entry->chain]);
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
    size_t at = sizeof(struct tw_transport_header), near = at, far = at;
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

/* The answer to the last block is two messages: the critical path, and the causes. */
void tw_path_log_serve(const struct tw_transport_header *message, size_t size)
{
    static struct tw_path_log_executor *executor;
    if (!executor)
        executor = new_executor(message->number);
    execute_block(executor, (const char *)message, size);
    if (message->kind != TW_PATH_LOG_CLOSE)
        return;
    struct tw_share *critical = executor->results.critical;
    struct tw_share *copy = tw_zeroed(arrlenu(critical) + 1, sizeof *copy);
    TW_EACH (share, critical)
        copy[share - critical] = *share;
    tw_transport_send(0, copy, arrlenu(critical) * sizeof *copy);
    void *causes = tw_causes_pack(executor->causes, &size);
    tw_transport_send(0, causes, size);
    arrfree(critical);
    free_executor(executor);
    executor = NULL;
}

/* ---- The writer ---- */

void tw_path_log_open(struct tw_path_log *log, size_t threads, bool shared)
{
    *log = (struct tw_path_log){
        .threads = (uint32_t)threads,
        .executor = shared && tw_transport_size() > EXECUTOR_RANK ? NULL : new_executor(threads)};
    arrput(log->holders, 0);
}

static void flush_block(struct tw_path_log *log, bool is_last)
{
    if (log->executor) {
        execute_block(log->executor, log->block, log->used);
        return;
    }
    *(struct tw_transport_header *)log->block =
        (struct tw_transport_header){is_last ? TW_PATH_LOG_CLOSE : TW_PATH_LOG_BLOCK, log->threads};
    tw_transport_send(EXECUTOR_RANK, log->block, log->used);
    log->block = NULL;
}

static void start_block(struct tw_path_log *log, size_t wanted)
{
    if (log->block)
        flush_block(log, false);
    log->used = sizeof(struct tw_transport_header);
    log->room = log->used + (wanted > BLOCK_BYTES ? wanted : BLOCK_BYTES);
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

static struct tw_path_log_executor *fetch_results(size_t threads)
{
    struct tw_path_log_executor *executor = new_executor(threads);
    size_t size;
    struct tw_share *critical = tw_transport_receive(EXECUTOR_RANK, &size);
    executor->results.critical = TW_COPY(critical, size / sizeof *critical);
    void *causes = tw_transport_receive(EXECUTOR_RANK, &size);
    tw_causes_unpack(executor->causes, causes, size);
    free(causes);
    free(critical);
    return executor;
}

struct tw_path_log_results tw_path_log_close(struct tw_path_log *log, const struct tw_model *model,
                                             uint32_t critical)
{
    write_entry(log, (struct log_entry){.kind = CRITICAL, .chain = critical}, 0);
    flush_block(log, true);
    struct tw_path_log_executor *executor =
        log->executor ? log->executor : fetch_results(log->threads);
    struct tw_path_log_results results = executor->results;
    results.waits = tw_causes_list(executor->causes, model);
    free_executor(executor);
    free(log->block);
    arrfree(log->holders);
    arrfree(log->spare);
    return results;
}
