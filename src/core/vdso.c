#include "core/vdso.h"

#include <link.h>
#include <string.h>
#include <sys/auxv.h>

/* The whole file is mapped, with its section headers. */
void *tw_vdso_function(const char *name)
{
    char *image = (char *)getauxval(AT_SYSINFO_EHDR);
    if (!image)
        return NULL;
    const ElfW(Ehdr) *elf = (const void *)image;
    const ElfW(Shdr) *sections = (const void *)(image + elf->e_shoff);
    for (const ElfW(Shdr) *table = sections; table < sections + elf->e_shnum; table++) {
        if (table->sh_type != SHT_DYNSYM)
            continue;
        const ElfW(Sym) *symbols = (const void *)(image + table->sh_offset);
        const char *names = image + sections[table->sh_link].sh_offset;
        for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++)
            if (symbols[i].st_shndx < elf->e_shnum &&
                strcmp(names + symbols[i].st_name, name) == 0) {
                const ElfW(Shdr) *code = &sections[symbols[i].st_shndx];
                return image + code->sh_offset + (symbols[i].st_value - code->sh_addr);
            }
    }
    return NULL;
}
