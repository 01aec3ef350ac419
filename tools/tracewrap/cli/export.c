#include "export/export.h"

#include <math.h>
#include <unistd.h>

#include "analysis/brief_names.h"
#include "analysis/steps/steps.h"
#include "analysis/wait_states.h"
#include "base/printable.h"
#include "base/strings.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "common/trim.h"
#include "export/progress.h"
#include "export/tables.h"
#include "formats.h"
#include "replay/range.h"

enum trait {
    TIMELINE = 1 << 0,      /* shows one, if the run has one */
    NO_TOTALS = 1 << 1,     /* and nothing else */
    WAIT_ANALYSIS = 1 << 2, /* wants model->wait_analysis, and MPI's waits */
    BINARY = 1 << 3,        /* is not for a terminal */
    ONE_TABLE = 1 << 4,     /* has the traits of the table that --table names */
    FOR_PEOPLE = 1 << 5,    /* wants brief names */
};

#define OPTIONAL(name) #name, TW_WRITER_##name, .packages = TW_PACKAGES_##name

static const struct format {
    const char *name;
    void (*write)(const struct tw_export *export);
    unsigned traits;
    enum tw_output_kind output;
    const char *packages; /* without which `write` is NULL */
} formats[] = {
    {"html", tw_export_html, .traits = TIMELINE | WAIT_ANALYSIS | FOR_PEOPLE},
    {OPTIONAL(perfetto), .traits = TIMELINE | NO_TOTALS | BINARY},
    {"chrome", tw_export_chrome, .traits = TIMELINE | NO_TOTALS},
    {OPTIONAL(otf2), .traits = TIMELINE | NO_TOTALS, .output = TW_OUTPUT_OTF2},
    {OPTIONAL(pprof), .traits = BINARY},
    {"folded", tw_export_folded, .traits = 0},
    {"csv", tw_export_csv, .traits = ONE_TABLE},
    {OPTIONAL(sqlite), .traits = TIMELINE | WAIT_ANALYSIS, .output = TW_OUTPUT_FILE},
};
enum {
    FORMATS = sizeof formats / sizeof *formats
};

static const char *format_name(int index)
{
    return index < FORMATS ? formats[index].name : NULL;
}

static const char *table_name(int index)
{
    const struct tw_flat_table *tables = tw_flat_tables();
    return index < arrlen(tables) ? tables[index].schema->name : NULL;
}

/* For the caller to free. */
static char *list_of(const char *lead, const char *(*name)(int index))
{
    char *list = tw_format("%s%s", lead, name(0));
    for (int i = 1; name(i); i++)
        tw_append(&list, "%s%s", name(i + 1) ? ", " : " or ", name(i));
    return list;
}

static int choose(const char *option, const char *text, const char *(*name)(int index))
{
    if (!text)
        tw_die("export needs --%s, which is %s", option, list_of("", name));
    char *copy = tw_format("%s", text), *word = tw_trim(copy);
    int index = 0;
    while (name(index) && strcasecmp(word, name(index)) != 0)
        index++;
    free(copy);
    if (!name(index))
        tw_die("--%s takes %s, not \"%s\"", option, list_of("", name), text);
    return index;
}

static struct format choose_format(const char *name, const char *table, struct tw_export *export)
{
    struct format format = formats[choose("format", name, format_name)];
    if (!format.write)
        tw_die("this tracewrap was built without %s; install %s and run make again", format.name,
               format.packages);
    if (table && !(format.traits & ONE_TABLE))
        tw_die("--table goes with --format csv");
    if (format.traits & ONE_TABLE) {
        export->table = choose("table", table ? table : "functions", table_name);
        const struct tw_flat_table *chosen = &tw_flat_tables()[export->table];
        format.traits |= chosen->is_timeline           ? TIMELINE
                         : chosen->needs_wait_analysis ? WAIT_ANALYSIS
                                                       : 0;
    }
    return format;
}

static bool has_rank(const struct tw_model *model, int rank)
{
    bool found = rank == TW_EVERY;
    TW_EACH (process, model->processes)
        found |= process->rank == rank;
    return found;
}

