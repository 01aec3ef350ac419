#include "core/modules.h"

#include <string.h>
#include <sys/stat.h>

#include "common/hash.h"
#include "common/limits.h"
#include "core/elf_notes.h"
#include "core/maps.h"
#include "core/module_archive.h"
#include "output/arena.h"
#include "output/file.h"
#include "output/sys.h"

static struct tw_module *modules;
static uint32_t module_count;

/* The latest mapping that held code but gave no module: a JIT compiler's, or one past the limit. It
 * saves reading the maps again for each sample or hook there. Its start and its length share a
 * word, since one mapping's start with another's end would hide the modules between them. */
static uint64_t barren;
enum {
    BARREN_UNIT = 4096,
    BARREN_LENGTHS = 1 << 19
};

/* Too large for a small stack, so mapped for the moment. */
struct workspace {
    struct tw_mapping mapping;
    struct tw_module module;
    struct stat status;
};

struct tw_module *tw_modules(void)
{
    return TW_LOAD(modules);
}

struct tw_module *tw_module_known(uintptr_t address)
{
    struct tw_module *module = tw_modules();
    while (module && (address < module->start || address >= module->end || TW_LOAD(module->gone)))
        module = module->next;
    return module;
}

const ElfW(Phdr) * tw_module_segment(const struct tw_module *module, uintptr_t address, size_t size)
{
    for (size_t i = 0; i < module->image.dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->image.dlpi_phdr[i];
        uintptr_t offset = address - module->image.dlpi_addr - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && offset < segment->p_memsz &&
            size <= segment->p_memsz - offset)
            return segment;
    }
    return NULL;
}

static uint64_t fingerprint(const struct dl_phdr_info *image)
{
    size_t size = 0;
    const char *build_id = tw_find_note(image, "GNU", NT_GNU_BUILD_ID, &size);
    return tw_hash_bytes(tw_hash_bytes(TW_HASH_START + image->dlpi_addr, build_id, size),
                         image->dlpi_phdr, image->dlpi_phnum * sizeof *image->dlpi_phdr);
}

static bool read_image(struct tw_module *module, uintptr_t image, uintptr_t address)
{
    const ElfW(Ehdr) *elf = (const void *)image;
    if (!elf || memcmp(elf->e_ident, ELFMAG, SELFMAG) != 0 ||
        elf->e_phoff + elf->e_phnum * sizeof(ElfW(Phdr)) > tw_page_size())
        return false;
    const ElfW(Phdr) *segments = (const void *)(image + elf->e_phoff);
    uintptr_t bias = 0;
    for (const ElfW(Phdr) *segment = segments; segment < segments + elf->e_phnum; segment++) {
        if (segment->p_type == PT_LOAD && !module->end)
            bias = image - (segment->p_vaddr - segment->p_offset);
        if (segment->p_type == PT_LOAD)
            module->end = bias + segment->p_vaddr + segment->p_memsz;
        if (segment->p_type == PT_GNU_EH_FRAME)
            module->unwind = (struct tw_unwind_table){NULL, segment->p_memsz, segment->p_vaddr};
    }
    module->start = image;
    module->image =
        (struct dl_phdr_info){.dlpi_addr = bias, .dlpi_phdr = segments, .dlpi_phnum = elf->e_phnum};
    module->unwind.address += bias;
    module->unwind.bytes = (const void *)module->unwind.address;
    if (!tw_module_segment(module, address, 1))
        return false;
    module->fingerprint = fingerprint(&module->image);
    return true;
}

static struct tw_module *revive(const struct workspace *work)
{
    for (struct tw_module *old = tw_modules(); old; old = old->next)
        if (old->fingerprint == work->module.fingerprint &&
            old->record->file_mtime_ns == tw_mtime_ns(&work->status) &&
            strcmp(old->record->path, work->mapping.path) == 0) {
            TW_STORE(old->gone, false);
            return old;
        }
    return NULL;
}

/* By hand, since snprintf() would treble the stack that a sample needs. */
static void name_copy(struct tw_module_record *record, uint64_t identity)
{
    enum {
        NAME_BYTES = 48
    };
    char *next = record->copy;
    for (int shift = 60; shift >= 0; shift -= 4)
        *next++ = "0123456789abcdef"[identity >> shift & 15];
    *next++ = '-';
    const char *slash = strrchr(record->path, '/');
    if (slash)
        memcpy(next, slash + 1, strnlen(slash + 1, NAME_BYTES));
}

