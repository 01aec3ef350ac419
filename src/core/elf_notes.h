/* Walks the ELF notes of a loaded module. Signal-safe. */
#ifndef TW_CORE_ELF_NOTES_H
#define TW_CORE_ELF_NOTES_H

#include <link.h>
#include <string.h>

#include "common/notes.h"

/* Returns the contents of the first note with that owner and type, or NULL. */
static inline const char *tw_find_note(const struct dl_phdr_info *module, const char *owner,
                                       uint32_t type, size_t *size)
{
    /* Not the segment's alignment: mold puts notes of both alignments in one segment. Those that
     * are aligned to 8 bytes have sizes that need no padding. */
    const size_t padding = 3;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        for (size_t at = 0;
             segment->p_type == PT_NOTE && at + sizeof(ElfW(Nhdr)) < segment->p_memsz;) {
            const char *notes = (const char *)(module->dlpi_addr + segment->p_vaddr);
            const ElfW(Nhdr) *note = (const void *)(notes + at);
            size_t contents = (at + sizeof *note + note->n_namesz + padding) & ~padding;
            at = (contents + note->n_descsz + padding) & ~padding;
            if (contents + note->n_descsz <= segment->p_memsz && note->n_type == type &&
                note->n_namesz == strlen(owner) + 1 && !memcmp(note + 1, owner, note->n_namesz)) {
                *size = note->n_descsz;
                return notes + contents;
            }
        }
    }
    return NULL;
}

#endif
