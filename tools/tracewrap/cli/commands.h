/* The subcommands, one file each, and what they share. */
#ifndef TW_CLI_COMMANDS_H
#define TW_CLI_COMMANDS_H

#include <stdbool.h>

#include "profile/load/load.h"

/* An option sets *flag, or reads a whole number of at least `least` into *number. */
struct tw_option {
    const char *name;
    const char *help;
    bool *flag;
    int *number;
    const char **text; /* or it takes any text, which the help calls `value_name` */
    const char *value_name;
    const char ***texts; /* an array that gets each value of a text option, if it may repeat */
    int least;
    bool takes_operands; /* the array also gets the operands that follow the option */
    char letter;         /* a short form, for one with a value */
};

struct tw_subcommand {
    const char *name;
    const char *operands;
    const char *summary;
    int (*run)(const struct tw_subcommand *command, int argc, char **argv);
};

int tw_command_run(const struct tw_subcommand *command, int argc, char **argv);
int tw_command_report(const struct tw_subcommand *command, int argc, char **argv);
int tw_command_export(const struct tw_subcommand *command, int argc, char **argv);
int tw_command_status(const struct tw_subcommand *command, int argc, char **argv);
int tw_command_diff(const struct tw_subcommand *command, int argc, char **argv);
int tw_command_scaling(const struct tw_subcommand *command, int argc, char **argv);
int tw_command_filter(const struct tw_subcommand *command, int argc, char **argv);
int tw_command_events(const struct tw_subcommand *command, int argc, char **argv);
int tw_command_config(const struct tw_subcommand *command, int argc, char **argv);

/* Reads options, which end with a NULL name, and returns the operand, or NULL if there is none.
 * Exits after --help, --version or a mistake. */
const char *tw_parse_arguments(const struct tw_subcommand *command, const struct tw_option *options,
                               int argc, char **argv);

/* The same for any number of operands, which it returns as an array. */
const char **tw_parse_operands(const struct tw_subcommand *command, const struct tw_option *options,
                               int argc, char **argv);

/* An option's seconds, or its number with a unit; `otherwise` for NULL. Exits after a mistake. */
double tw_read_time(const char *option, const char *text, double otherwise);

#define TW_SOURCE_PATH_HELP "where the sources are now, or OLD=NEW; may be repeated"

/* Exits unless each of that option's values leads to a directory. */
void tw_check_source_paths(const char **moves);

void tw_print_version(void);

/* Exits with the message, unless it is NULL. */
void tw_die_if(const char *error);

/* Loads the run that the operand names, or the default one. Exits if it cannot. */
void tw_load_or_die(struct tw_model *model, const char *operand, struct tw_selection selection);

#endif
