#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/commands.h"
#include "common/settings.h"
#include "common/version.h"
#include "text/terminal.h"

#define GDB_SUPPORT "share/tracewrap/tracewrap_gdb.py"

static void complain(const char *message)
{
    tw_complain("%s", message);
}

/* Whether the directory could be written to, once made. Makes nothing. */
static bool check_directory(const char *setting, const char *directory)
{
    char *copy = tw_format("%s", directory), *existing = copy;
    struct stat status = {0};
    while (stat(existing, &status) != 0 && errno == ENOENT && strcmp(existing, ".") != 0)
        existing = dirname(existing);
    int error = access(existing, W_OK) != 0 ? errno : S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
    if (error)
        tw_complain("%s=\"%s\" cannot be written to: %s: %s", setting, directory, existing,
                    strerror(error));
    free(copy);
    return !error;
}

static bool check_settings(void)
{
    struct tw_settings settings;
    bool good = tw_settings_read(&settings, getenv, complain) == 0;
    if (settings.mode == TW_MODE_OFF)
        return good;
    good &= check_directory("TRACE_OUTPUT", settings.output);
    return (!settings.scratch[0] || check_directory("TRACE_SCRATCH", settings.scratch)) && good;
}

/* tcc-wrap knows the flags, and tries them on the compiler. */
static int print_flags(const char *which, bool mpi)
{
    static const char script[] =
        "command -v ${2%% *} > /dev/null && exec \"$0\" --trace-print=$1 $2; "
        "echo \"tracewrap: cannot find the compiler $2\" >&2; exit 2";
    const char *compiler = getenv(mpi ? "MPICC" : "CC");
    char *wrapper = tw_installed("bin/tcc-wrap");
    compiler = compiler && *compiler ? compiler : mpi ? "mpicc" : "cc";
    /* The shell splits a compiler of several words, as make would. */
    execl("/bin/sh", "sh", "-c", script, wrapper, which, compiler, NULL);
    tw_die("cannot run %s: %s", wrapper, strerror(errno));
}

static void print_paths(void)
{
    static const struct {
        const char *title, *path, *otherwise;
    } parts[] = {
        {"compiler wrapper", "bin/tcc-wrap", "missing"},
        {"make fragment", "share/tracewrap/trace.mk", "missing"},
        {"GDB extension", GDB_SUPPORT, "missing"},
        {"header", "include/trace.h", "missing"},
        {"runtime", "lib/libtracewrap.a", "missing"},
        {"for libraries", "lib/libtracewrap-stubs.a", "missing"},
        {"Open MPI wrappers", "lib/libtracewrap-openmpi.a",
         "not built: install libopenmpi-dev and run make"},
        {"MPICH wrappers", "lib/libtracewrap-mpich.a",
         "not built: install libmpich-dev and run make"},
        {"other MPI wrappers", "lib/libtracewrap-mpi.a", "not built: run make MPICC=..."},
        {"manual", "share/doc/tracewrap/README.md", "missing"},
    };
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        char *path = tw_installed(parts[i].path);
        printf("  %-18s %s\n", parts[i].title, access(path, F_OK) == 0 ? path : parts[i].otherwise);
        free(path);
    }
}

static void print_all(void)
{
    struct tw_terminal terminal = tw_terminal_for(stdout);
    puts("tracewrap " TW_VERSION " for " TW_MACHINE);
    tw_terminal_heading(&terminal, "Files");
    print_paths();
    tw_terminal_heading(&terminal, "Flags");
    puts("  cc $(tracewrap config --cflags) -c app.c\n"
         "  cc $(tracewrap config --ldflags) app.o $(tracewrap config --libs)");
    tw_terminal_heading(&terminal, "Sample sources");
#define TW_SOURCE(name, help)                                                                      \
    tw_terminal_paragraph(&terminal, TW_PLAIN, "  ", tw_format(#name ": " help));
#include "common/sources.def"
#undef TW_SOURCE
    tw_terminal_heading(&terminal, "Settings");
    for (const struct tw_setting *setting = tw_setting_table; setting->name; setting++) {
        const char *value = getenv(setting->name);
        tw_terminal_paragraph(&terminal, TW_PLAIN, "  ",
                              tw_format("%s=%s%s", setting->name, value ? value : setting->fallback,
                                        value ? "" : " (default)"));
        tw_terminal_paragraph(&terminal, TW_DIM, "      ",
                              tw_format("%s. Takes %s.", setting->meaning, setting->accepted));
    }
    fflush(stdout);
}

int tw_command_config(const struct tw_subcommand *command, int argc, char **argv)
{
    bool check = false, cflags = false, ldflags = false, libs = false, mpi = false,
         makefile = false, gdb = false;
    const struct tw_option options[] = {
        {"check", "print only what is wrong with the settings; exit 2 if anything is",
         .flag = &check},
        {"cflags", "print the flags for compiling with $CC", .flag = &cflags},
        {"ldflags", "print the flags that go before a link's inputs", .flag = &ldflags},
        {"libs", "print the flags that go after them", .flag = &libs},
        {"mpi", "with one of those three: for $MPICC", .flag = &mpi},
        {"mk", "print the path of trace.mk", .flag = &makefile},
        {"gdb", "print the path of the GDB extension", .flag = &gdb},
        {0},
    };
    tw_parse_arguments(command, options, argc, argv);
    if (check + cflags + ldflags + libs + makefile + gdb > 1)
        tw_die("give only one of --check, --cflags, --ldflags, --libs, --mk and --gdb");
    if (mpi && !cflags && !ldflags && !libs)
        tw_die("--mpi goes with --cflags, --ldflags or --libs");
    if (cflags || ldflags || libs)
        return print_flags(cflags ? "cflags" : ldflags ? "ldflags" : "ldlibs", mpi);
    if (makefile || gdb) {
        char *path = tw_installed(gdb ? GDB_SUPPORT : "share/tracewrap/trace.mk");
        puts(path);
        free(path);
        return 0;
    }
    if (!check)
        print_all();
    return check_settings() || !check ? 0 : TW_EXIT_ERROR;
}
