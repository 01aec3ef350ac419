#include <math.h>

#include "analysis/brief_names.h"
#include "analysis/steps/steps.h"
#include "analysis/wait_states.h"
#include "cli/commands.h"
#include "common/trim.h"
#include "replay/range.h"
#include "replay/workers.h"
#include "text/focus.h"
#include "text/listing.h"
#include "text/reports.h"
#include "json/json.h"

enum {
    TABLE_ROWS = 10,
    TREE_ROWS = 200
};

/* A name may hold = itself, as operator== does. The caller frees the name. */
static struct tw_change read_change(const char *text)
{
    char *copy = tw_format("%s", text), *equals = strrchr(copy, '='), *end = NULL;
    double percent = equals ? strtod(equals + 1, &end) : NAN;
    if (equals)
        *equals = '\0';
    char *name = tw_format("%s", tw_trim(copy));
    if (!(percent >= 0 && percent <= 1e6) || end == equals + 1 || strcmp(tw_trim(end), "%") != 0 ||
        !*name)
        tw_die("--what-if takes a name and how long it would take, such as solve=50%%, not \"%s\"",
               text);
    free(copy);
    return (struct tw_change){name, percent / 100};
}

static void report_source(const struct tw_model *model, const char *name,
                          struct tw_source_finder *sources, const struct tw_terminal *terminal,
                          bool json)
{
    char *error = NULL;
    struct tw_listing *listings = tw_list_named(model, sources, name, &error);
    tw_die_if(error);
    if (json)
        tw_listings_json(model, listings, terminal->out);
    else
        tw_listings_text(model, listings, terminal);
    tw_listings_free(listings);
}

static void report_focus(struct tw_model *model, const char *name, struct tw_source_finder *sources,
                         const struct tw_terminal *terminal, int top, bool json)
{
    char *error = NULL;
    struct tw_focus *focus = tw_focus_on(model, name, &error);
    tw_die_if(error);
    if (json) {
        tw_focus_json(model, focus, terminal->out);
    } else {
        tw_make_names_brief(model);
        tw_focus_text(model, focus, sources, terminal, top);
    }
    tw_focus_free(focus);
}

static void narrow_to_step(struct tw_model *model, struct tw_selection selection, uint64_t number)
{
    struct tw_step_span span;
    tw_die_if(tw_locate_step(model, number, &span));
    tw_die_if(tw_model_narrow(model, selection, span.from_s, span.to_s));
    if (span.first != span.last)
        TW_WARN(model, "The times of step %llu alone were not kept, so this is steps %llu to %llu.",
                (unsigned long long)number, (unsigned long long)span.first,
                (unsigned long long)span.last);
}

int tw_command_report(const struct tw_subcommand *command, int argc, char **argv)
{
    bool launched = tw_workers_start(argv);
    bool json = false, tree = false, all = false;
    int top = 0, step = -1;
    const char *focus = NULL, *from = NULL, *to = NULL, *what_if, **what_ifs = NULL;
    const char *source = NULL, *move;
    struct tw_source_finder sources = {0};
    struct tw_selection selection = {.rank = TW_EVERY, .thread = TW_EVERY};
    const struct tw_option options[] = {
        {"all", "print every finding, warning and table", .flag = &all},
        {"json", "print everything, as JSON", .flag = &json},
        {"tree", "print the call tree", .flag = &tree},
        {"focus", "print one function's callers, callees, loops and hot lines", .text = &focus,
         .value_name = "NAME"},
        {"source", "print a function's or file's source, with time by line and loop",
         .text = &source, .value_name = "NAME"},
        {"source-path", TW_SOURCE_PATH_HELP, .text = &move, .value_name = "DIR",
         .texts = &sources.moves},
        {"top", "rows in each table (10 with --all), or in the tree (200)", .number = &top,
         .least = 1},
        {"rank", "only this MPI rank", .number = &selection.rank},
        {"thread", "only this thread of each process; the main thread is 0",
         .number = &selection.thread},
        {"from", "only from this many seconds into the run", .text = &from, .value_name = "S"},
        {"to", "only up to this many", .text = &to, .value_name = "S"},
        {"steps", "take this function or region as the program's step", .text = &selection.steps,
         .value_name = "NAME"},
        {"step", "only this step; the first is 0", .number = &step},
        {"what-if", "predict the wall time, for X like solve=50%; may be repeated",
         .text = &what_if, .value_name = "X", .texts = &what_ifs},
        {0},
    };
    const char *run = tw_parse_arguments(command, options, argc, argv);
    double from_s = tw_read_time("from", from, 0), to_s = tw_read_time("to", to, INFINITY);
    struct tw_change *changes = NULL;
    TW_EACH (text, what_ifs)
        arrput(changes, read_change(*text));
    if (from_s >= to_s)
        tw_die("--to must be later than --from");
    if (step >= 0 && (from || to))
        tw_die("--step does not go with --from or --to");
    if (changes && (focus || source || (tree && !json)))
        tw_die("--what-if does not go with --tree, --focus or --source");
    if (source && (focus || tree))
        tw_die("--source does not go with --tree or --focus");
    tw_check_source_paths(sources.moves);

    struct tw_model model;
    tw_load_or_die(&model, run, selection);
    tw_die_if(tw_find_steps(&model, selection.steps));
    if (step >= 0)
        narrow_to_step(&model, selection, (uint64_t)step);
    if (from || to)
        tw_die_if(tw_model_narrow(&model, selection, from_s, to_s));
    if (!focus && !source && (json || !tree))
        tw_die_if(tw_analyse_waits(&model, selection, changes));
    struct tw_terminal terminal = tw_terminal_for(stdout);
    terminal.colour &= !launched; /* a launcher may give it a terminal, wherever the output goes */
    if (!focus && !source && !json)
        tw_make_names_brief(&model);
    if (source)
        report_source(&model, source, &sources, &terminal, json);
    else if (focus)
        report_focus(&model, focus, &sources, &terminal, top ? top : TABLE_ROWS, json);
    else if (json)
        tw_report_json(&model, stdout);
    else if (tree)
        tw_report_tree(&model, &terminal, top ? top : TREE_ROWS);
    else if (all)
        tw_report_all(&model, &terminal, top ? top : TABLE_ROWS);
    else
        tw_report_screen(&model, &terminal, top, run);
    tw_source_finder_free(&sources);
    tw_model_free(&model);
    TW_EACH (change, changes)
        free((char *)change->name);
    arrfree(changes);
    arrfree(what_ifs);
    return 0;
}
