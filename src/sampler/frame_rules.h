/* Works out from .eh_frame how to get from the frame at an address to its caller's. It takes no
 * lock, reads only through windows, and keeps its state off the stack. Signal-safe. */
#ifndef TW_SAMPLER_FRAME_RULES_H
#define TW_SAMPLER_FRAME_RULES_H

#include "arch/registers.h"
#include "common/unwind_table.h"
#include "sampler/peek.h"

enum tw_rule_kind {
    TW_RULE_SAME,      /* the caller's value is the callee's */
    TW_RULE_UNDEFINED, /* for the return address: there is no caller */
    TW_RULE_UNKNOWN,   /* past what this can express */
    TW_RULE_IS,        /* base + offset */
    TW_RULE_AT,        /* in memory there */
};

/* Bases other than a register's DWARF number. */
enum {
    TW_BASE_CFA = TW_REGISTERS,
    TW_BASE_NONE
};

struct tw_rule {
    uint8_t kind, base;
    int32_t offset;
};

struct tw_frame_rules {
    struct tw_rule cfa; /* the caller's stack pointer */
    struct tw_rule kept[TW_KEPT_REGISTERS];
    bool is_signal_frame; /* its return address is that of an instruction yet to run */
};

enum {
    TW_TABLE_WINDOWS = 16
};

/* A place in a table, and the rules up to there. */
struct tw_rule_cursor {
    struct tw_rule_reader *through; /* or NULL, to read the table directly */
    const struct tw_unwind_table *table;
    uintptr_t at;
    bool failed;
    uintptr_t address, location;
    uint64_t code_factor;
    int64_t data_factor;
    uint8_t pointer_encoding;
    bool has_augmentation;
    struct tw_frame_rules rules, initial, remembered[4];
    size_t remembered_count;
    struct tw_term {
        uint8_t base;
        int64_t offset;
    } terms[4];
};

/* Starts as zeros. */
struct tw_rule_reader {
    int thread_id;
    struct tw_rule_cursor cursor;
    /* A table never changes, so its blocks are kept from one search to the next. */
    const struct tw_unwind_table *owners[TW_TABLE_WINDOWS];
    struct tw_window windows[TW_TABLE_WINDOWS];
};

/* The result is valid until the next call. NULL if the table does not cover the address. */
const struct tw_frame_rules *tw_frame_rules_at(struct tw_rule_reader *reader, int thread_id,
                                               const struct tw_unwind_table *table,
                                               uintptr_t address);

/* The same for code that this thread is running, whose table cannot be unloaded. It makes no system
 * call. Returns false if the table does not cover the address. */
bool tw_own_frame_rules_at(const struct tw_unwind_table *table, uintptr_t address,
                           struct tw_frame_rules *rules);

#endif
