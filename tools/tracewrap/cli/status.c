#include "text/status.h"

#include <unistd.h>

#include "cli/commands.h"
#include "json/json.h"

enum {
    GROUPS = 8,
    EXIT_DEADLOCK = 1
};

struct look {
    struct tw_model model;
    struct tw_hang hang;
};

static void take_look(struct look *look, const char *run)
{
    tw_load_or_die(
        &look->model, run,
        (struct tw_selection){.rank = TW_EVERY, .thread = TW_EVERY, .without_samples = true});
    look->hang = tw_hang_find(&look->model);
}

static void forget(struct look *look)
{
    tw_hang_free(&look->hang);
    tw_model_free(&look->model);
}

static bool may_be_alive(const struct tw_model *model)
{
    bool alive = false;
    TW_EACH (process, model->processes)
        alive |= process->running || (process->remote && !process->complete);
    return alive;
}

static void take_sure_look(struct look *look, const char *run)
{
    struct look before, after;
    take_look(look, run);
    if (!look->hang.deadlocks || !may_be_alive(&look->model))
        return;
    before = *look;
    take_look(look, before.model.run.directory);
    take_look(&after, before.model.run.directory);
    tw_hang_confirm(&look->hang, &before.hang);
    tw_hang_confirm(&look->hang, &after.hang);
    forget(&before);
    forget(&after);
}

int tw_command_status(const struct tw_subcommand *command, int argc, char **argv)
{
    bool json = false, watch = false, deadlocked;
    int top = GROUPS;
    const struct tw_option options[] = {
        {"json", "print every thread, as JSON", .flag = &json},
        {"watch", "look again every second, until the job ends", .flag = &watch},
        {"top", "groups of threads to show (default 8)", .number = &top, .least = 1},
        {0},
    };
    const char *operand = tw_parse_arguments(command, options, argc, argv);
    char *run = operand ? tw_format("%s", operand) : NULL;
    for (;; sleep(1)) {
        struct look look;
        take_sure_look(&look, run);
        struct tw_terminal terminal = tw_terminal_for(stdout);
        if (watch && !json)
            fputs(isatty(STDOUT_FILENO) ? "\033[H\033[J" : "\n", stdout);
        if (json)
            tw_status_json(&look.model, &look.hang, stdout);
        else
            tw_status_text(&look.model, &look.hang, &terminal, top);
        bool again = watch && may_be_alive(&look.model) && fflush(stdout) == 0;
        deadlocked = look.hang.deadlocks;
        free(run);
        run = again ? tw_format("%s", look.model.run.directory) : NULL; /* not a newer run */
        forget(&look);
        if (!again)
            return deadlocked ? EXIT_DEADLOCK : 0;
    }
}
