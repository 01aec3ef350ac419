#include "text/diff.h"

#include <math.h>

#include "cli/commands.h"
#include "common/trim.h"
#include "read/run_files.h"
#include "json/json.h"

enum {
    ROWS = 8,
    EXIT_REGRESSION = 1
};

static double read_limit(const char *text)
{
    if (!text)
        return NAN;
    char *copy = tw_format("%s", text), *end;
    double percent = strtod(copy, &end);
    if (end == copy || !(percent >= 0) || isinf(percent) ||
        (*tw_trim(end) && strcmp(tw_trim(end), "%") != 0))
        tw_die("--fail-above takes a percentage, such as 10 or 2.5%%, not \"%s\"", text);
    free(copy);
    return percent;
}

/* As everywhere else, an operand that is a directory of runs stands for the newest. */
static struct tw_model *load_side(const char **paths, bool is_operand, char ***warnings)
{
    struct tw_model *models = NULL;
    char **runs = tw_every_run(paths);
    if (is_operand && arrlen(runs) > 1) {
        arrput(
            *warnings,
            tw_format(
                "Of the %td runs in %s, only the newest is taken. --base and --new take them all.",
                arrlen(runs), *paths));
        tw_free_texts(runs);
        runs = NULL;
        arrput(runs, tw_format("%s", *paths));
    }
    TW_EACH (run, runs)
        tw_load_or_die(arraddnptr(models, 1), *run,
                       (struct tw_selection){.rank = TW_EVERY, .thread = TW_EVERY});
    tw_free_texts(runs);
    return models;
}

int tw_command_diff(const struct tw_subcommand *command, int argc, char **argv)
{
    bool json = false;
    int top = ROWS;
    const char *fail_above = NULL, *latest, **runs[TW_SIDES] = {0};
    struct tw_comparison comparison = {0};
    const struct tw_option options[] = {
        {"base", "the runs, or directories of runs, to compare against", .text = &latest,
         .value_name = "RUN...", .texts = &runs[TW_BASE], .takes_operands = true},
        {"new", "the runs, or directories of runs, to judge", .text = &latest,
         .value_name = "RUN...", .texts = &runs[TW_NEW], .takes_operands = true},
        {"region", "compare the passes of this region or function", .text = &comparison.region,
         .value_name = "NAME"},
        {"cpu", "compare CPU time, not elapsed time", .flag = &comparison.by_cpu},
        {"fail-above", "exit 1 if the time grew by more than this", .text = &fail_above,
         .value_name = "PERCENT"},
        {"top", "rows in each table (default 8)", .number = &top, .least = 1},
        {"json", "print everything, as JSON", .flag = &json},
        {0},
    };
    const char **operands = tw_parse_operands(command, options, argc, argv);
    bool paired = arrlen(operands) == TW_SIDES && !runs[TW_BASE] && !runs[TW_NEW];
    if (!paired && (operands || !runs[TW_BASE] || !runs[TW_NEW]))
        tw_die("diff takes two runs, or --base RUN... --new RUN...; see `tracewrap diff --help`");
    double limit = read_limit(fail_above);
    struct tw_model *sides[TW_SIDES];
    for (int side = 0; side < TW_SIDES; side++) {
        if (paired)
            arrput(runs[side], operands[side]);
        sides[side] = load_side(runs[side], paired, &comparison.warnings);
        arrfree(runs[side]);
    }
    arrfree(operands);

    tw_die_if(tw_compare(&comparison, sides));
    struct tw_terminal terminal = tw_terminal_for(stdout);
    if (json)
        tw_diff_json(&comparison, limit, stdout);
    else
        tw_diff_text(&comparison, limit, &terminal, top);
    enum tw_judgement judgement = isnan(limit) ? TW_PASSES : tw_judge(&comparison, limit);
    int status = judgement == TW_CANNOT_JUDGE ? TW_EXIT_ERROR
                 : judgement == TW_REGRESSES  ? EXIT_REGRESSION
                                              : 0;
    tw_comparison_free(&comparison);
    for (int side = 0; side < TW_SIDES; side++) {
        TW_EACH (model, sides[side])
            tw_model_free(model);
        arrfree(sides[side]);
    }
    return status;
}
