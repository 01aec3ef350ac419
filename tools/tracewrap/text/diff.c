#include "text/diff.h"

#include <math.h>

#include "base/units.h"
#include "common/names.h"

static struct tw_number signed_seconds(const double time_s[TW_SIDES])
{
    struct tw_number number;
    double change_s = time_s[TW_NEW] - time_s[TW_BASE];
    snprintf(number.text, sizeof number.text, "%c%.30s", change_s < 0 ? '-' : '+',
             tw_seconds(fabs(change_s)).text);
    return number;
}

static struct tw_number signed_percent(const double time_s[TW_SIDES])
{
    struct tw_number number = {"new"};
    double change_s = time_s[TW_NEW] - time_s[TW_BASE];
    if (time_s[TW_BASE] > 0)
        snprintf(number.text, sizeof number.text, "%c%.30s", change_s < 0 ? '-' : '+',
                 tw_percent(fabs(change_s), time_s[TW_BASE]).text);
    return number;
}

static char *headline(const struct tw_comparison *comparison)
{
    static const char *const evidence[] = {
        [TW_NOISE] = "That is within the noise.",
        [TW_REAL] = "That is beyond the noise.",
        [TW_UNTESTED] =
            "To tell that from noise, give three or more runs a side, or a --region that repeats."};
    const double *time_s = comparison->time_s;
    char *text = comparison->region
                     ? tw_format("The mean %s \"%s\"",
                                 comparison->by_cpu ? "CPU time of a pass of" : "pass of",
                                 comparison->region)
                     : tw_format(comparison->by_cpu ? "CPU time" : "Wall time");
    tw_append(&text, " went from %s to %s (%s). %s", tw_seconds(time_s[TW_BASE]).text,
              tw_seconds(time_s[TW_NEW]).text, signed_percent(time_s).text,
              evidence[comparison->evidence]);
    return text;
}

static char *judgement_text(const struct tw_comparison *comparison, double limit)
{
    switch (tw_judge(comparison, limit)) {
    case TW_REGRESSES:
        return tw_format("REGRESSION: the limit is %g%%.", limit);
    case TW_LACKED_CPU:
        return tw_format("No regression above %g%% in the work itself.", limit);
    case TW_CANNOT_JUDGE:
        return tw_format("FAILED: an incomplete run cannot be held to the limit of %g%%.", limit);
    default:
        if (comparison->time_s[TW_NEW] > comparison->time_s[TW_BASE] * (1 + limit / 100))
            return tw_format("That is over the limit of %g%%, but passes, since the times scatter "
                             "too much to tell. More runs would settle it.",
                             limit);
        return tw_format("No regression above %g%%.", limit);
    }
}

/* Takes over the text. */
static void print_plain(const struct tw_terminal *terminal, char *text)
{
    tw_terminal_paragraph(terminal, TW_PLAIN, "", text);
}

static void print_verdict(const struct tw_comparison *comparison, double limit,
                          const struct tw_terminal *terminal)
{
    const double *time_s = comparison->time_s, *median_s = comparison->median_pass_s;
    const int *ranks = comparison->ranks, *runs = comparison->runs;
    enum tw_side slower = time_s[TW_NEW] > time_s[TW_BASE] ? TW_NEW : TW_BASE;
    enum tw_judgement judgement = tw_judge(comparison, limit);
    tw_terminal_paragraph(terminal, TW_BOLD, "", headline(comparison));
    if (!isnan(limit))
        tw_terminal_paragraph(terminal,
                              judgement == TW_REGRESSES || judgement == TW_CANNOT_JUDGE ? TW_ALERT
                                                                                        : TW_PLAIN,
                              "", judgement_text(comparison, limit));
    if (comparison->lacked_cpu)
        print_plain(
            terminal,
            tw_format(
                "Most of the change is a lack of CPU: threads of the %s runs had none for %s, "
                "against %s. The work itself changed by %s. The tables include that time, unless "
                "you give --cpu.",
                slower == TW_NEW ? "new" : "base", tw_seconds(comparison->no_cpu_s[slower]).text,
                tw_seconds(comparison->no_cpu_s[!slower]).text,
                signed_percent(comparison->work_s).text));
    if (median_s[TW_BASE] > 0 && median_s[TW_NEW] > 0)
        print_plain(
            terminal,
            tw_format(
                "The median pass went from %s to %s (%s). The tables have means for one pass.",
                tw_seconds(median_s[TW_BASE]).text, tw_seconds(median_s[TW_NEW]).text,
                signed_percent(median_s).text));
    if (runs[TW_BASE] > 1 || runs[TW_NEW] > 1)
        print_plain(terminal, tw_format("Each time is the median over a side's runs, %d and %d.",
                                        runs[TW_BASE], runs[TW_NEW]));
    if (ranks[TW_BASE] != ranks[TW_NEW] && time_s[TW_NEW] > 0 && !comparison->by_cpu)
        print_plain(terminal,
                    tw_format("From %.0f to %.0f ranks, the speed-up is %.2f of an ideal %.2f. "
                              "`tracewrap scaling` says why.",
                              fmax(1, ranks[TW_BASE]), fmax(1, ranks[TW_NEW]),
                              time_s[TW_BASE] / time_s[TW_NEW],
                              fmax(1, ranks[TW_NEW]) / fmax(1, ranks[TW_BASE])));
    TW_EACH (warning, comparison->warnings)
        tw_terminal_paragraph(terminal, TW_ALERT, "! ", tw_format("%s", *warning));
}

