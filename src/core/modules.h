/* The program and its shared libraries, found as addresses in them turn up. A module is never
 * freed: unloaded, it is marked gone, and comes back if the same file returns to the same place.
 * Lock-free and signal-safe, unless noted. */
#ifndef TW_CORE_MODULES_H
#define TW_CORE_MODULES_H

#include <link.h>

#include "common/unwind_table.h"
#include "output/format.h"

struct tw_label;
struct tw_attachment;

struct tw_module {
    struct tw_module *next;
    uintptr_t start, end;
    struct dl_phdr_info image; /* only the address and program headers */
    struct tw_unwind_table unwind;
    uint64_t fingerprint;
    bool gone;
    bool kept;                              /* copied to the run's directory */
    uint32_t epoch;                         /* of the file that has its record */
    const struct tw_attachment *attachment; /* if it was linked with tracewrap */
    const uint8_t *filtered; /* a bit for each address, if it was built with a filter */
    struct tw_label *labels;
    struct tw_module_record *record;
};

/* The newest module. Follow `next` for the others. */
struct tw_module *tw_modules(void);

/* The module that holds `address`, among those already found. */
struct tw_module *tw_module_known(uintptr_t address);

/* The module that holds the code at `address`, which the caller must know to be loaded. */
struct tw_module *tw_module_of(uintptr_t address);

/* The module's id in the file, written there on first use. 0 for NULL. */
uint32_t tw_module_id(struct tw_module *module);

/* The loaded segment that holds the whole range, or NULL. */
const ElfW(Phdr) *
    tw_module_segment(const struct tw_module *module, uintptr_t address, size_t size);

/* Marks unloaded modules, calling `gone` for each. Takes the loader's lock. */
void tw_modules_sweep(void (*gone)(struct tw_module *module));

#endif