static void describe(struct tw_module_record *record, const struct workspace *work)
{
    size_t size = 0;
    const char *build_id = tw_find_note(&work->module.image, "GNU", NT_GNU_BUILD_ID, &size);
    record->bias = work->module.image.dlpi_addr;
    record->file_size = (uint64_t)work->status.st_size;
    record->file_mtime_ns = tw_mtime_ns(&work->status);
    if (build_id && size <= sizeof record->build_id) {
        record->build_id_size = (uint32_t)size;
        memcpy(record->build_id, build_id, size);
    }
    memcpy(record->path, work->mapping.path, strlen(work->mapping.path));

    uint64_t identity = tw_hash_bytes(tw_hash_text(record->file_mtime_ns, record->path),
                                      record->build_id, record->build_id_size);
    name_copy(record, identity);
}

static struct tw_module *add(const struct workspace *work)
{
    if (TW_LOAD(module_count) >= TW_MAX_MODULES) {
        tw_file_count_loss(TW_LOST_MODULES, 1);
        return NULL;
    }
    struct tw_module *module =
        tw_alloc(sizeof *module + sizeof *module->record + strlen(work->mapping.path) + 1);
    if (!module)
        return NULL;
    *module = work->module;
    module->record = (struct tw_module_record *)(module + 1);
    module->record->id = TW_ADD(module_count, 1) + 1;
    describe(module->record, work);
    module->next = tw_modules();
    while (!TW_CAS(modules, module->next, module))
        continue;
    tw_module_archive_link(module);
    return module;
}

static void note_barren(const struct tw_mapping *mapping)
{
    uint64_t length = (mapping->end - mapping->start) / BARREN_UNIT;
    TW_STORE(barren, mapping->start / BARREN_UNIT * BARREN_LENGTHS +
                         (length < BARREN_LENGTHS ? length : BARREN_LENGTHS - 1));
}

static bool is_barren(uintptr_t address)
{
    uint64_t range = TW_LOAD(barren);
    return address / BARREN_UNIT - range / BARREN_LENGTHS < range % BARREN_LENGTHS;
}

/* Two threads may add one module twice, which does no harm. */
static struct tw_module *discover(struct workspace *work, uintptr_t address)
{
    if (!tw_mapping_find(&work->mapping, address))
        return NULL;
    struct tw_module *module = NULL;
    if (read_image(&work->module, work->mapping.image, address)) {
        TW_SYS(newfstatat, AT_FDCWD, work->mapping.path, &work->status, 0);
        module = revive(work);
        /* A sample may interrupt any of these searches, and add the module itself. */
        for (const struct tw_module *searched = NULL; !module && searched != tw_modules();) {
            searched = tw_modules();
            module = tw_module_known(address);
        }
        module = module ? module : add(work);
    }
    if (!module)
        note_barren(&work->mapping);
    return module;
}

struct tw_module *tw_module_of(uintptr_t address)
{
    struct tw_module *module = tw_module_known(address);
    if (module || !address || is_barren(address))
        return module;
    struct workspace *work = tw_map(sizeof *work);
    if (!work)
        return NULL;
    module = discover(work, address);
    tw_unmap(work, sizeof *work);
    return module;
}

uint32_t tw_module_id(struct tw_module *module)
{
    if (!module)
        return 0;
    if (TW_LOAD(module->epoch) != tw_file_epoch()) {
        size_t size = sizeof *module->record + strlen(module->record->path) + 1;
        struct tw_chunk *chunk = tw_chunk_new(sizeof *chunk + size);
        if (chunk) {
            memcpy(chunk + 1, module->record, size);
            tw_chunk_publish(chunk, TW_CHUNK_MODULE);
        }
        TW_STORE(module->epoch, tw_file_epoch());
    }
    return module->record->id;
}

static int is_module(struct dl_phdr_info *loaded, size_t size, void *wanted)
{
    const struct tw_module *module = wanted;
    (void)size;
    return loaded->dlpi_addr == module->image.dlpi_addr &&
           fingerprint(loaded) == module->fingerprint;
}

static int count_unloads(struct dl_phdr_info *loaded, size_t size, void *count)
{
    (void)size;
    *(uint64_t *)count = loaded->dlpi_subs;
    return 1;
}

/* A sweep takes time in the square of the number of modules, so it needs a reason. */
void tw_modules_sweep(void (*gone)(struct tw_module *module))
{
    static uint64_t swept_unloads;
    uint64_t unloads = 0;
    TW_STORE(barren, 0);
    dl_iterate_phdr(count_unloads, &unloads);
    if (unloads == TW_LOAD(swept_unloads))
        return;
    for (struct tw_module *module = tw_modules(); module; module = module->next)
        if (!TW_LOAD(module->gone) && !dl_iterate_phdr(is_module, module)) {
            TW_STORE(module->gone, true);
            gone(module);
        }
    TW_STORE(swept_unloads, unloads);
}
