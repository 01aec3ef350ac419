#include <unistd.h>

#include "cli/commands.h"
#include "common/event_list.h"

int tw_command_events(const struct tw_subcommand *command, int argc, char **argv)
{
    const struct tw_option options[] = {{0}};
    tw_parse_arguments(command, options, argc, argv);
    tw_list_events(STDOUT_FILENO);
    return 0;
}
