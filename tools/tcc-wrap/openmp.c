#include "tcc-wrap/openmp.h"

#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#include "tcc-wrap/wrappers.h"
#include "util/program.h"

struct uses {
    bool gomp, libomp, kokkos;
    const char *gomp_input; /* how the link names libgomp, unless only a library needs it */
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

static void note_searched(struct uses *uses, const struct tw_words *line, const char *name)
{
    const char *file = *name == ':' ? name + 1 : tw_format("lib%s.so", name);
    note_library(uses, tw_starts_with(file, "lib") ? file + strlen("lib") : file);
    const char *path = tw_search_libraries(line, file);
    if (path)
        note_dependencies(uses, path);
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
    for (const char **word = line.at; *word; word++) {
        const char *file = basename(*word);
        if (tw_starts_with(*word, "-l") && ((*word)[2] || word[1])) {
            const char *name = (*word)[2] ? *word + 2 : word[1];
            note_searched(&uses, &line, name);
            if (strcmp(name, "gomp") == 0 && !uses.gomp_input)
                uses.gomp_input = "-lgomp";
        } else if (**word != '-' && tw_starts_with(file, "lib") &&
                   (strstr(file, ".so") || strcmp(file + strcspn(file, "."), ".a") == 0)) {
            note_library(&uses, file + strlen("lib"));
            if (tw_starts_with(file, "libgomp.") && !uses.gomp_input)
                uses.gomp_input = *word;
        }
        if (**word != '-' && strstr(file, ".so"))
            note_dependencies(&uses, *word);
    }
    return uses;
}

/* Brings in each wrapper whose name starts with `prefix`, under its real name or for --wrap. */
static void add_wrappers(struct tw_words *flags, const char *prefix, bool exported)
{
    struct tw_words pieces = {0};
    tw_words_add(&pieces, "-Wl");
    for (const struct tw_wrapper *wrapper = tw_wrappers; wrapper->name; wrapper++) {
        const char *name = wrapper->name;
        if (wrapper->family != TW_FAMILY_openmp || !tw_starts_with(name, prefix))
            continue;
        if (exported)
            TW_WORDS_ADD(&pieces, "-u", name);
        else
            TW_WORDS_ADD(&pieces, tw_format("--wrap=%s", name));
    }
    tw_words_add(flags, tw_words_join(&pieces, ','));
    if (exported)
        TW_WORDS_ADD(flags, "-Xlinker", tw_installed("lib/libtracewrap-gomp.a"));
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

void tw_add_openmp_flags(struct tw_words *flags, const struct tw_command *command)
{
    struct uses uses = find_uses(command);
    bool is_static = tw_asks_for_static(&command->expanded) ||
                     (uses.gomp_input && strstr(uses.gomp_input, "libgomp.a"));
    if (uses.kokkos)
        tw_words_add(flags, "-Wl,-u,kokkosp_begin_parallel_for");
    if (uses.libomp)
        add_tool(flags);
    if (uses.gomp)
        add_wrappers(flags, "", !is_static);
    else if (uses.libomp && !is_static) /* see tw_lock_test */
        add_wrappers(flags, "omp_test_", true);
    /* The program may need nothing of libgomp but what the wrappers now define. */
    if (uses.gomp_input && !is_static)
        TW_WORDS_ADD(flags, "-Wl,--push-state,--no-as-needed", "-Xlinker", uses.gomp_input,
                     "-Wl,--pop-state");
}
