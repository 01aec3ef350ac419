#include "symbols/binary.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/containers.h"
#include "common/names.h"
#include "common/system_library.h"
#include "common/unwind_table.h"

struct elf_section {
    uint64_t address, size;
    const char *name;
    Elf_Scn *contents;
};

/* A word that gets the result of the function at `resolver`. */
struct resolved_slot {
    uint64_t address, resolver;
};

/* A word that gets the address of another module's symbol. */
struct import {
    uint64_t key; /* the word's address */
    const char *name;
    uint64_t definition; /* in this binary, or 0 */
};

struct tw_binary {
    Dwfl *session;
    Dwfl_Module *module;
    bool of_system;
    int machine;
    struct tw_symbol *symbols;                /* sorted by address */
    struct elf_section *sections, *constants; /* of code, and of all else that is loaded */
    struct resolved_slot *slots;
    struct import *imports; /* a hash map */
    struct tw_unwind_table unwind;
};

/* A copy does not keep the file's time. Its name was made from that time instead. */
static bool is_the_build(int fd, const struct tw_stored_module *module, bool is_copy)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    if (!module->build_id_size)
        return (uint64_t)status.st_size == module->file_size &&
               (tw_mtime_ns(&status) == module->file_mtime_ns || is_copy);
    const void *id = NULL;
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    bool same = elf && dwelf_elf_gnu_build_id(elf, &id) == (ssize_t)module->build_id_size &&
                memcmp(id, module->build_id, module->build_id_size) == 0;
    elf_end(elf);
    return same;
}

static int open_build(const char *path, const struct tw_stored_module *module, bool is_copy)
{
    /* The path is the run's word, and merely opening a device can have effects. */
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return -1;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0 || is_the_build(fd, module, is_copy))
        return fd;
    close(fd);
    return -1;
}

static int by_address_and_rank(const void *a, const void *b)
{
    const struct tw_symbol *left = a, *right = b;
    int order = TW_ORDER(left->address, right->address);
    order = order ? order : TW_ORDER(right->rank, left->rank);
    return order ? order : strcmp(right->name, left->name);
}

/* The parts and copies of a global function are static symbols, but are still that function. */
static void join_parts_to_globals(struct tw_symbol *symbols)
{
    struct {
        char *key;
        bool value;
    } *globals = NULL;
    TW_EACH (symbol, symbols)
        if (!symbol->source)
            shput(globals, (char *)symbol->name, true);
    TW_EACH (symbol, symbols) {
        struct tw_span base = tw_symbol_base(symbol->name);
        char *name = base.start[base.length] ? strndup(base.start, base.length) : NULL;
        if (name && shget(globals, name))
            symbol->source = 0;
        free(name);
    }
    shfree(globals);
}

/* Libraries make their aliases weak, or give them reserved names or versions. In C++, every inline
 * function is weak. */
static bool may_be_folded(const GElf_Sym *entry, const char *name)
{
    bool is_cxx = strncmp(name, "_Z", 2) == 0;
    bool is_own = strstr(name, "_MOD_") || (*name != '_' && *name != '.');
    return GELF_ST_TYPE(entry->st_info) == STT_FUNC && entry->st_size && !strchr(name, '@') &&
           !strstr(name, "._omp_fn.") &&
           (is_cxx || (is_own && GELF_ST_BIND(entry->st_info) != STB_WEAK));
}

static void read_symbols(struct tw_binary *binary)
{
    int source = 1, count = dwfl_module_getsymtab(binary->module);
    for (int i = 1; i < count; i++) {
        GElf_Sym entry;
        GElf_Addr address;
        const char *name =
            dwfl_module_getsym_info(binary->module, i, &entry, &address, NULL, NULL, NULL);
        int type = name ? GELF_ST_TYPE(entry.st_info) : STT_NOTYPE;
        source += type == STT_FILE;
        if ((type != STT_FUNC && type != STT_OBJECT && type != STT_GNU_IFUNC) || !entry.st_value)
            continue;
        bool local = GELF_ST_BIND(entry.st_info) == STB_LOCAL;
        /* An undefined function with an address is a PLT entry that stands for that function. */
        struct tw_symbol symbol = {.address = address,
                                   .size = entry.st_size ? entry.st_size : 1,
                                   .name = name,
                                   .source = local ? source : 0,
                                   .rank = (int)strspn(name, "_") * 2 + local,
                                   .may_be_folded =
                                       !binary->of_system && may_be_folded(&entry, name)};
        arrput(binary->symbols, symbol);
    }
    join_parts_to_globals(binary->symbols);
    TW_SORT(binary->symbols, by_address_and_rank);
}

static void read_resolved_slots(struct tw_binary *binary, Elf_Data *relocations)
{
    unsigned type = binary->machine == EM_X86_64 ? R_X86_64_IRELATIVE : R_AARCH64_IRELATIVE;
    GElf_Rela each;
    for (int i = 0; gelf_getrela(relocations, i, &each); i++)
        if (GELF_R_TYPE(each.r_info) == type)
            arrput(binary->slots, ((struct resolved_slot){each.r_offset, (uint64_t)each.r_addend}));
}

