#include "cyg_profile/filtered.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "common/filter.h"
#include "core/elf_notes.h"
#include "cyg_profile/functions.h"

/* Present if the program is C++. It uses malloc, as libstdc++'s own start-up has done by now. */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *size, int *status)
    __attribute__((weak));

static struct tw_filter filter_of(const struct tw_module *module)
{
    size_t size = 0;
    const char *note = tw_find_note(&module->image, TW_NOTE_OWNER, TW_NOTE_FILTER, &size);
    return (struct tw_filter){(const tw_filter_entry *)note, size / sizeof(tw_filter_entry)};
}

bool tw_is_filtered(const struct tw_label *function)
{
    const struct tw_module *module = function->module;
    const uint8_t *bits = module ? TW_LOAD(module->filtered) : NULL;
    if (!bits)
        return false;
    if (function->name[0]) { /* its address may be in any function that it was inlined into */
        struct tw_filter filter = filter_of(module);
        return tw_filter_has(&filter, function->name, NULL);
    }
    uintptr_t offset = function->address - module->start;
    return bits[offset / CHAR_BIT] >> offset % CHAR_BIT & 1;
}

static bool is_listed(const struct tw_filter *filter, const char *symbol)
{
    char base[4096];
    struct tw_span span = tw_symbol_base(symbol);
    bool is_cxx = __cxa_demangle && strncmp(span.start, "_Z", 2) == 0 && span.length < sizeof base;
    if (is_cxx)
        *(char *)mempcpy(base, span.start, span.length) = '\0';
    char *demangled = is_cxx ? __cxa_demangle(base, NULL, NULL, NULL) : NULL;
    bool listed = tw_filter_has(filter, symbol, demangled);
    free(demangled);
    return listed;
}

/* A label's address is its function's, or that of the end of its entry hook. */
static void mark(uint8_t *bits, const struct tw_module *module, const ElfW(Sym) * function)
{
    uintptr_t start = module->image.dlpi_addr + function->st_value;
    for (size_t i = 0; i < function->st_size && i <= TW_ENTRY_HOOK_REACH; i++) {
        uintptr_t offset = start + i - module->start;
        if (offset < module->end - module->start)
            bits[offset / CHAR_BIT] |= (uint8_t)(1 << offset % CHAR_BIT);
    }
}

static bool is_within(const ElfW(Shdr) * section, size_t file_size)
{
    return section->sh_offset <= file_size && section->sh_size <= file_size - section->sh_offset;
}

static void mark_listed(uint8_t *bits, const struct tw_module *module, const char *file,
                        const struct tw_filter *filter)
{
    const ElfW(Ehdr) *elf = (const void *)file;
    const ElfW(Shdr) *sections = (const void *)(file + elf->e_shoff);
    size_t size = module->record->file_size;
    if (memcmp(elf, (const void *)module->start, sizeof *elf) != 0 ||
        elf->e_shoff + elf->e_shnum * sizeof *sections > size)
        return;
    for (const ElfW(Shdr) *table = sections; table < sections + elf->e_shnum; table++) {
        if (table->sh_type != SHT_SYMTAB || table->sh_link >= elf->e_shnum ||
            !is_within(table, size) || !is_within(&sections[table->sh_link], size))
            continue;
        const ElfW(Shdr) *names = &sections[table->sh_link];
        const ElfW(Sym) *symbols = (const void *)(file + table->sh_offset);
        for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++)
            if (ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC && symbols[i].st_size &&
                symbols[i].st_name < names->sh_size &&
                is_listed(filter, file + names->sh_offset + symbols[i].st_name))
                mark(bits, module, &symbols[i]);
    }
}

static void module_attached(const struct tw_attachment *attachment, struct tw_module *module)
{
    (void)attachment;
    if (!module || module->filtered || !module->record->file_size || !tw_hooks_are_on())
        return;
    struct tw_filter filter = filter_of(module);
    if (!filter.hashes)
        return;
    int fd = tw_open(module->record->path, O_RDONLY);
    long file = TW_SYS(mmap, NULL, module->record->file_size, PROT_READ, MAP_PRIVATE, fd, 0);
    tw_close(fd);
    if (file < 0)
        return;
    uint8_t *bits = tw_map((module->end - module->start) / CHAR_BIT + 1);
    if (bits)
        mark_listed(bits, module, (const char *)file, &filter);
    TW_STORE(module->filtered, bits);
    tw_unmap((void *)file, module->record->file_size);
}

const struct tw_part tw_filtered_part = {.module_attached = module_attached};
