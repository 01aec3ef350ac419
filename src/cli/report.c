#include "cli/commands.h"
#include "report/focus.h"
#include "report/reports.h"

enum {
    TABLE_ROWS = 10,
    TREE_ROWS = 200
};

int tw_command_report(const struct tw_command *command, int argc, char **argv)
{
    bool json = false, tree = false;
    int top = 0;
    const char *focus = NULL;
    struct tw_selection selection = {TW_EVERY, TW_EVERY};
    const struct tw_option options[] = {
        {"json", "print everything, as JSON", .flag = &json},
        {"tree", "print the call tree", .flag = &tree},
        {"focus", "print one function's callers, callees and hot lines", .text = &focus,
         .value_name = "NAME"},
        {"top", "rows in each table (default 10), or in the tree (200)", .number = &top,
         .least = 1},
        {"rank", "only this MPI rank", .number = &selection.rank},
        {"thread", "only this thread of each process; the main thread is 0",
         .number = &selection.thread},
        {0},
    };
    const char *run = tw_parse_arguments(command, options, argc, argv);
    struct tw_model model;
    tw_load_or_die(&model, run, selection);
    struct tw_page page = tw_page_for(stdout);
    if (focus)
        tw_report_focus(&model, focus, &page, top ? top : TABLE_ROWS, json);
    else if (json)
        tw_report_json(&model, stdout);
    else if (tree)
        tw_report_tree(&model, &page, top ? top : TREE_ROWS);
    else
        tw_report_text(&model, &page, top ? top : TABLE_ROWS);
    tw_model_free(&model);
    return 0;
}