static void read_imports(struct tw_binary *binary, Elf *elf, Elf_Data *relocations, size_t table)
{
    bool is_x86 = binary->machine == EM_X86_64;
    unsigned lazy = is_x86 ? R_X86_64_JUMP_SLOT : R_AARCH64_JUMP_SLOT;
    unsigned eager = is_x86 ? R_X86_64_GLOB_DAT : R_AARCH64_GLOB_DAT;
    Elf_Scn *section = elf_getscn(elf, table);
    Elf_Data *symbols = elf_getdata(section, NULL);
    GElf_Shdr header;
    GElf_Rela each;
    GElf_Sym symbol;
    if (!gelf_getshdr(section, &header))
        return;
    for (int i = 0; gelf_getrela(relocations, i, &each); i++)
        if ((GELF_R_TYPE(each.r_info) == lazy || GELF_R_TYPE(each.r_info) == eager) &&
            gelf_getsym(symbols, (int)GELF_R_SYM(each.r_info), &symbol))
            hmputs(binary->imports,
                   ((struct import){each.r_offset, elf_strptr(elf, header.sh_link, symbol.st_name),
                                    symbol.st_shndx == SHN_UNDEF ? 0 : symbol.st_value}));
}

static void read_sections(struct tw_binary *binary)
{
    GElf_Addr bias;
    size_t names = 0;
    Elf *elf = dwfl_module_getelf(binary->module, &bias);
    elf_getshdrstrndx(elf, &names);
    GElf_Ehdr file;
    binary->machine = gelf_getehdr(elf, &file) ? file.e_machine : EM_NONE;
    for (Elf_Scn *each = NULL; (each = elf_nextscn(elf, each));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(each, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (name && header.sh_flags & SHF_EXECINSTR)
            arrput(binary->sections,
                   ((struct elf_section){header.sh_addr, header.sh_size, name, each}));
        else if (name && header.sh_flags & SHF_ALLOC && header.sh_type != SHT_NOBITS)
            arrput(binary->constants,
                   ((struct elf_section){header.sh_addr, header.sh_size, name, each}));
        if (name && header.sh_type == SHT_RELA && !binary->of_system)
            read_resolved_slots(binary, elf_getdata(each, NULL));
        if (name && header.sh_type == SHT_RELA)
            read_imports(binary, elf, elf_getdata(each, NULL), header.sh_link);
        Elf_Data *data =
            name && strcmp(name, ".eh_frame_hdr") == 0 ? elf_rawdata(each, NULL) : NULL;
        if (data && data->d_buf)
            binary->unwind = (struct tw_unwind_table){data->d_buf, data->d_size, header.sh_addr};
    }
}

struct tw_binary *tw_binary_open(const struct tw_stored_module *module, const char *run_directory)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    elf_version(EV_CURRENT);
    char *copy = tw_format("%s/" TW_MODULES_DIR "/%s", run_directory, basename(module->copy));
    char *link = tw_format("%s" TW_LINK_SUFFIX, copy);
    int fd = open_build(copy, module, true);
    fd = fd < 0 ? open_build(link, module, false) : fd;
    bool of_system = fd < 0 && tw_is_system_library(module->path);
    free(copy);
    free(link);
    fd = fd < 0 ? open_build(module->path, module, false) : fd;
    if (fd < 0)
        return NULL;

    struct tw_binary *binary = tw_zeroed(1, sizeof *binary);
    binary->of_system = of_system;
    binary->session = dwfl_begin(&callbacks);
    /* Under the original's path, beside which a split debug file would be. */
    binary->module = dwfl_report_elf(binary->session, "module", module->path, fd, 0, true);
    if (!binary->module) {
        close(fd);
        tw_binary_close(binary);
        return NULL;
    }
    dwfl_report_end(binary->session, NULL, NULL);
    read_symbols(binary);
    read_sections(binary);
    return binary;
}

void tw_binary_close(struct tw_binary *binary)
{
    if (!binary)
        return;
    dwfl_end(binary->session);
    arrfree(binary->symbols);
    arrfree(binary->sections);
    arrfree(binary->constants);
    arrfree(binary->slots);
    hmfree(binary->imports);
    free(binary);
}

const struct tw_symbol *tw_binary_symbol(const struct tw_binary *binary, uint64_t address)
{
    size_t count = TW_COUNT_UP_TO(binary->symbols, address, address);
    const struct tw_symbol *symbol = count ? &binary->symbols[count - 1] : NULL;
    return symbol && address - symbol->address < symbol->size ? symbol : NULL;
}

const struct tw_symbol *tw_binary_aliases(const struct tw_binary *binary,
                                          const struct tw_symbol *symbol, size_t *count)
{
    const struct tw_symbol *first = symbol;
    while (first > binary->symbols && first[-1].address == symbol->address)
        first--;
    *count = (size_t)(symbol - first) + 1;
    return first;
}

static uint64_t distance(const struct tw_symbol *a, const struct tw_symbol *b)
{
    return a->address > b->address ? a->address - b->address : b->address - a->address;
}

