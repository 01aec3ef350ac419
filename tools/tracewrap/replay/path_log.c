#include "replay/path_log.h"

#include "replay/aligned_arrays.h"
#include "replay/causes.h"

enum {
    KEEPER = 1,
    PAGE_SIZE = 64 << 10,
    BYTES_AHEAD = 1024
};

/* A page is a label with the number of threads, and entries. */
struct entry {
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

/* ---- The keeper ---- */

struct tw_keeper {
    struct tw_chains chains;
    struct tw_segment **numbered; /* an array; each is held once */
    struct tw_causes *causes;
    struct tw_ledger_results results;
};

static struct tw_keeper *new_keeper(size_t threads)
{
    struct tw_keeper *keeper = tw_zeroed(1, sizeof *keeper);
    keeper->causes = tw_causes_new(threads);
    arrput(keeper->numbered, NULL);
    return keeper;
}

static void free_keeper(struct tw_keeper *keeper)
{
    tw_chains_free(&keeper->chains);
    tw_causes_free(keeper->causes);
    arrfree(keeper->numbered);
    free(keeper);
}

static void extend(struct tw_keeper *keeper, const struct entry *entry)
{
    const struct tw_interval *stretch = entry->kind == EXTEND ? NULL : (const void *)(entry + 1);
    const struct tw_share *shares =
        stretch ? (const void *)(stretch + 1) : (const void *)(entry + 1);
    const struct tw_share *end = (const void *)((const char *)entry + entry->size);
    struct tw_segment *before = keeper->numbered[entry->other];
    if (entry->chain != entry->other)
        tw_chain_hold(before);
    if (entry->chain == arrlenu(keeper->numbered))
        arrput(keeper->numbered, NULL);
    keeper->numbered[entry->chain] =
        tw_chain_extend(&keeper->chains, before, shares, (size_t)(end - shares), stretch);
}

static void carry_out(struct tw_keeper *keeper, const struct entry *entry)
{
    struct tw_segment **numbered = keeper->numbered;
    switch (entry->kind) {
    case DROP:
        tw_chain_drop(&keeper->chains, numbered[entry->chain]);
        break;
    case WAIT:
        tw_causes_add(keeper->causes, (const void *)(entry + 1), numbered[entry->other],
                      numbered[entry->chain]);
        break;
    case CRITICAL:
        tw_chain_difference(numbered[entry->chain], NULL, &keeper->results.critical);
        keeper->results.stretches = tw_chain_stretches(numbered[entry->chain]);
        break;
    default:
        extend(keeper, entry);
    }
}

static const struct tw_segment *numbered_yet(const struct tw_keeper *keeper, uint32_t chain)
{
    return chain < arrlenu(keeper->numbered) ? keeper->numbered[chain] : NULL;
}

/* Fetches what the entry points to. Returns its size. */
static size_t expect(const struct tw_keeper *keeper, const struct entry *entry)
{
    __builtin_prefetch(numbered_yet(keeper, entry->kind == EXTEND ? entry->other : entry->chain));
    if (entry->kind == WAIT) {
        __builtin_prefetch(numbered_yet(keeper, entry->other));
        tw_causes_expect(keeper->causes, (const void *)(entry + 1));
    }
    return entry->size;
}

/* And then what that points to. A segment that has been dropped meanwhile can still be read. */
static size_t expect_soon(const struct tw_keeper *keeper, const struct entry *entry)
{
    if (entry->kind == WAIT)
        tw_causes_expect_soon(keeper->causes, (const void *)(entry + 1));
    const struct tw_segment *segment =
        numbered_yet(keeper, entry->kind == EXTEND ? entry->other : entry->chain);
    if (segment)
        tw_prefetch(segment->before, sizeof *segment);
    return entry->size;
}

static void keep_page(struct tw_keeper *keeper, const char *page, size_t size)
{
    size_t at = sizeof(struct tw_envelope), near = at, far = at;
    while (at < size) {
        while (far < size && far < at + BYTES_AHEAD)
            far += expect(keeper, (const void *)(page + far));
        while (near < size && near < at + BYTES_AHEAD / 2)
            near += expect_soon(keeper, (const void *)(page + near));
        const struct entry *entry = (const void *)(page + at);
        carry_out(keeper, entry);
        at += entry->size;
    }
}

/* The answer to the last page is two parcels: the critical path, and the causes. */
void tw_ledger_serve(const struct tw_envelope *parcel, size_t size)
{
    static struct tw_keeper *keeper;
    if (!keeper)
        keeper = new_keeper(parcel->number);
    keep_page(keeper, (const char *)parcel, size);
    if (parcel->subject != TW_LEDGER_CLOSE)
        return;
    struct tw_share *critical = keeper->results.critical;
    struct tw_share *copy = tw_zeroed(arrlenu(critical) + 1, sizeof *copy);
    TW_EACH (share, critical)
        copy[share - critical] = *share;
    tw_crew_send(0, copy, arrlenu(critical) * sizeof *copy);
    void *causes = tw_causes_pack(keeper->causes, &size);
    tw_crew_send(0, causes, size);
    arrfree(critical);
    free_keeper(keeper);
    keeper = NULL;
}

/* ---- The writer ---- */

void tw_ledger_open(struct tw_ledger *ledger, size_t threads, bool shared)
{
    *ledger = (struct tw_ledger){.threads = (uint32_t)threads,
                                 .keeper = shared && tw_crew_size() > KEEPER ? NULL
                                                                             : new_keeper(threads)};
    arrput(ledger->holders, 0);
}

static void hand_over_page(struct tw_ledger *ledger, bool is_last)
{
    if (ledger->keeper) {
        keep_page(ledger->keeper, ledger->page, ledger->used);
        return;
    }
    *(struct tw_envelope *)ledger->page =
        (struct tw_envelope){is_last ? TW_LEDGER_CLOSE : TW_LEDGER_PAGE, ledger->threads};
    tw_crew_send(KEEPER, ledger->page, ledger->used);
    ledger->page = NULL;
}

static void turn_page(struct tw_ledger *ledger, size_t wanted)
{
    if (ledger->page)
        hand_over_page(ledger, false);
    ledger->used = sizeof(struct tw_envelope);
    ledger->room = ledger->used + (wanted > PAGE_SIZE ? wanted : PAGE_SIZE);
    ledger->page = tw_resize(ledger->page, ledger->room);
}

/* Returns room for the `more` bytes that follow. */
static inline void *write_entry(struct tw_ledger *ledger, struct entry entry, size_t more)
{
    entry.size = (uint32_t)(sizeof entry + more);
    if (ledger->used + entry.size > ledger->room)
        turn_page(ledger, entry.size);
    struct entry *place = (struct entry *)(ledger->page + ledger->used);
    *place = entry;
    ledger->used += entry.size;
    return place + 1;
}

void tw_ledger_drop(struct tw_ledger *ledger, uint32_t chain)
{
    if (!chain || --ledger->holders[chain])
        return;
    write_entry(ledger, (struct entry){.kind = DROP, .chain = chain}, 0);
    arrput(ledger->spare, chain);
}

static uint32_t new_chain(struct tw_ledger *ledger)
{
    if (arrlen(ledger->spare) > 0)
        return tw_ledger_hold(ledger, arrpop(ledger->spare));
    arrput(ledger->holders, 1);
    return (uint32_t)arrlen(ledger->holders) - 1;
}

uint32_t tw_ledger_extend(struct tw_ledger *ledger, uint32_t chain, const struct tw_share *shares,
                          const struct tw_interval *stretch)
{
    uint32_t longer = chain && ledger->holders[chain] == 1 ? chain : new_chain(ledger);
    struct entry entry = {
        .kind = stretch ? EXTEND_STRETCH : EXTEND, .chain = longer, .other = chain};
    struct tw_share *place = write_entry(
        ledger, entry, arrlenu(shares) * sizeof *shares + (stretch ? sizeof *stretch : 0));
    if (stretch)
        place = mempcpy(place, stretch, sizeof *stretch);
    TW_EACH (share, shares)
        *place++ = *share;
    if (longer != chain)
        tw_ledger_drop(ledger, chain);
    return longer;
}

void tw_ledger_wait(struct tw_ledger *ledger, const struct tw_wait_interval *wait, uint32_t late,
                    uint32_t waiter)
{
    struct entry entry = {.kind = WAIT, .chain = waiter, .other = late};
    memcpy(write_entry(ledger, entry, sizeof *wait), wait, sizeof *wait);
}

static struct tw_keeper *fetch_results(size_t threads)
{
    struct tw_keeper *keeper = new_keeper(threads);
    size_t size;
    struct tw_share *critical = tw_crew_receive(KEEPER, &size);
    keeper->results.critical = TW_COPY(critical, size / sizeof *critical);
    void *causes = tw_crew_receive(KEEPER, &size);
    tw_causes_unpack(keeper->causes, causes, size);
    free(causes);
    free(critical);
    return keeper;
}

struct tw_ledger_results tw_ledger_close(struct tw_ledger *ledger, const struct tw_model *model,
                                         uint32_t critical)
{
    write_entry(ledger, (struct entry){.kind = CRITICAL, .chain = critical}, 0);
    hand_over_page(ledger, true);
    struct tw_keeper *keeper = ledger->keeper ? ledger->keeper : fetch_results(ledger->threads);
    struct tw_ledger_results results = keeper->results;
    results.waits = tw_causes_list(keeper->causes, model);
    free_keeper(keeper);
    free(ledger->page);
    arrfree(ledger->holders);
    arrfree(ledger->spare);
    return results;
}
