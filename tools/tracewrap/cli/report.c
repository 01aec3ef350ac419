#include <math.h>

#include "analysis/brief_names.h"
#include "analysis/steps/steps.h"
#include "analysis/wait_states.h"
#include "cli/commands.h"
#include "common/trim.h"
#include "parallel/children.h"
#include "parallel/launch.h"
#include "replay/range.h"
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

/* What the command line asks for. */
struct report_request {
    const char *run, *focus, *source;
    bool json, tree, all, has_range;
    int top, step, jobs;
    double from_s, to_s;
    struct tw_change *changes; /* an array */
    struct tw_selection selection;
    struct tw_source_finder sources;
};

static void read_request(struct report_request *request, const struct tw_subcommand *command,
                         int argc, char **argv)
{
    const char *from = NULL, *to = NULL, *latest, **what_ifs = NULL;
    const struct tw_option options[] = {
        {"all", "print every finding, warning and table", .flag = &request->all},
        {"json", "print everything, as JSON", .flag = &request->json},
        {"tree", "print the call tree", .flag = &request->tree},
        {"focus", "print one function's callers, callees, loops and hot lines",
         .text = &request->focus, .value_name = "NAME"},
        {"source", "print a function's or file's source, with time by line and loop",
         .text = &request->source, .value_name = "NAME"},
        {"source-path", TW_SOURCE_PATH_HELP, .text = &latest, .value_name = "DIR",
         .texts = &request->sources.moves},
        {"top", "rows in each table (10 with --all), or in the tree (200)", .number = &request->top,
         .least = 1},
        {"rank", "only this MPI rank", .number = &request->selection.rank},
        {"thread", "only this thread of each process; the main thread is 0",
         .number = &request->selection.thread},
        {"from", "only from this many seconds into the run", .text = &from, .value_name = "S"},
        {"to", "only up to this many", .text = &to, .value_name = "S"},
        {"steps", "take this function or region as the program's step",
         .text = &request->selection.steps, .value_name = "NAME"},
        {"step", "only this step; the first is 0", .number = &request->step},
        {"what-if", "predict the wall time, for X like solve=50%; may be repeated", .text = &latest,
         .value_name = "X", .texts = &what_ifs},
        {"jobs", "processes that share a large run (one for each CPU)", .number = &request->jobs,
         .least = 1},
        {0},
    };
    request->run = tw_parse_arguments(command, options, argc, argv);
    request->has_range = from || to;
    request->from_s = tw_read_time("from", from, 0);
    request->to_s = tw_read_time("to", to, INFINITY);
    TW_EACH (text, what_ifs)
        arrput(request->changes, read_change(*text));
    arrfree(what_ifs);
    if (request->from_s >= request->to_s)
        tw_die("--to must be later than --from");
    if (request->step >= 0 && request->has_range)
        tw_die("--step does not go with --from or --to");
    if (request->changes &&
        (request->focus || request->source || (request->tree && !request->json)))
        tw_die("--what-if does not go with --tree or --focus, nor with --source");
    if (request->source && (request->focus || request->tree))
        tw_die("--source does not go with --tree or --focus");
    tw_check_source_paths(request->sources.moves);
}

static void report_whole(struct tw_model *model, const struct report_request *request,
                         const struct tw_terminal *terminal)
{
    int top = request->top;
    if (request->json || !request->tree)
        tw_die_if(tw_analyse_waits(model, request->selection, request->changes));
    if (request->json) {
        tw_report_json(model, terminal->out);
        return;
    }
    tw_make_names_brief(model);
    if (request->tree)
        tw_report_tree(model, terminal, top ? top : TREE_ROWS);
    else if (request->all)
        tw_report_all(model, terminal, top ? top : TABLE_ROWS);
    else
        tw_report_screen(model, terminal, top, request->run);
}

int tw_command_report(const struct tw_subcommand *command, int argc, char **argv)
{
    bool launched = tw_join_launch(argv);
    struct report_request request = {.step = -1,
                                     .selection = {.rank = TW_EVERY, .thread = TW_EVERY}};
    read_request(&request, command, argc, argv);
    tw_set_jobs(request.jobs);

    struct tw_model model;
    tw_load_or_die(&model, request.run, request.selection);
    tw_die_if(tw_find_steps(&model, request.selection.steps));
    if (request.step >= 0)
        narrow_to_step(&model, request.selection, (uint64_t)request.step);
    if (request.has_range)
        tw_die_if(tw_model_narrow(&model, request.selection, request.from_s, request.to_s));
    struct tw_terminal terminal = tw_terminal_for(stdout);
    terminal.colour &= !launched; /* a launcher may give it a terminal, wherever the output goes */
    if (request.source)
        report_source(&model, request.source, &request.sources, &terminal, request.json);
    else if (request.focus)
        report_focus(&model, request.focus, &request.sources, &terminal,
                     request.top ? request.top : TABLE_ROWS, request.json);
    else
        report_whole(&model, &request, &terminal);
    tw_source_finder_free(&request.sources);
    tw_model_free(&model);
    TW_EACH (change, request.changes)
        free((char *)change->name);
    arrfree(request.changes);
    return 0;
}