/* The versions of f are f.avx2 and the like, and its resolver is f.resolver. Other source files may
 * have a static f too, so the nearest is taken. */
static const struct tw_symbol *nearest_version(const struct tw_binary *binary,
                                               const struct tw_symbol *resolver)
{
    size_t length = tw_symbol_base(resolver->name).length + strlen(".");
    const struct tw_symbol *nearest = NULL;
    TW_EACH (symbol, binary->symbols)
        if (strncmp(symbol->name, resolver->name, length) == 0 &&
            !strstr(symbol->name, ".resolver") && !strstr(symbol->name, ".ifunc") &&
            (!nearest || distance(symbol, resolver) < distance(nearest, resolver)))
            nearest = symbol;
    return nearest;
}

const struct tw_symbol *tw_binary_version_in_slot(const struct tw_binary *binary, uint64_t slot)
{
    const struct tw_symbol *symbol = NULL;
    TW_EACH (each, binary->slots)
        if (each->address == slot)
            symbol = tw_binary_symbol(binary, each->resolver);
    size_t count = 0;
    const struct tw_symbol *aliases = symbol ? tw_binary_aliases(binary, symbol, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        if (strstr(aliases[i].name, ".resolver"))
            return nearest_version(binary, &aliases[i]);
    return NULL;
}

const char *tw_binary_import(const struct tw_binary *binary, uint64_t slot)
{
    struct import *imports = binary->imports;
    return imports ? hmgets(imports, slot).name : NULL;
}

uint64_t tw_binary_own_import(const struct tw_binary *binary, uint64_t slot)
{
    struct import *imports = binary->imports;
    return imports ? hmgets(imports, slot).definition : 0;
}

const char *tw_binary_section(const struct tw_binary *binary, uint64_t address)
{
    TW_EACH (section, binary->sections)
        if (address - section->address < section->size)
            return section->name;
    return "";
}

static const uint8_t *bytes_in(const struct elf_section *sections, uint64_t address, size_t size)
{
    TW_EACH (section, sections) {
        uint64_t offset = address - section->address;
        Elf_Data *data = offset < section->size ? elf_rawdata(section->contents, NULL) : NULL;
        if (data && data->d_buf && offset < data->d_size && size <= data->d_size - offset)
            return (const uint8_t *)data->d_buf + offset;
    }
    return NULL;
}

const uint8_t *tw_binary_code(const struct tw_binary *binary, int machine, uint64_t address,
                              size_t size)
{
    return binary->machine == machine ? bytes_in(binary->sections, address, size) : NULL;
}

const uint8_t *tw_binary_bytes(const struct tw_binary *binary, uint64_t address, size_t size)
{
    const uint8_t *bytes = bytes_in(binary->constants, address, size);
    return bytes ? bytes : bytes_in(binary->sections, address, size);
}

int tw_binary_machine(const struct tw_binary *binary)
{
    return binary->machine;
}

bool tw_binary_is_of_system(const struct tw_binary *binary)
{
    return binary->of_system;
}

/* Compilers all describe a function with 32-bit fields, of which the start counts from itself. */
struct tw_extent tw_binary_extent(const struct tw_binary *binary, uint64_t address)
{
    const struct tw_symbol *symbol = tw_binary_symbol(binary, address);
    if (symbol && symbol->size > 1)
        return (struct tw_extent){symbol->address, symbol->size};
    struct {
        uint32_t length, common_part;
        int32_t start;
        uint32_t size;
    } fields;
    uint64_t start, at;
    const uint8_t *bytes = tw_unwind_table_find(&binary->unwind, address, &start, &at)
                               ? tw_binary_bytes(binary, at, sizeof fields)
                               : NULL;
    if (!bytes)
        return (struct tw_extent){0};
    memcpy(&fields, bytes, sizeof fields);
    bool holds = at + offsetof(__typeof__(fields), start) + (uint64_t)fields.start == start &&
                 address - start < fields.size;
    return holds ? (struct tw_extent){start, fields.size} : (struct tw_extent){0};
}

const struct tw_symbol *tw_binary_symbol_named(const struct tw_binary *binary, const char *name,
                                               uint64_t address)
{
    const struct tw_symbol *nearest = NULL;
    size_t length = strlen(name);
    TW_EACH (symbol, binary->symbols)
        if (strncmp(symbol->name, name, length) == 0 &&
            tw_symbol_base(symbol->name).length == length &&
            (!nearest || symbol->address <= address ||
             (nearest->address <= address &&
              symbol->address - address < address - nearest->address &&
              address - nearest->address >= nearest->size)))
            nearest = symbol;
    return nearest;
}

uint64_t tw_binary_function_start(const struct tw_binary *binary, uint64_t address)
{
    uint64_t start, description;
    return tw_unwind_table_find(&binary->unwind, address, &start, &description) ? start : address;
}

Dwarf *tw_binary_dwarf(struct tw_binary *binary, Dwarf_Addr *bias)
{
    return binary->of_system ? NULL : dwfl_module_getdwarf(binary->module, bias);
}
