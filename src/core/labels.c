#include "core/labels.h"

#include <string.h>

#include "common/hash.h"
#include "common/limits.h"
#include "core/process.h"
#include "output/arena.h"
#include "output/file.h"

struct tw_label *tw_label_buckets[1 << TW_LABEL_BUCKET_BITS];
static uint32_t label_count, caller_count, name_count;

/* Callers are counted apart, so that they take no room from what is timed. */
enum {
    FIRST_CALLER_ID = 1 << 24
};

/* Returns `label`, or the one that another thread put in first. */
static struct tw_label *insert(struct tw_label *label)
{
    struct tw_label **bucket = tw_label_bucket(label->key);
    label->next = TW_LOAD(*bucket);
    do {
        struct tw_label *rival = tw_label_match(label->next, label->kind, label->key);
        if (rival)
            return rival;
    } while (!TW_CAS(*bucket, label->next, label));
    if (label->module) {
        label->next_in_module = TW_LOAD(label->module->labels);
        while (!TW_CAS(label->module->labels, label->next_in_module, label))
            continue;
    }
    return label;
}

static struct tw_label *make(enum tw_label_kind kind, uint64_t key, uintptr_t address,
                             const char *name)
{
    struct tw_module *module = tw_module_of(address);
    struct tw_label *label = tw_label_find(kind, key); /* its module may just have come back */
    if (label)
        return label;
    size_t length = name ? strnlen(name, TW_MAX_NAME_BYTES) : 0;
    uint32_t *count = kind == TW_LABEL_CALLER ? &caller_count : &label_count;
    label = TW_LOAD(*count) < TW_MAX_LABELS ? tw_alloc(sizeof *label + length + 1) : NULL;
    if (!label) {
        tw_file_count_loss(TW_LOST_LABELS, 1);
        return NULL;
    }
    *label =
        (struct tw_label){.kind = kind,
                          .id = TW_ADD(*count, 1) + (kind == TW_LABEL_CALLER ? FIRST_CALLER_ID : 1),
                          .key = key,
                          .address = address,
                          .module = module};
    if (name)
        memcpy(label->name, name, length);
    if (name && name[length] && kind != TW_LABEL_FUNCTION) /* its debug information has the rest */
        tw_warn("The name \"%.60s...\" was cut to %d bytes.", name, TW_MAX_NAME_BYTES);
    return insert(label);
}

struct tw_label *tw_label_get(enum tw_label_kind kind, uint64_t key, uintptr_t address,
                              const char *name)
{
    struct tw_label *label = tw_label_find(kind, key);
    label = label ? label : make(kind, key, address, name);
    /* The order matters against tw_label_retire() on another thread. */
    if (label && !TW_LOAD(label->timed) && !TW_LOAD(label->retired)) {
        TW_STORE_FENCED(label->timed, true);
        if (TW_LOAD(label->retired))
            TW_STORE(label->timed, false);
    }
    return label;
}

struct tw_label *tw_label_named(enum tw_label_kind kind, uint64_t key, const char *name)
{
    static const char rest[] = "[other names]";
    struct tw_label *label = tw_label_find(kind, key);
    if (label)
        return label;
    if (TW_LOAD(name_count) < TW_MAX_NAMES) {
        TW_ADD(name_count, 1);
        return tw_label_get(kind, key, 0, name);
    }
    label = tw_label_get(kind, tw_name_key(rest), 0, rest);
    if (label && !TW_SWAP(label->warned, true))
        tw_warn("The program uses more than %d names for regions, marks, counters and files. "
                "\"%.100s\" and later ones are counted together as %s.",
                TW_MAX_NAMES, name, rest);
    return label;
}

static void publish(struct tw_label *label)
{
    size_t length = strlen(label->name);
    uint32_t module = tw_module_id(label->module);
    struct tw_chunk *chunk = tw_chunk_new(sizeof *chunk + sizeof *label->record + length + 1);
    label->record = chunk ? (struct tw_label_record *)(chunk + 1) : NULL;
    if (chunk) {
        struct tw_label_record *record = (struct tw_label_record *)(chunk + 1);
        *record = (struct tw_label_record){.id = label->id,
                                           .kind = (uint16_t)label->kind,
                                           .flags = label->flags,
                                           .module = module,
                                           .context = label->context,
                                           .address = label->address};
        memcpy(record->name, label->name, length);
        tw_chunk_publish(chunk, TW_CHUNK_LABEL);
    } else {
        tw_file_count_loss(TW_LOST_ROWS, 1);
    }
    TW_STORE(label->epoch, tw_file_epoch());
}

/* Two threads may write one label twice, which readers allow for. */
uint32_t tw_label_id(struct tw_label *label)
{
    if (TW_LOAD(label->epoch) != tw_file_epoch())
        publish(label);
    return label->id;
}

void tw_label_retire(struct tw_label *label)
{
    __atomic_fetch_or(&label->flags, TW_RETIRED, __ATOMIC_RELAXED);
    tw_label_id(label);
    if (label->record)
        TW_STORE(label->record->flags, label->flags);
    TW_STORE_FENCED(label->retired, true);
    TW_STORE_FENCED(label->timed, false);
}

void tw_labels_unload(struct tw_module *module)
{
    module->attachment = NULL;
    for (struct tw_label *label = TW_LOAD(module->labels); label; label = label->next_in_module) {
        TW_STORE(label->timed, false);
        label->jumps_rewritten = false;
    }
}
