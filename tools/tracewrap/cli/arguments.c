#include <getopt.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "cli/commands.h"
#include "common/settings.h"
#include "common/trim.h"
#include "common/version.h"

enum {
    OPERAND = 1,
    HELP = 'h',
    VERSION = 'V',
    FIRST_OPTION = 256
};

void tw_print_version(void)
{
    puts("tracewrap " TW_VERSION);
}

/* The manual and the shells' completion read these lines. */
static void print_option(const struct tw_option *option)
{
    enum {
        HELP_COLUMN = 23
    };
    const char *value = option->number ? "N" : option->text ? option->value_name : "";
    int used = option->letter ? printf("  -%c, ", option->letter) : printf("  ");
    used += printf("--%s %s", option->name, value);
    printf("%*s  %s\n", used < HELP_COLUMN ? HELP_COLUMN - used : 0, "", option->help);
}

static void print_help(const struct tw_subcommand *command, const struct tw_option *options)
{
    printf("Usage: tracewrap %s [OPTION...] %s\n%s.\n\n", command->name, command->operands,
           command->summary);
    if (strstr(command->operands, "RUN"))
        printf(
            "RUN is a run's directory, or a directory of runs, of which the newest is taken.\n%s\n",
            strstr(command->operands, "[RUN]")
                ? "The default is $TRACE_OUTPUT, or else trace.out.\n"
                : "");
    for (; options->name; options++)
        print_option(options);
    print_option(&(struct tw_option){.name = "help", .help = "print this"});
    print_option(&(struct tw_option){.name = "version", .help = "print the version"});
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

const char **tw_parse_operands(const struct tw_subcommand *command, const struct tw_option *options,
                               int argc, char **argv)
{
    struct option *table = getopt_table(options);
    const char **operands = NULL, ***taker = &operands;
    char letters[16] = "-:h";
    for (const struct tw_option *option = options; option->name; option++)
        if (option->letter)
            strncat(letters, (char[]){option->letter, ':'}, 2);
    for (int found; (found = getopt_long(argc, argv, letters, table, NULL)) != -1;) {
        for (int i = 0; options[i].name; i++)
            found = found == options[i].letter ? FIRST_OPTION + i : found;
        if (found == HELP)
            print_help(command, options);
        if (found == VERSION)
            tw_print_version();
        if (found == HELP || found == VERSION)
            exit(0);
        if (found == OPERAND) {
            arrput(*taker, optarg);
            continue;
        }
        if (found < FIRST_OPTION)
            tw_die("%s %s; see `tracewrap %s --help`", argv[optind - 1],
                   found == ':' ? "needs a value" : "is not an option", command->name);
        const struct tw_option *option = &options[found - FIRST_OPTION];
        apply(option, optarg);
        taker = option->takes_operands ? option->texts : &operands;
    }
    for (; optind < argc; optind++)
        arrput(*taker, argv[optind]);
    arrfree(table);
    return operands;
}

const char *tw_parse_arguments(const struct tw_subcommand *command, const struct tw_option *options,
                               int argc, char **argv)
{
    const char **operands = tw_parse_operands(command, options, argc, argv);
    if (arrlen(operands) > (*command->operands ? 1 : 0))
        tw_die("unexpected argument \"%s\"; see `tracewrap %s --help`", arrlast(operands),
               command->name);
    const char *operand = operands ? operands[0] : NULL;
    arrfree(operands);
    return operand;
}

double tw_read_time(const char *option, const char *text, double otherwise)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1}, {"s", 1}, {"ms", 1e-3}, {"us", 1e-6}, {"min", 60}, {"h", 3600}};
    if (!text)
        return otherwise;
    char *copy = tw_format("%s", text), *end;
    double value = strtod(copy, &end), seconds = NAN;
    for (size_t i = 0; end > copy && i < sizeof units / sizeof *units; i++)
        if (strcasecmp(tw_trim(end), units[i].name) == 0)
            seconds = value * units[i].seconds;
    free(copy);
    if (!(seconds >= 0) || isinf(seconds))
        tw_die("--%s takes a time, such as 1.5, 200ms or 3min, not \"%s\"", option, text);
    return seconds;
}

void tw_die_if(const char *error)
{
    if (error)
        tw_die("%s", error);
}

void tw_load_or_die(struct tw_model *model, const char *operand, struct tw_selection selection)
{
    struct tw_settings settings;
    tw_settings_read(&settings, getenv, NULL);
    tw_die_if(tw_model_load(model, operand ? operand : settings.output, selection));
}

void tw_check_source_paths(const char **moves)
{
    TW_EACH (move, moves) {
        const char *equals = strchr(*move, '=');
        char *copy = tw_format("%s", equals ? equals + 1 : *move), *directory = tw_trim(copy);
        struct stat status;
        if (stat(directory, &status) != 0 || !S_ISDIR(status.st_mode))
            tw_die("--source-path takes a directory, or OLD=NEW, and there is no directory \"%s\"",
                   directory);
        free(copy);
    }
}
