#include "wrap/redirect/dynamic.h"

#include <sys/auxv.h>
#include <sys/mman.h>

#include "arch/arch.h"
#include "core/elf_notes.h"
#include "output/sys.h"

enum {
    OLD_VERSION = 0x8000
};

/* The first segment of that type which holds the address, or NULL. */
static const ElfW(Phdr) *
    segment_at(const struct dl_phdr_info *image, ElfW(Word) type, uintptr_t address)
{
    for (const ElfW(Phdr) *each = image->dlpi_phdr; each < image->dlpi_phdr + image->dlpi_phnum;
         each++)
        if (each->p_type == type && address - image->dlpi_addr - each->p_vaddr < each->p_memsz)
            return each;
    return NULL;
}

bool tw_image_holds(const struct dl_phdr_info *image, uintptr_t address)
{
    return segment_at(image, PT_LOAD, address) != NULL;
}

static uintptr_t value_of(const struct dl_phdr_info *image, ElfW(Sxword) tag)
{
    for (size_t i = 0; i < image->dlpi_phnum; i++) {
        if (image->dlpi_phdr[i].p_type != PT_DYNAMIC)
            continue;
        const ElfW(Dyn) *entry = (const void *)(image->dlpi_addr + image->dlpi_phdr[i].p_vaddr);
        for (; entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag == tag)
                return entry->d_un.d_val;
    }
    return 0;
}

/* The loader has added the module's bias already, unless the section is read-only. */
static void *table_of(const struct dl_phdr_info *image, ElfW(Sxword) tag)
{
    uintptr_t value = value_of(image, tag);
    return (void *)(value && value < image->dlpi_addr ? value + image->dlpi_addr : value);
}

/* Only the hash tables tell. In GNU's, the last chain ends at the last symbol. */
static size_t count_symbols(const struct dl_phdr_info *image)
{
    const struct {
        uint32_t buckets, first_hashed, filter_words, shift;
        ElfW(Addr) filter[];
    } *gnu = table_of(image, DT_GNU_HASH);
    const Elf_Symndx *old = table_of(image, DT_HASH);
    if (!gnu)
        return old ? old[1] : 0;
    const uint32_t *buckets = (const void *)&gnu->filter[gnu->filter_words];
    const uint32_t *chains = buckets + gnu->buckets;
    uint32_t last = 0;
    for (uint32_t i = 0; i < gnu->buckets; i++)
        last = buckets[i] > last ? buckets[i] : last;
    if (!last)
        return gnu->first_hashed;
    while (!(chains[last - gnu->first_hashed] & 1))
        last++;
    return last + 1;
}

struct tw_dynamic tw_dynamic_read(const struct dl_phdr_info *image)
{
    tw_elf_symbol *symbols = table_of(image, DT_SYMTAB);
    bool has_jumps = value_of(image, DT_PLTREL) == DT_RELA;
    return (struct tw_dynamic){
        .image = *image,
        .symbols = symbols,
        .symbols_end = symbols ? symbols + count_symbols(image) : NULL,
        .names = table_of(image, DT_STRTAB),
        .versions = table_of(image, DT_VERSYM),
        .relocations = {
            {table_of(image, DT_RELA), value_of(image, DT_RELASZ)},
            {table_of(image, DT_JMPREL), has_jumps ? value_of(image, DT_PLTRELSZ) : 0}}};
}

bool tw_dynamic_is_old_version(const struct tw_dynamic *module, const tw_elf_symbol *symbol)
{
    return module->versions && module->versions[symbol - module->symbols] & OLD_VERSION;
}

const tw_elf_symbol *tw_dynamic_find(const struct tw_dynamic *module, const char *name)
{
    TW_EACH_SYMBOL(symbol, module)
    {
        const char *own = tw_dynamic_name(module, symbol);
        if (*own == *name && symbol->st_shndx != SHN_UNDEF && strcmp(own, name) == 0)
            return symbol;
    }
    return NULL;
}

static uintptr_t page_of(uintptr_t address)
{
    return address & ~(getauxval(AT_PAGESZ) - 1);
}

/* As the loader left it. Of the data that it protects after relocation, a last partial page stays
 * writable. */
static int protection_at(const struct dl_phdr_info *image, uintptr_t address)
{
    enum {
        GNU_PROPERTIES = 5
    };
    uintptr_t last_byte = page_of(address) + getauxval(AT_PAGESZ) - 1;
    const ElfW(Phdr) *segment = segment_at(image, PT_LOAD, address);
    bool writable = segment->p_flags & PF_W && !segment_at(image, PT_GNU_RELRO, last_byte);
    size_t size = 0;
    const void *properties = tw_find_note(image, "GNU", GNU_PROPERTIES, &size);
    return (segment->p_flags & PF_X ? tw_arch_code_protection(properties, size) : PROT_READ) |
           (writable ? PROT_WRITE : 0);
}

static bool change_protection(const struct tw_dynamic *module, uintptr_t address, int more)
{
    int usual = protection_at(&module->image, address);
    return usual & PROT_WRITE ||
           TW_SYS(mprotect, page_of(address), getauxval(AT_PAGESZ), usual | more) == 0;
}

void tw_dynamic_protect(struct tw_dynamic *module)
{
    if (module->opened)
        change_protection(module, module->opened, 0);
    module->opened = 0;
}

void tw_dynamic_store(struct tw_dynamic *module, uintptr_t *word, uintptr_t value)
{
    if (page_of((uintptr_t)word) != page_of(module->opened)) {
        tw_dynamic_protect(module);
        if (!change_protection(module, (uintptr_t)word, PROT_WRITE)) {
            module->refused = true;
            return;
        }
        module->opened = (uintptr_t)word;
    }
    TW_STORE(*word, value);
}

void tw_dynamic_rebind(struct tw_dynamic *module, tw_rebinder *rebinder, const void *context)
{
    for (size_t table = 0; table < 2; table++) {
        const ElfW(Rela) *each = module->relocations[table].start;
        for (size_t left = module->relocations[table].bytes / sizeof *each; left--; each++) {
            size_t index = ELF64_R_SYM(each->r_info);
            uintptr_t *word = (void *)(module->image.dlpi_addr + each->r_offset);
            const tw_elf_symbol *symbol = &module->symbols[index];
            int type = index ? ELF64_ST_TYPE(symbol->st_info) : STT_OBJECT;
            if ((type != STT_FUNC && type != STT_NOTYPE) || (uintptr_t)word % sizeof *word)
                continue;
            uintptr_t bound = TW_LOAD(*word), wanted = rebinder(context, module, symbol, bound);
            if (wanted != bound)
                tw_dynamic_store(module, word, wanted);
        }
    }
    tw_dynamic_protect(module);
}
