/* The tables by which the loader binds a loaded module's names: reading and changing them.
 * Nothing here allocates or takes a lock. */
#ifndef TW_WRAP_REDIRECT_DYNAMIC_H
#define TW_WRAP_REDIRECT_DYNAMIC_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef ElfW(Sym) tw_elf_symbol;

struct tw_dynamic {
    struct dl_phdr_info image;
    tw_elf_symbol *symbols, *symbols_end; /* both NULL in a static program */
    const char *names;
    const ElfW(Versym) * versions; /* or NULL */
    struct {
        const ElfW(Rela) * start;
        size_t bytes;
    } relocations[2];
    uintptr_t opened; /* an address in the page that a store has made writable, or 0 */
    bool refused;     /* a store has failed */
};

struct tw_dynamic tw_dynamic_read(const struct dl_phdr_info *image);

#define TW_EACH_SYMBOL(symbol, module)                                                             \
    for (tw_elf_symbol *symbol = (module)->symbols; (symbol) < (module)->symbols_end; (symbol)++)

static inline const char *tw_dynamic_name(const struct tw_dynamic *module,
                                          const tw_elf_symbol *symbol)
{
    return module->names + symbol->st_name;
}

/* The function that the symbol defines, or 0. */
static inline uintptr_t tw_dynamic_function(const struct tw_dynamic *module,
                                            const tw_elf_symbol *symbol)
{
    bool defines = symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC;
    return defines && symbol->st_value ? module->image.dlpi_addr + symbol->st_value : 0;
}

/* Whether only programs that were linked with an earlier release of the library get it. */
bool tw_dynamic_is_old_version(const struct tw_dynamic *module, const tw_elf_symbol *symbol);

/* The module's definition of the name, or NULL. It searches all the symbols. */
const tw_elf_symbol *tw_dynamic_find(const struct tw_dynamic *module, const char *name);

bool tw_image_holds(const struct dl_phdr_info *image, uintptr_t address);

/* Stores a word, also in memory that is read-only. tw_dynamic_protect() must follow the last. */
void tw_dynamic_store(struct tw_dynamic *module, uintptr_t *word, uintptr_t value);
void tw_dynamic_protect(struct tw_dynamic *module);

/* Says what a word should hold in which the loader has put `address` for the module's `symbol`. */
typedef uintptr_t tw_rebinder(const void *context, const struct tw_dynamic *module,
                              const tw_elf_symbol *symbol, uintptr_t address);

/* Applies it to every such word of the module. The loader must have finished with those. */
void tw_dynamic_rebind(struct tw_dynamic *module, tw_rebinder *rebinder, const void *context);

#endif
