/* Sets up the environment and becomes the program, so signals, streams and status are its own. */
#include <errno.h>
#include <gelf.h>
#include <paths.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands.h"
#include "common/settings.h"
#include "common/trim.h"

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static char *find_program(const char *name)
{
    if (strchr(name, '/')) {
        if (access(name, X_OK) != 0)
            tw_die("cannot run %s: %s", name, strerror(errno));
        if (!is_file(name))
            tw_die("cannot run %s: it is not a file", name);
        return tw_format("%s", name);
    }
    const char *variable = getenv("PATH");
    char *list = tw_format("%s", variable ? variable : _PATH_DEFPATH), *path = NULL;
    for (char *rest = list; rest && !path;) {
        const char *directory = strsep(&rest, ":");
        path = tw_format("%s/%s", *directory ? directory : ".", name);
        if (!is_file(path) || access(path, X_OK) != 0) {
            free(path);
            path = NULL;
        }
    }
    free(list);
    if (!path && is_file(name))
        tw_die("there is no program %s in PATH; for the one in this directory, write ./%s", name,
               name);
    if (!path)
        tw_die("there is no program \"%s\" in PATH", name);
    return path;
}

struct executable {
    bool is_elf, is_dynamic, has_runtime;
    int class, machine;
};

static struct executable read_image(const char *path)
{
    struct executable executable = {0};
    FILE *file = fopen(path, "re");
    elf_version(EV_CURRENT);
    Elf *elf = file ? elf_begin(fileno(file), ELF_C_READ_MMAP, NULL) : NULL;
    GElf_Ehdr header;
    GElf_Phdr segment;
    GElf_Shdr section;
    if (elf && gelf_getehdr(elf, &header)) {
        executable =
            (struct executable){true, .class = gelf_getclass(elf), .machine = header.e_machine};
        for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
            executable.is_dynamic |= segment.p_type == PT_INTERP;
        for (Elf_Scn *each = NULL;
             (each = elf_nextscn(elf, each)) && gelf_getshdr(each, &section);) {
            const char *name = elf_strptr(elf, header.e_shstrndx, section.sh_name);
            executable.has_runtime |= name && strcmp(name, "tw_text") == 0;
        }
    }
    elf_end(elf);
    if (file)
        fclose(file);
    return executable;
}

static void check_program(const char *path)
{
    struct executable executable = read_image(path), own = read_image("/proc/self/exe");
    struct stat status;
    if (stat(path, &status) == 0 && executable.is_elf &&
        ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
         (status.st_mode & S_ISGID && status.st_gid != getgid())))
        tw_die("%s runs as another user or group, so the system lets no library be added to it. "
               "Measure a copy of it",
               path);
    if (executable.is_elf && own.is_elf &&
        (executable.class != own.class || executable.machine != own.machine))
        tw_die("%s is for another processor or word size than tracewrap, which is for " TW_MACHINE,
               path);
    if (executable.is_elf && !executable.is_dynamic && !executable.has_runtime)
        tw_die("%s is linked statically, so no library can be added to it. Link it dynamically, or "
               "rebuild it with tcc-wrap",
               path);
}

static void add_to_list(const char *variable, const char *item, bool in_front)
{
    const char *old = getenv(variable);
    char *list = !old || !*old ? tw_format("%s", item)
                               : tw_format("%s:%s", in_front ? item : old, in_front ? old : item);
    setenv(variable, list, 1);
    free(list);
}

/* LD_PRELOAD splits at spaces, and LD_LIBRARY_PATH does not. */
static void preload(const char *place, const char *name)
{
    char *directory = tw_installed(place), *path = tw_format("%s/%s", directory, name);
    const char *item = strchr(path, ' ') ? name : path, *old = getenv("LD_PRELOAD");
    if (access(path, R_OK) != 0)
        tw_die("cannot read %s: %s", path, strerror(errno));
    if (strchr(path, ':'))
        tw_die("cannot preload %s, since its path has a colon; install tracewrap elsewhere", path);
    if (!old || !strstr(old, item)) {
        if (item == name)
            add_to_list("LD_LIBRARY_PATH", directory, false);
        add_to_list("LD_PRELOAD", item, true);
    }
    free(path);
    free(directory);
}

