#include "tcc-wrap/openmp.h"

#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#include "tcc-wrap/inputs.h"
#include "tcc-wrap/wrappers.h"
#include "util/program.h"

struct uses {
    bool gomp, libomp, kokkos;
    const char *gomp_archive; /* if libgomp is linked from one */
};

/* `name` is what follows "lib" in a library's file name. */
static void note_library(struct uses *uses, const char *name)
{
    const char *stem = tw_format("%.*s", (int)strcspn(name, ".-"), name);
    uses->gomp |= strcmp(stem, "gomp") == 0;
    uses->libomp |= TW_IS_AMONG(stem, "omp", "omp5", "iomp5");
    uses->kokkos |= strstr(stem, "kokkos") != NULL;
}

static bool read_at(int file, void *bytes, size_t size, uint64_t offset)
{
    return pread(file, bytes, size, (off_t)offset) == (ssize_t)size;
}

static void note_needed(struct uses *uses, int file, const ElfW(Shdr) * dynamic, uint64_t strings)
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
static void note_dependencies(struct uses *uses, const char *path)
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

static void note_file(struct uses *uses, const char *path)
{
    if (strcmp(basename(path), "libgomp.a") == 0)
        uses->gomp_archive = path;
    if (tw_is_shared_library(path))
        note_dependencies(uses, path);
}

static void note_searched(struct uses *uses, const struct tw_words *line, const char *name,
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

static struct uses find_uses(const struct tw_command *command)
{
    struct uses uses = {0};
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

static void add_wraps(struct tw_words *flags)
{
    struct tw_words pieces = {0};
    tw_words_add(&pieces, "-Wl");
    for (const struct tw_wrapper *wrapper = tw_wrappers; wrapper->name; wrapper++)
        if (wrapper->family == TW_FAMILY_openmp)
            tw_words_add(&pieces, tw_format("--wrap=%s", wrapper->name));
    tw_words_add(flags, tw_words_join(&pieces, ','));
}

static void add_tool(struct tw_words *flags)
{
    const char *archive = tw_installed("lib/libtracewrap-ompt.a");
    if (access(archive, R_OK) != 0) {
        tw_complain("warning: OpenMP will not be recorded: tracewrap was built without "
                    "omp-tools.h; install libomp-dev and rebuild it");
        return;
    }
    TW_WORDS_ADD(flags, "-Wl,-u,ompt_start_tool,--export-dynamic-symbol=ompt_start_tool",
                 "-Xlinker", archive);
}

void tw_add_openmp_flags(struct tw_link *link, const struct tw_command *command)
{
    struct tw_words *flags = &link->before;
    struct uses uses = find_uses(command);
    bool is_static = tw_asks_for_static(&command->expanded) || uses.gomp_archive;
    if (uses.kokkos)
        tw_words_add(flags, "-Wl,-u,kokkosp_begin_parallel_for");
    if (uses.libomp)
        add_tool(flags);
    if (uses.gomp && is_static)
        add_wraps(flags);
    else if ((uses.gomp || uses.libomp) && !is_static) /* for libomp, see tw_lock_test */
        TW_WORDS_ADD(flags, "-Wl,-u,__tracewrap_gomp,--export-dynamic-symbol=__gmon_start__",
                     "-Xlinker", tw_installed("lib/libtracewrap-gomp.a"));
    /* Or else the functions that only the wrappers call would come from the shared libgomp.
     * Since GCC 15, libgomp also calls a wrapped function of its own. */
    if (uses.gomp_archive)
        TW_WORDS_ADD(&link->after, "-Wl,--start-group", "-Xlinker",
                     tw_installed("lib/libtracewrap.a"), "-Xlinker", uses.gomp_archive,
                     "-Wl,--end-group");
}
