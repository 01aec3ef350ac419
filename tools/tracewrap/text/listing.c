/* `report --source`. A bar to the left of the text runs along each loop. */
#include "text/listing.h"

#include <limits.h>

#include "base/printable.h"
#include "base/units.h"
#include "text/reports.h"

enum {
    MOST_BARS = 6
};

static int loops_around(const struct tw_listing *listing, const struct tw_loop **before, int line)
{
    int count = 0, previous = 0;
    for (const struct tw_loop **loop = listing->loops; loop && loop < before; loop++) {
        count += (*loop)->line != previous && (*loop)->line <= line && line <= (*loop)->end_line;
        previous = (*loop)->line;
    }
    return count < MOST_BARS ? count : MOST_BARS;
}

static void print_time(const struct tw_terminal *terminal, double time_s)
{
    fprintf(terminal->out, " %8s", time_s > 0 ? tw_seconds(time_s).text : "");
}

/* Source lines are not cut, since their ends matter. */
static void print_text(const struct tw_terminal *terminal, const char *text)
{
    tw_put_printable(terminal->out, &text, strchr(text, '\0'), INT_MAX - 2);
    fputc('\n', terminal->out);
}

static void print_loop(const struct tw_model *model, const struct tw_terminal *terminal,
                       const struct tw_listing *listing, const struct tw_loop **at)
{
    const struct tw_loop *loop = *at;
    char *summary = tw_loop_summary(loop);
    print_time(terminal, loop->total_s);
    fprintf(terminal->out, " %8s %6s %.*s%s+- loop to line %d, %s of the time: %s%s\n", "", "",
            loops_around(listing, at, loop->line), "||||||", terminal->colour ? "\033[1m" : "",
            loop->end_line, tw_percent(loop->total_s, model->run.active_s).text, summary,
            terminal->colour ? "\033[0m" : "");
    free(summary);
}

static void print_listing(const struct tw_model *model, const struct tw_listing *listing,
                          const struct tw_terminal *terminal)
{
    const struct tw_loop **next = listing->loops, **end = next ? next + arrlen(next) : NULL;
    int widest = 0;
    TW_EACH (loop, listing->loops)
        widest = loops_around(listing, end, (*loop)->line) > widest
                     ? loops_around(listing, end, (*loop)->line)
                     : widest;
    tw_terminal_heading(terminal, listing->file);
    if (listing->problem)
        tw_text_warning(terminal, listing->problem);
    if (!listing->lines) {
        tw_terminal_paragraph(terminal, TW_PLAIN, "  ", tw_format("No sample fell here."));
        return;
    }
    fprintf(terminal->out, " %8s %8s %6s\n", "total", "self", "line");
    TW_EACH (line, listing->lines) {
        for (; next != end && (*next)->line <= line->number; next++)
            print_loop(model, terminal, listing, next);
        int bars = loops_around(listing, end, line->number);
        bool has_text = line->text && *line->text;
        print_time(terminal, line->total_s);
        print_time(terminal, line->self_s);
        fprintf(terminal->out, " %6d%s%-*.*s", line->number, bars || has_text ? " " : "",
                has_text && widest ? widest + 1 : 0, bars, "||||||");
        print_text(terminal, has_text ? line->text : "");
    }
}

void tw_listings_text(const struct tw_model *model, const struct tw_listing *listings,
                      const struct tw_terminal *terminal)
{
    tw_text_title(model, terminal);
    TW_EACH (listing, listings)
        print_listing(model, listing, terminal);
    fputc('\n', terminal->out);
    tw_terminal_paragraph(
        terminal, TW_DIM, "",
        tw_format("These are CPU times, from samples. A total has the untimed "
                  "functions that the line or loop calls, but not the timed ones."));
    tw_text_missing_decoder(terminal);
    tw_text_trust(model, terminal);
}