/* One rank's timeline needs the others', for its clock and the other side of its messages. */
static void load(struct tw_model *model, const char *run, const struct format *format,
                 const struct tw_export *export)
{
    struct tw_selection selection = export->selection;
    bool is_timeline_table = format->traits & ONE_TABLE && format->traits & TIMELINE;
    bool is_only_timeline = format->traits & NO_TOTALS || is_timeline_table;
    if (is_only_timeline)
        selection.rank = TW_EVERY;
    if (format->traits & NO_TOTALS) /* a table's ids must be those of the other tables */
        selection.without_samples = true;
    tw_progress_stage("Reading the run");
    tw_load_or_die(model, run, selection);
    if (!has_rank(model, export->selection.rank))
        tw_die("the run %s has no rank %d", model->run.directory, export->selection.rank);
    if (is_only_timeline && !model->run.timeline_bytes)
        tw_die("%s needs a timeline, and this run has none; record it with TRACE_MODE=trace, or "
               "export its totals as pprof, folded, csv or sqlite",
               is_timeline_table ? "this table" : format->name);
    ptrdiff_t warnings = arrlen(model->run.warnings);
    selection.needs_events = is_only_timeline;
    if (export->from_s > 0 || isfinite(export->to_s))
        tw_die_if(tw_model_narrow(model, selection, export->from_s, export->to_s));
    else
        tw_die_if(tw_find_steps(model, NULL));
    /* What that adds is about totals. */
    while (is_only_timeline && arrlen(model->run.warnings) > warnings)
        free(arrpop(model->run.warnings));
    if (selection.rank != TW_EVERY && format->output == TW_OUTPUT_FILE && model->run.timeline_bytes)
        tw_model_warn(model, tw_format("With --rank, the database has no single messages and no "
                                       "waits between ranks, which need the other ranks."));
    if (format->traits & WAIT_ANALYSIS) {
        tw_progress_stage("Analysing waits");
        tw_die_if(tw_analyse_waits(model, selection, NULL));
    }
    if (format->traits & FOR_PEOPLE)
        tw_make_names_brief(model);
}

/* Most formats have no place for these, and a viewer would show half a run as if it were all. */
static void repeat_warnings(const struct tw_model *model)
{
    TW_EACH (warning, model->run.warnings) {
        char *text = tw_printable(*warning);
        tw_complain("note: %s", text);
        free(text);
    }
}

int tw_command_export(const struct tw_subcommand *command, int argc, char **argv)
{
    struct tw_model model;
    struct tw_source_finder sources = {0};
    struct tw_export export = {
        .model = &model, .sources = &sources, .selection = {.rank = TW_EVERY, .thread = TW_EVERY}};
    const char *name = NULL, *from = NULL, *to = NULL, *shortest = NULL, *table = NULL, *move;
    char *names = list_of("one of: ", format_name),
         *tables = list_of("for csv, one of: ", table_name);
    const struct tw_option options[] = {
        {"format", names, .text = &name, .value_name = "F"},
        {"output", "the file to write, or - for standard output", .text = &export.destination,
         .value_name = "PATH", .letter = 'o'},
        {"rank", "only this MPI rank", .number = &export.selection.rank},
        {"from", "only from this many seconds into the run", .text = &from, .value_name = "S"},
        {"to", "only up to this many", .text = &to, .value_name = "S"},
        {"min-duration", "leave shorter calls out of a timeline", .text = &shortest,
         .value_name = "S"},
        {"table", tables, .text = &table, .value_name = "T"},
        {"no-source", "for html: leave out the text of source files", .flag = &sources.is_off},
        {"source-path", "for html: " TW_SOURCE_PATH_HELP, .text = &move, .value_name = "DIR",
         .texts = &sources.moves},
        {0},
    };
    const char *run = tw_parse_arguments(command, options, argc, argv);
    struct format format = choose_format(name, table, &export);
    tw_check_source_paths(sources.moves);
    free(names);
    free(tables);
    export.from_s = tw_read_time("from", from, 0);
    export.to_s = tw_read_time("to", to, INFINITY);
    export.min_duration_s = tw_read_time("min-duration", shortest, 0);
    if (!export.destination || !*export.destination)
        tw_die("export needs -o and the name of a file, or - for standard output");
    if (export.from_s >= export.to_s)
        tw_die("--to must be later than --from");
    if (shortest && !(format.traits & TIMELINE))
        tw_die("--min-duration cuts a timeline down, and %s has only totals",
               format.traits & ONE_TABLE ? "this table" : format.name);

    struct tw_output output = tw_output_begin(export.destination, format.output);
    if (output.stream && isatty(fileno(output.stream))) {
        if (format.traits & BINARY)
            tw_die("--format %s is not text; give -o the name of a file", format.name);
        tw_progress_end();
    }
    load(&model, run, &format, &export);
    export.out = output.stream;
    export.path = output.draft;
    tw_progress_stage("Writing");
    format.write(&export);
    tw_output_finish(&output);
    tw_progress_end();
    repeat_warnings(&model);
    tw_source_finder_free(&sources);
    tw_model_free(&model);
    return 0;
}
