/* The default report. Its parts are printed into memory, the most important first, and each is kept
 * if there are lines left for it. */
#include <limits.h>

#include "base/units.h"
#include "profile/wait_analysis.h"
#include "text/reports.h"
#include "text/status.h"

enum {
    MOST_LINES = 60,
    MOST_FINDINGS = 4,
    TABLE_ROWS = 4,
    FEWEST_FUNCTIONS = 5,
    MOST_FUNCTIONS = 8,
};

/* The places on the screen, from the top. */
enum place {
    HEAD,
    FINDINGS,
    FUNCTIONS,
    TABLES,
    TRUST,
    NEXT,
    PLACES
};

struct screen {
    const struct tw_model *model;
    int top;
    int room; /* lines */
    char *texts[PLACES];
    tw_section **tried; /* an array */
    struct tw_text_buffer buffer;
    struct tw_terminal draft; /* prints into that */
};

/* ---- Fitting ---- */

static const struct tw_terminal *begin_part(struct screen *screen)
{
    screen->draft.out = tw_text_buffer_begin(&screen->buffer);
    return &screen->draft;
}

static int count_lines(const char *text)
{
    int lines = 0;
    for (; (text = strchr(text, '\n')); text++)
        lines++;
    return lines;
}

static bool keep_if_it_fits(struct screen *screen, enum place place)
{
    char *text = tw_text_buffer_finish(&screen->buffer);
    bool fits = count_lines(text) <= screen->room;
    if (fits) {
        screen->room -= count_lines(text);
        tw_append(&screen->texts[place], "%s", text);
    }
    free(text);
    return fits;
}

/* For what must always be there. Callers' `most` lines add up to less than the screen has. */
static void keep_up_to(struct screen *screen, enum place place, int most)
{
    char *text = tw_text_buffer_finish(&screen->buffer), *end = strchr(text, '\0');
    bool is_cut = !screen->top && count_lines(text) > most;
    if (is_cut) {
        end = text;
        for (int line = 1; line < most; line++)
            end = strchr(end, '\n') + 1;
    }
    tw_append(&screen->texts[place], "%.*s", (int)(end - text), text);
    if (is_cut)
        tw_append(&screen->texts[place], "%s  ... (see --all)\n",
                  screen->draft.colour ? "\033[0m" : "");
    screen->room -= is_cut ? most : count_lines(text);
    free(text);
}

/* ---- Tables ---- */

static tw_section *table_for(const struct tw_finding *finding)
{
    switch (finding->kind) {
    case TW_FINDING_LATE_RANK:
    case TW_FINDING_RANKS_IN_TURN:
    case TW_FINDING_RANK_JITTER:
        return tw_text_waits;
    case TW_FINDING_UNEVEN_RANKS:
        return tw_text_spreads;
    case TW_FINDING_MPI:
    case TW_FINDING_TINY_MESSAGES:
        return tw_text_mpi_paths;
    case TW_FINDING_LATE_THREAD:
    case TW_FINDING_SERIAL:
    case TW_FINDING_SMALL_REGIONS:
        return tw_text_openmp;
    case TW_FINDING_THREAD_JITTER:
        return finding->call ? tw_text_locks : tw_text_openmp;
    case TW_FINDING_LOCK:
    case TW_FINDING_BARRIER:
        return tw_text_locks;
    case TW_FINDING_WAITING_POOL:
        return tw_text_awaited;
    case TW_FINDING_IDLE_WORKERS:
        return tw_text_threads;
    case TW_FINDING_SMALL_LAUNCHES:
        return tw_text_device_waits;
    case TW_FINDING_IDLE_DEVICE:
        return tw_text_idle_devices;
    case TW_FINDING_SLOWDOWN:
    case TW_FINDING_SLOW_STEP:
        return tw_text_steps;
    case TW_FINDING_SCALAR_LOOP:
    case TW_FINDING_NARROW_VECTORS:
        return tw_text_loops;
    default:
        return finding->reason == TW_REASON_NO_CPU ? tw_text_threads
               : finding->line                     ? tw_text_loops
                                                   : NULL;
    }
}

/* A table that does not fit is tried with fewer rows. */
static void add_table(struct screen *screen, tw_section *section)
{
    TW_EACH (tried, screen->tried)
        if (*tried == section)
            return;
    arrput(screen->tried, section);
    for (int rows = screen->top ? screen->top : TABLE_ROWS; section && rows > 0; rows /= 2) {
        section(screen->model, begin_part(screen), rows);
        if (keep_if_it_fits(screen, TABLES))
            return;
    }
}

/* Replaces the table, if a longer one fits. */
static void lengthen_functions(struct screen *screen)
{
    int spare = MOST_FUNCTIONS - FEWEST_FUNCTIONS < screen->room ? MOST_FUNCTIONS - FEWEST_FUNCTIONS
                                                                 : screen->room;
    int lines = count_lines(screen->texts[FUNCTIONS]);
    screen->texts[FUNCTIONS][0] = '\0';
    screen->room += lines;
    tw_text_functions(screen->model, begin_part(screen), FEWEST_FUNCTIONS + spare);
    keep_up_to(screen, FUNCTIONS, lines + spare);
}

/* ---- What to type next ---- */

/* As one word for a shell. The caller frees it. */
static char *quoted(const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=%:,./@";
    if (*word && !word[strspn(word, plain)])
        return tw_format("%s", word);
    char *text = tw_format("'");
    for (; *word; word++)
        tw_append(&text, *word == '\'' ? "'\\''" : "%c", *word);
    tw_append(&text, "'");
    return text;
}

/* A line to paste into a shell, with its purpose as a comment if there is room. One with a `value`
 * is left out rather than broken in two. */
