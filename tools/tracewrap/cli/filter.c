#include "cli/commands.h"
#include "text/reports.h"

int tw_command_filter(const struct tw_subcommand *command, int argc, char **argv)
{
    const char *run = tw_parse_arguments(command, (const struct tw_option[]){{0}}, argc, argv);
    struct tw_model model;
    tw_load_or_die(&model, run, (struct tw_selection){.rank = TW_EVERY, .thread = TW_EVERY});
    tw_report_filter(&model, stdout);
    tw_model_free(&model);
    return 0;
}
