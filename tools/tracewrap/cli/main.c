/* tracewrap: reads the runs that instrumented programs record. */
#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "cli/commands.h"

const char tw_program_name[] = "tracewrap";

static const struct tw_subcommand commands[] = {
    {"run", "-- PROGRAM [ARGUMENT...]", "Measures a program that was not rebuilt", tw_command_run},
    {"report", "[RUN]", "Says where a run's time went", tw_command_report},
    {"export", "[RUN]", "Writes a run in a format that other programs read", tw_command_export},
    {"status", "[RUN]", "Says where each thread of a live, hung or killed run stands",
     tw_command_status},
    {"diff", "RUN_A RUN_B", "Says what grew or shrank from one run, or set of runs, to another",
     tw_command_diff},
    {"scaling", "RUN...", "Says why more ranks or threads did not help", tw_command_scaling},
    {"filter", "[RUN]", "Prints a list of functions to leave out of the next build",
     tw_command_filter},
    {"events", "", "Lists the events that can be sampled and counted here", tw_command_events},
    {"config", "", "Shows flags, paths, features and settings", tw_command_config},
};
enum {
    COMMANDS = sizeof commands / sizeof *commands
};

static void print_help(FILE *out)
{
    fputs("Usage: tracewrap COMMAND [OPTION...]\n\n"
          "  tcc-wrap gcc -O2 app.c -o app    # build\n"
          "  ./app                            # run: records into trace.out\n"
          "  tracewrap report                 # read\n\n"
          "Commands, each of which takes --help and --version:\n",
          out);
    for (size_t i = 0; i < COMMANDS; i++)
        fprintf(out, "  %-8s %s\n", commands[i].name, commands[i].summary);
}

static int dispatch(int argc, char **argv)
{
    const char *name = argv[0];
    if (strcmp(name, "--version") == 0) {
        tw_print_version();
        return 0;
    }
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_help(stdout);
        return 0;
    }
    for (size_t i = 0; i < COMMANDS; i++)
        if (strcmp(name, commands[i].name) == 0)
            return commands[i].run(&commands[i], argc, argv);
    tw_die("there is no command \"%s\"; see `tracewrap --help`", name);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    if (argc < 2) {
        print_help(stderr);
        return TW_EXIT_ERROR;
    }
    int status = dispatch(argc - 1, argv + 1);
    if (fflush(stdout) != 0 || ferror(stdout))
        tw_die("cannot write the output: %s", strerror(errno));
    return status;
}
