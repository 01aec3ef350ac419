#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "cli/commands.h"
#include "common/settings.h"
#include "common/version.h"

enum {
    HELP = 'h',
    VERSION = 'V',
    FIRST_OPTION = 256
};

void tw_print_version(void)
{
    puts("tracewrap " TW_VERSION);
}

static void print_help(const struct tw_command *command, const struct tw_option *options)
{
    printf("Usage: tracewrap %s [OPTION...] %s\n%s.\n\n", command->name, command->operands,
           command->summary);
    if (*command->operands)
        puts("RUN is a run's directory, or a directory of runs, of which the newest is taken.\n"
             "The default is $TRACE_OUTPUT, or else trace.out.\n");
    for (; options->name; options++)
        printf("  --%s %-*s %s\n", options->name, 9 - (int)strlen(options->name),
               options->number ? "N"
               : options->text ? options->value_name
                               : "",
               options->help);
    puts("  --help       print this\n  --version    print the version");
}

static void apply(const struct tw_option *option, const char *value)
{
    if (option->flag) {
        *option->flag = true;
        return;
    }
    if (option->text) {
        *option->text = value;
        if (option->texts)
            arrput(*option->texts, value);
        return;
    }
    char *end;
    long number = strtol(value, &end, 10);
    if (end == value || *end || number < option->least || number > INT_MAX)
        tw_die("--%s takes a whole number from %d up, not \"%s\"", option->name, option->least,
               value);
    *option->number = (int)number;
}

static struct option *getopt_table(const struct tw_option *options)
{
    struct option *table = NULL;
    for (int i = 0; options[i].name; i++)
        arrput(table,
               ((struct option){options[i].name, options[i].flag ? no_argument : required_argument,
                                NULL, FIRST_OPTION + i}));
    arrput(table, ((struct option){"help", no_argument, NULL, HELP}));
    arrput(table, ((struct option){"version", no_argument, NULL, VERSION}));
    arrput(table, (struct option){0});
    return table;
}

const char *tw_parse_arguments(const struct tw_command *command, const struct tw_option *options,
                               int argc, char **argv)
{
    struct option *table = getopt_table(options);
    for (int found; (found = getopt_long(argc, argv, ":h", table, NULL)) != -1;) {
        if (found == HELP)
            print_help(command, options);
        if (found == VERSION)
            tw_print_version();
        if (found == HELP || found == VERSION)
            exit(0);
        if (found < FIRST_OPTION)
            tw_die("%s %s; see `tracewrap %s --help`", argv[optind - 1],
                   found == ':' ? "needs a value" : "is not an option", command->name);
        apply(&options[found - FIRST_OPTION], optarg);
    }
    arrfree(table);
    if (argc - optind > (*command->operands ? 1 : 0))
        tw_die("unexpected argument \"%s\"; see `tracewrap %s --help`", argv[argc - 1],
               command->name);
    return argv[optind];
}

void tw_load_or_die(struct tw_model *model, const char *operand, struct tw_selection selection)
{
    struct tw_settings settings;
    tw_settings_read(&settings, getenv, NULL);
    char *error = tw_model_load(model, operand ? operand : settings.output, selection);
    if (error)
        tw_die("%s", error);
}