static void preload_families(const char *families)
{
    char *list = tw_format("%s", families);
    for (char *rest = list; rest;) {
        const char *name = tw_trim(strsep(&rest, ","));
        if (strcasecmp(name, "io") == 0)
            preload("lib/tracewrap", "libtracewrap-io.so");
        else if (strcasecmp(name, "heap") == 0)
            preload("lib/tracewrap", "libtracewrap-heap.so");
        else if (strcasecmp(name, "cuda") == 0)
            preload("lib/tracewrap", "libtracewrap-cuda.so");
        else if (*name && strcasecmp(name, "locks") != 0 && strcasecmp(name, "mpi") != 0 &&
                 strcasecmp(name, "openmp") != 0 && strcasecmp(name, "opencl") != 0)
            tw_die("--wrap takes io, heap and cuda, not \"%s\"; locks, mpi, openmp and opencl are "
                   "always on",
                   name);
    }
    free(list);
}

static void set(const char *option, const char *variable, const char *value)
{
    if (!value)
        return;
    struct tw_settings settings = {0};
    char *copy = tw_format("%s", value);
    for (const struct tw_setting *setting = tw_setting_table; setting->name; setting++)
        if (strcmp(setting->name, variable) == 0 && !setting->parse(&settings, tw_trim(copy)))
            tw_die("--%s takes %s, not \"%s\"", option, setting->accepted, value);
    free(copy);
    setenv(variable, value, 1);
}

/* The program's own options are not ours, even without a --. Each of ours has a value. */
static int count_own_words(int argc, char **argv)
{
    int count = 1;
    while (count < argc && argv[count][0] == '-' && strcmp(argv[count], "--") != 0) {
        const char *word = argv[count];
        bool has_value = word[1] == '-' ? strchr(word, '=') != NULL : strlen(word) > 2;
        count += has_value || count + 1 == argc || strcmp(argv[count + 1], "--") == 0 ? 1 : 2;
    }
    return count;
}

int tw_command_run(const struct tw_subcommand *command, int argc, char **argv)
{
    const char *output = NULL, *name = NULL, *mode = NULL, *events = NULL, *wrap = "";
    const struct tw_option options[] = {
        {"output", "make the run's directory in here (TRACE_OUTPUT)", .text = &output,
         .value_name = "DIR", .letter = 'o'},
        {"name", "that directory's name (TRACE_RUN_NAME)", .text = &name, .value_name = "NAME"},
        {"mode", "TRACE_MODE, one of: sampling, profile, trace or off", .text = &mode,
         .value_name = "MODE"},
        {"events", "sample sources, such as cputime@f1000 (TRACE_EVENTS)", .text = &events,
         .value_name = "LIST"},
        {"wrap", "further families of calls to measure, among io, heap and cuda", .text = &wrap,
         .value_name = "LIST"},
        {0},
    };
    int own = count_own_words(argc, argv);
    const char **operands = tw_parse_operands(command, options, own, argv);
    if (operands)
        tw_die("%s is not an option; see `tracewrap run --help`", operands[0]);
    char **program = argv + own + (own < argc && strcmp(argv[own], "--") == 0);
    if (!*program)
        tw_die("name a program to run, as in `tracewrap run -- ./app`");
    set("output", "TRACE_OUTPUT", output);
    set("name", "TRACE_RUN_NAME", name);
    set("mode", "TRACE_MODE", mode);
    set("events", "TRACE_EVENTS", events);
    char *path = find_program(*program);
    check_program(path);
    preload_families(wrap);
    preload("lib", "libtracewrap-preload.so");
    /* A program with AddressSanitizer would stop, on finding another library before its own. */
    add_to_list("ASAN_OPTIONS", "verify_asan_link_order=0", true);
    execvp(path, program);
    tw_die("cannot run %s: %s", path,
           errno == ENOENT ? "its interpreter is missing" : strerror(errno));
}
