/* Everything that a run names: functions, regions, wrapped calls, locks, marks and counters.
 * Labels belong to the process and are never freed. Lock-free. */
#ifndef TW_CORE_LABELS_H
#define TW_CORE_LABELS_H

#include "common/hash.h"
#include "core/modules.h"
#include "output/format.h"
#include "output/sys.h"

/* The overhead budget's totals for a function, over all threads. */
struct tw_call_totals {
    uint64_t calls, ticks;
    uint64_t review; /* the one that the next two belong to */
    uint64_t recent_calls;
    struct tw_label *next_recent;
};

struct tw_label {
    bool timed; /* neither retired nor unloaded: the one thing that the fast path asks */
    bool retired;
    bool warned;
    bool jumps_rewritten;
    uint16_t flags; /* for the file */
    enum tw_label_kind kind;
    uint32_t id;
    uint32_t context; /* for the file */
    uint32_t epoch;   /* of the file that has `record` */
    uint64_t key;
    uintptr_t address;
    struct tw_label *next, *next_in_module;
    struct tw_module *module;
    struct tw_label_record *record;
    struct tw_call_totals totals;
    char name[];
};

enum {
    TW_LABEL_BUCKET_BITS = 13
};
extern struct tw_label *tw_label_buckets[1 << TW_LABEL_BUCKET_BITS];

static inline struct tw_label **tw_label_bucket(uint64_t key)
{
    return &tw_label_buckets[tw_hash_word(key) >> (64 - TW_LABEL_BUCKET_BITS)];
}

/* The first loaded label of that kind and key, from `label` on in its bucket. */
static inline struct tw_label *tw_label_match(struct tw_label *label, enum tw_label_kind kind,
                                              uint64_t key)
{
    while (label && (label->key != key || label->kind != kind ||
                     (label->module && TW_LOAD(label->module->gone))))
        label = label->next;
    return label;
}

/* `key` tells labels of one kind apart. */
static inline struct tw_label *tw_label_find(enum tw_label_kind kind, uint64_t key)
{
    return tw_label_match(TW_LOAD(*tw_label_bucket(key)), kind, key);
}

/* Finds or makes a label. `address` may be 0 and `name` NULL. Returns NULL past the limit. */
struct tw_label *tw_label_get(enum tw_label_kind kind, uint64_t key, uintptr_t address,
                              const char *name);

/* The key of a name that the program gave. It equals no address. */
static inline uint64_t tw_name_key(const char *name)
{
    return tw_hash_name(name) | 1ULL << 63;
}

/* A label for such a name. Past the limit on names, one label stands for all the rest. */
struct tw_label *tw_label_named(enum tw_label_kind kind, uint64_t key, const char *name);

/* The label's id in the file, written there on first use. */
uint32_t tw_label_id(struct tw_label *label);

void tw_label_retire(struct tw_label *label);

/* Keeps a module's labels from matching whatever is loaded at its addresses next. */
void tw_labels_unload(struct tw_module *module);

#endif
