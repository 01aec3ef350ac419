#include "text/scaling.h"

#include "cli/commands.h"
#include "cli/output.h"
#include "html/html.h"
#include "read/run_files.h"
#include "json/json.h"

enum {
    LOSS_ROWS = 10
};

int tw_command_scaling(const struct tw_subcommand *command, int argc, char **argv)
{
    bool json = false;
    int top = LOSS_ROWS;
    const char *page = NULL;
    struct tw_scaling scaling = {0};
    const struct tw_option options[] = {
        {"weak", "the work grows with the ranks and threads, so the time should hold",
         .flag = &scaling.is_weak},
        {"html", "also write a page with the speed-up curve and the losses", .text = &page,
         .value_name = "PATH"},
        {"top", "losses to list (default 10)", .number = &top, .least = 1},
        {"json", "print everything, as JSON", .flag = &json},
        {0},
    };
    const char **operands = tw_parse_operands(command, options, argc, argv);
    if (!operands)
        tw_die("scaling takes runs of different sizes, or a directory of them; see `tracewrap "
               "scaling --help`");
    char **runs = tw_every_run(operands);
    TW_EACH (run, runs) {
        struct tw_model model;
        tw_load_or_die(&model, *run, (struct tw_selection){.rank = TW_EVERY, .thread = TW_EVERY});
        tw_die_if(tw_add_scaled_run(&scaling, &model));
        tw_model_free(&model);
    }
    tw_die_if(tw_find_scaling(&scaling));
    if (page) {
        struct tw_output output = tw_output_begin(page, TW_OUTPUT_STREAM);
        tw_scaling_html(&scaling, output.stream);
        tw_output_finish(&output);
    }
    struct tw_terminal terminal = tw_terminal_for(stdout);
    if (json)
        tw_scaling_json(&scaling, stdout);
    else if (!page || strcmp(page, "-") != 0)
        tw_print_scaling(&scaling, &terminal, top);
    tw_scaling_free(&scaling);
    tw_free_texts(runs);
    arrfree(operands);
    return 0;
}
