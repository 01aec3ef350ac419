#include "tcc-wrap/uses.h"

#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#include "tcc-wrap/inputs.h"
#include "util/program.h"

/* `name` is what follows "lib" in a library's file name. */
static void note_library(struct tw_uses *uses, const char *name)
{
    const char *stem = tw_format("%.*s", (int)strcspn(name, ".-"), name);
    uses->gomp |= strcmp(stem, "gomp") == 0;
    uses->libomp |= TW_IS_AMONG(stem, "omp", "omp5", "iomp5");
    uses->opencl |= strcmp(stem, "OpenCL") == 0;
    uses->kokkos |= strstr(stem, "kokkos") != NULL;
}

static bool read_at(int file, void *bytes, size_t size, uint64_t offset)
{
    return pread(file, bytes, size, (off_t)offset) == (ssize_t)size;
}

static void note_needed(struct tw_uses *uses, int file, const ElfW(Shdr) * dynamic,
                        uint64_t strings)
{
    ElfW(Dyn) entry;
    for (uint64_t at = dynamic->sh_offset;
         read_at(file, &entry, sizeof entry, at) && entry.d_tag != DT_NULL; at += sizeof entry) {
        char name[64] = "";
        if (entry.d_tag == DT_NEEDED &&
            pread(file, name, sizeof name - 1, (off_t)(strings + entry.d_un.d_val)) > 0 &&
            tw_starts_with(name, "lib"))
            note_library(uses, name + strlen("lib"));
    }
}

/* tcc-wrap needs only libc, so it reads the sections itself. */
static void note_dependencies(struct tw_uses *uses, const char *path)
{
    int file = tw_is_regular_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return;
    ElfW(Ehdr) header;
    ElfW(Shdr) section, strings;
    bool is_elf = read_at(file, &header, sizeof header, 0) &&
                  memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
                  header.e_shentsize == sizeof section;
    for (unsigned i = 0; is_elf && i < header.e_shnum; i++)
        if (read_at(file, &section, sizeof section, header.e_shoff + i * sizeof section) &&
            section.sh_type == SHT_DYNAMIC &&
            read_at(file, &strings, sizeof strings,
                    header.e_shoff + section.sh_link * sizeof section))
            note_needed(uses, file, &section, strings.sh_offset);
    close(file);
}

static void note_file(struct tw_uses *uses, const char *path)
{
    if (strcmp(basename(path), "libgomp.a") == 0)
        uses->gomp_archive = path;
    if (tw_is_shared_library(path))
        note_dependencies(uses, path);
}

static void note_searched(struct tw_uses *uses, const struct tw_words *line, const char *name,
                          bool statically)
{
    const char *path = tw_find_library(line, name, statically);
    const char *file = path ? basename(path) : *name == ':' ? name + 1 : tw_format("lib%s", name);
    note_library(uses, tw_starts_with(file, "lib") ? file + strlen("lib") : file);
    if (path)
        note_file(uses, path);
}

static bool bears_on_libraries(const char *word)
{
    return tw_starts_with(word, "-fopenmp") || tw_starts_with(word, "-fno-openmp") ||
           tw_starts_with(word, "-ftree-parallelize-loops") || tw_starts_with(word, "-fopenacc") ||
           TW_IS_AMONG(word, "-qopenmp", "-fiopenmp");
}

/* The command's own words, and then the linker's, as the driver would give them. */
static struct tw_words link_line(const struct tw_command *command)
{
    struct tw_words line = {0}, probe = TW_COMPILER_WITH(command, "-###", "/dev/null");
    bool may_use = false;
    tw_words_add(&line, "");
    for (const char **word = command->expanded.at; word && *word; word++) {
        if (strcmp(*word, "-o") == 0 && word[1]) {
            word++;
            continue;
        }
        tw_words_add(&line, *word);
        if (bears_on_libraries(*word))
            tw_words_add(&probe, *word);
        may_use |= bears_on_libraries(*word) || tw_starts_with(*word, "-l");
    }
    for (const char **word = command->compiler.at; *word; word++)
        may_use |= bears_on_libraries(*word);
    const char *answer = may_use ? tw_words_capture(&probe) : NULL;
    tw_words_split(&line, answer ? answer : "");
    return line;
}

struct tw_uses tw_find_uses(const struct tw_command *command)
{
    struct tw_uses uses = {0};
    struct tw_words line = link_line(command);
    bool statically = tw_asks_for_static(&command->expanded);
    for (const char **word = line.at; *word; word++) {
        const char *file = basename(*word);
        statically = tw_takes_archives_after(*word, statically);
        if (tw_starts_with(*word, "-l") && ((*word)[2] || word[1])) {
            note_searched(&uses, &line, (*word)[2] ? *word + 2 : word[1], statically);
        } else if (**word != '-' && tw_starts_with(file, "lib") &&
                   (strstr(file, ".so") || strcmp(file + strcspn(file, "."), ".a") == 0)) {
            note_library(&uses, file + strlen("lib"));
        }
        if (**word != '-')
            note_file(&uses, *word);
    }
    return uses;
}