static int up_to_parameters(const char *name)
{
    struct tw_span stem = tw_name_stem(name);
    return (int)(stem.start + stem.length - name);
}

static char *joined(const char **path, bool with_parameters)
{
    char *text = NULL;
    TW_EACH (name, path)
        tw_append(&text, "%s%.*s", text ? " > " : "",
                  with_parameters ? (int)strlen(*name) : up_to_parameters(*name), *name);
    return text;
}

/* Paths differ at their ends. So a long one loses its parameters, and then its beginning. */
static char *path_text(const char **path, int room)
{
    char *text = joined(path, true);
    if (arrlen(path) < 2 || (int)strlen(text) <= room)
        return text;
    free(text);
    text = joined(path, false);
    int length = (int)strlen(text), last = up_to_parameters(arrlast(path)) + (int)strlen(" > ");
    if (length <= room)
        return text;
    const char *kept = text + length - (room - 2 > last ? room - 2 : last);
    while ((*kept & 0xc0) == 0x80) /* within a character */
        kept++;
    char *shorter = tw_format("..%s", kept);
    free(text);
    return shorter;
}

static void print_differences(const struct tw_comparison *comparison, enum tw_subject subject,
                              const struct tw_terminal *terminal, int top)
{
    enum { /* the width of what comes before a name */
        NUMBERS = 38,
        RANKED_NUMBERS = 52
    };
    static const char *const headings[] = {"Functions, by their own time", "Call paths", "Waits"};
    static const struct tw_column alone[] = {{"change", false, 0}, {"by", false, 1},
                                             {"base", false, 2},   {"new", false, 3},
                                             {"name", true, 0},    {0}};
    static const struct tw_column ranked[] = {{"change", false, 0},
                                              {"by", false, 1},
                                              {"base", false, 3},
                                              {"new", false, 4},
                                              {"slowest rank", false, 2},
                                              {"name", true, 0},
                                              {0}};
    bool has_ranks = comparison->ranks[TW_BASE] > 1 || comparison->ranks[TW_NEW] > 1;
    struct tw_grid grid = {has_ranks ? ranked : alone, NULL};
    const struct tw_difference *list = comparison->differences[subject];
    int shown = 0;
    for (; shown < arrlen(list) && shown < top && list[shown].evidence != TW_NOISE; shown++) {
        const struct tw_difference *each = &list[shown];
        char *name =
            path_text(each->path, terminal->width - (has_ranks ? RANKED_NUMBERS : NUMBERS));
        TW_CELL(&grid, signed_seconds(each->sum_s));
        TW_CELL(&grid, signed_percent(each->sum_s));
        TW_CELL(&grid, tw_seconds(each->sum_s[TW_BASE]));
        TW_CELL(&grid, tw_seconds(each->sum_s[TW_NEW]));
        if (has_ranks)
            TW_CELL(&grid, signed_seconds(each->slowest_s));
        tw_grid_cell(&grid, "%s", name);
        free(name);
    }
    if (!shown && subject != TW_OF_FUNCTION)
        return;
    tw_terminal_heading(terminal, headings[subject]);
    tw_grid_print(&grid, terminal);
    if (!shown)
        tw_terminal_paragraph(terminal, TW_PLAIN, "  ",
                              tw_format("None has changed beyond the noise."));
    else if (shown < arrlen(list) && list[shown].evidence != TW_NOISE)
        tw_terminal_paragraph(terminal, TW_DIM, "  ", tw_format("--top N shows more"));
}

void tw_diff_text(const struct tw_comparison *comparison, double limit,
                  const struct tw_terminal *terminal, int top)
{
    print_verdict(comparison, limit, terminal);
    for (int subject = 0; subject < TW_SUBJECTS; subject++)
        print_differences(comparison, subject, terminal, top);
}