static void suggest(const struct tw_terminal *terminal, const char *command, const char *value,
                    const char *run, const char *purpose)
{
    char *text = tw_format("tracewrap %s", command);
    const char *words[] = {value, run};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        char *word = words[i] ? quoted(words[i]) : NULL;
        tw_append(&text, "%s%s", word ? " " : "", word ? word : "");
        free(word);
    }
    int room = terminal->width - (int)strlen("  ") - (int)strlen(text);
    if (room >= (int)(strlen(" # ") + strlen(purpose)))
        tw_append(&text, " # %s", purpose);
    if (room >= 0 || !value)
        tw_terminal_paragraph(terminal, TW_PLAIN, "  ", text);
    else
        free(text);
}

static void print_next(const struct tw_model *model, const struct tw_terminal *terminal,
                       const struct tw_finding *findings, const char *run)
{
    const struct tw_function *work = NULL;
    TW_EACH (finding, findings)
        if (!work && finding->work &&
            (!tw_is_wait(finding->work) || finding->kind == TW_FINDING_MPI))
            work = finding->work;
    tw_terminal_heading(terminal, "Next");
    if (!model->run.complete)
        suggest(terminal, "status", NULL, run, "where each thread stands");
    else if (work)
        suggest(terminal, "report --focus", work->name, run, "its callers and hot lines");
    const struct tw_finding *loop = NULL;
    TW_EACH (finding, findings)
        loop = !loop && finding->line && finding - findings < MOST_FINDINGS ? finding : loop;
    if (loop && model->run.complete)
        suggest(terminal, "report --source", loop->work->name, run, "its lines and loops");
    suggest(terminal, "report --all", NULL, run, "every finding and table");
}

/* ---- The whole ---- */

/* No table of totals would show these, so they are not crowded out by those that one would. */
static bool is_over_time(const struct tw_finding *finding)
{
    return finding->kind == TW_FINDING_SLOWDOWN || finding->kind == TW_FINDING_SLOW_STEP ||
           finding->kind == TW_FINDING_MEMORY;
}

static bool add_warning(struct screen *screen, ptrdiff_t index)
{
    char **warnings = screen->model->run.warnings;
    if (index >= arrlen(warnings))
        return false;
    tw_text_warning(begin_part(screen), warnings[index]);
    return keep_if_it_fits(screen, TRUST);
}

/* Findings and warnings take turns, so that many of the one leave room for the other. */
static void add_the_optional(struct screen *screen, const struct tw_finding *findings)
{
    const struct tw_model *model = screen->model;
    tw_section **tables = NULL;
    int shown = 1, warned = 0;
    screen->room--; /* for the count of warnings that are left out */
    TW_EACH (finding, findings) {
        if (finding - findings >= MOST_FINDINGS && !is_over_time(finding))
            continue;
        if (finding > findings) {
            tw_text_finding(model, begin_part(screen), finding, ++shown);
            if (!keep_if_it_fits(screen, FINDINGS))
                break;
        }
        arrput(tables, table_for(finding));
        warned += add_warning(screen, warned);
    }
    /* A finding may point to a slow host "below". Shared CPUs have a finding that says it all. */
    bool are_cpus_shared = false;
    TW_EACH (misplacement, model->wait_analysis ? model->wait_analysis->misplacements : NULL)
        if (strcmp(misplacement->kind, "slow_host") == 0)
            add_table(screen, tw_text_balance);
        else
            are_cpus_shared = true;
    while (add_warning(screen, warned))
        warned++;
    if (warned < arrlen(model->run.warnings))
        tw_append(&screen->texts[TRUST], "  ! and %td more: see --all\n",
                  arrlen(model->run.warnings) - warned);
    else
        screen->room++;
    add_table(screen, model->devices.list ? tw_text_devices : tw_text_device_waits);
    TW_EACH (table, tables)
        add_table(screen, *table);
    arrfree(tables);
    /* These are there only if the user went out of their way to record them. */
    add_table(screen, tw_text_metrics);
    add_table(screen, tw_text_io_heap);
    add_table(screen, tw_text_regions);
    add_table(screen, tw_text_series);
    if ((model->run.ranks > 1 || model->openmp.regions) && !are_cpus_shared)
        add_table(screen, tw_text_balance);
}

void tw_report_screen(const struct tw_model *model, const struct tw_terminal *terminal, int top,
                      const char *run)
{
    struct screen screen = {model, top, top ? INT_MAX : MOST_LINES, .draft = *terminal};
    struct tw_finding *findings = tw_find(model);
    tw_text_title(model, begin_part(&screen));
    tw_status_lead(model, &screen.draft);
    keep_up_to(&screen, HEAD, 17);
    tw_text_what_if(model, begin_part(&screen));
    keep_up_to(&screen, HEAD, 6);
    tw_text_finding(model, begin_part(&screen), findings, 1);
    keep_up_to(&screen, FINDINGS, 10);
    tw_text_functions(model, begin_part(&screen), top ? top : FEWEST_FUNCTIONS);
    keep_up_to(&screen, FUNCTIONS, 11);
    tw_text_soundness(model, begin_part(&screen));
    keep_up_to(&screen, TRUST, 8);
    print_next(model, begin_part(&screen), findings, run);
    tw_terminal_paragraph(&screen.draft, TW_DIM, "  ", tw_format("Run: %s", model->run.directory));
    keep_up_to(&screen, NEXT, 8);
    add_the_optional(&screen, findings);
    if (!top)
        lengthen_functions(&screen);
    for (int place = 0; place < PLACES; place++) {
        fputs(screen.texts[place] ? screen.texts[place] : "", terminal->out);
        free(screen.texts[place]);
    }
    arrfree(screen.tried);
    tw_findings_free(findings);
}
