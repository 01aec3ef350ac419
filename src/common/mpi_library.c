#include "common/mpi_library.h"

#include <ar.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mpi_source_version.h"

static const void *part(const struct tw_library *library, size_t offset, size_t size)
{
    return offset <= library->size && size <= library->size - offset ? library->bytes + offset
                                                                     : NULL;
}

/* A section's entries, and the strings that they refer to. */
struct section {
    const void *entries;
    const char *strings;
    size_t size, strings_size;
};

static struct section find_section(const struct tw_library *library, unsigned type)
{
    const ElfW(Ehdr) *file = part(library, 0, sizeof *file);
    if (!file || memcmp(file->e_ident, ELFMAG, SELFMAG) != 0)
        return (struct section){0};
    const ElfW(Shdr) *all = part(library, file->e_shoff, file->e_shnum * sizeof *all);
    for (size_t i = 0; all && i < file->e_shnum; i++) {
        if (all[i].sh_type != type || all[i].sh_link >= file->e_shnum)
            continue;
        const ElfW(Shdr) *names = &all[all[i].sh_link];
        struct section found = {part(library, all[i].sh_offset, all[i].sh_size),
                                part(library, names->sh_offset, names->sh_size), all[i].sh_size,
                                names->sh_size};
        if (found.entries && found.strings && found.strings_size &&
            !found.strings[found.strings_size - 1])
            return found;
    }
    return (struct section){0};
}

static const char *string_at(const struct section *section, size_t offset)
{
    return offset < section->strings_size ? section->strings + offset : "";
}

/* Those whose first `length` bytes are the name's. */
static size_t count_definitions(const struct tw_library *library, const char *name, size_t length)
{
    struct section table = find_section(library, SHT_DYNSYM);
    const ElfW(Sym) *symbols = table.entries;
    size_t count = 0;
    for (size_t i = 0; i < table.size / sizeof *symbols; i++)
        count += symbols[i].st_shndx != SHN_UNDEF &&
                 strncmp(string_at(&table, symbols[i].st_name), name, length) == 0;
    return count;
}

bool tw_library_is_archive(const struct tw_library *library)
{
    return library->size >= SARMAG && memcmp(library->bytes, ARMAG, SARMAG) == 0;
}

bool tw_library_defines(const struct tw_library *library, const char *symbol)
{
    size_t length = strlen(symbol) + 1;
    if (!tw_library_is_archive(library))
        return count_definitions(library, symbol, length) > 0;
    /* The first member lists what the others define. */
    const struct ar_hdr *index = part(library, SARMAG, sizeof *index);
    if (!index || index->ar_name[0] != '/' || memcmp(index->ar_fmag, ARFMAG, 2) != 0)
        return false;
    size_t size = strtoul(index->ar_size, NULL, 10);
    const char *names = part(library, SARMAG + sizeof *index, size);
    return names && memmem(names, size, symbol, length);
}

static const char *soname(const struct tw_library *library)
{
    struct section table = find_section(library, SHT_DYNAMIC);
    const ElfW(Dyn) *entries = table.entries;
    for (size_t i = 0; i < table.size / sizeof *entries; i++)
        if (entries[i].d_tag == DT_SONAME)
            return string_at(&table, entries[i].d_un.d_val);
    return library->path;
}

void tw_mpi_identity(char identity[static NAME_MAX], const struct tw_library *library)
{
    snprintf(identity, NAME_MAX, "%.200s-%zu", basename(soname(library)),
             tw_library_is_archive(library) ? library->size
                                            : count_definitions(library, "PMPI_", strlen("PMPI_")));
}

bool tw_mpi_cache(char directory[static PATH_MAX], const char *identity)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    bool is_chosen = cache && cache[0] == '/';
    return (is_chosen || (home && home[0] == '/')) &&
           snprintf(directory, PATH_MAX,
                    "%s%s/tracewrap/" TW_MACHINE "-" TW_MPI_SOURCE_VERSION "/%s",
                    is_chosen ? cache : home, is_chosen ? "" : "/.cache", identity) < PATH_MAX;
}
