#include "report/export/export.h"

#include <math.h>
#include <unistd.h>

#include "analysis/replay/study.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "common/trim.h"
#include "report/export/progress.h"

enum trait {
    TIMELINE = 1 << 0,  /* shows one, if the run has one */
    NO_TOTALS = 1 << 1, /* and nothing else */
    STUDIED = 1 << 2,   /* wants model->study, and MPI's waits */
    BINARY = 1 << 3,    /* is not for a terminal */
};

static const struct format {
    const char *name;
    void (*write)(const struct tw_export *export);
    unsigned traits;
    enum tw_output_kind output;
    const char *package; /* without which `write` is NULL */
} formats[] = {
    {"folded", tw_export_folded, .traits = 0},
};
enum {
    FORMATS = sizeof formats / sizeof *formats
};

static char *format_names(const char *lead)
{
    char *list = tw_format("%s", lead);
    for (size_t i = 0; i < FORMATS; i++) {
        char *shorter = list;
        list = tw_format("%s%s%s", shorter, i ? ", " : "", formats[i].name);
        free(shorter);
    }
    return list;
}

static const struct format *format_named(const char *text, const char *names)
{
    if (!text)
        tw_die("export needs --format, %s", names);
    char *copy = tw_format("%s", text);
    const struct format *format = formats;
    while (format < formats + FORMATS && strcasecmp(tw_trim(copy), format->name) != 0)
        format++;
    free(copy);
    if (format == formats + FORMATS)
        tw_die("--format takes %s; not \"%s\"", names, text);
    if (!format->write)
        tw_die("this tracewrap was built without %s; install %s and run make again", format->name,
               format->package);
    return format;
}

static void die_if(const char *error)
{
    if (error)
        tw_die("%s", error);
}

static void load(struct tw_model *model, const char *run, const struct format *format,
                 const struct tw_export *export)
{
    tw_progress_stage("Reading the run");
    tw_load_or_die(model, run, export->selection);
    if (format->traits & NO_TOTALS && !model->run.timeline_bytes)
        tw_die("--format %s needs a timeline, and this run has none; record it with "
               "TRACE_MODE=trace, or export its totals as pprof, folded, csv or sqlite",
               format->name);
    if (export->from_s > 0 || isfinite(export->to_s))
        die_if(tw_model_narrow(model, export->selection, export->from_s, export->to_s));
    if (format->traits & STUDIED) {
        tw_progress_stage("Studying waits");
        die_if(tw_study_run(model, export->selection, NULL));
    }
}

int tw_command_export(const struct tw_command *command, int argc, char **argv)
{
    struct tw_model model;
    struct tw_export export = {.model = &model,
                               .selection = {.rank = TW_EVERY, .thread = TW_EVERY}};
    const char *name = NULL, *from = NULL, *to = NULL, *shortest = NULL;
    char *names = format_names("one of ");
    const struct tw_option options[] = {
        {"format", names, .text = &name, .value_name = "F"},
        {"output", "or -o: the file to write, or - for standard output",
         .text = &export.destination, .value_name = "P", .letter = 'o'},
        {"rank", "only this MPI rank", .number = &export.selection.rank},
        {"from", "only from this many seconds into the run", .text = &from, .value_name = "S"},
        {"to", "only up to this many", .text = &to, .value_name = "S"},
        {"min-duration", "leave shorter calls out of a timeline", .text = &shortest,
         .value_name = "S"},
        {0},
    };
    const char *run = tw_parse_arguments(command, options, argc, argv);
    const struct format *format = format_named(name, names);
    free(names);
    export.from_s = tw_read_time("from", from, 0);
    export.to_s = tw_read_time("to", to, INFINITY);
    export.min_duration_s = tw_read_time("min-duration", shortest, 0);
    if (!export.destination || !*export.destination)
        tw_die("export needs -o and the name of a file, or - for standard output");
    if (export.from_s >= export.to_s)
        tw_die("--to must be later than --from");
    if (shortest && !(format->traits & TIMELINE))
        tw_die("--min-duration cuts a timeline down, and --format %s has only totals",
               format->name);

    struct tw_output output = tw_output_begin(export.destination, format->output);
    if (output.stream && isatty(fileno(output.stream))) {
        if (format->traits & BINARY)
            tw_die("--format %s is not text; give -o the name of a file", format->name);
        tw_progress_end();
    }
    load(&model, run, format, &export);
    export.out = output.stream;
    export.path = output.draft;
    tw_progress_stage("Writing");
    format->write(&export);
    tw_output_finish(&output);
    tw_progress_end();
    tw_model_free(&model);
    return 0;
}
