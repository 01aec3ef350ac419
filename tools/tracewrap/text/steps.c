/* The section on the program's steps. */
#include "analysis/steps/wording.h"

#include "base/units.h"
#include "text/reports.h"

enum {
    MOST_ROWS = 5
};

void tw_text_steps(const struct tw_model *model, const struct tw_terminal *terminal, int top)
{
    static const struct tw_column columns[] = {{"step", false, 0}, {"at", false, 1},
                                               {"time", false, 0}, {"usual", false, 2},
                                               {"cause", true, 0}, {0}};
    const struct tw_steps *steps = tw_steps_of(model);
    if (!steps)
        return;
    tw_terminal_heading(terminal, "Steps");
    char **sentences = tw_steps_sentences(model);
    TW_EACH (sentence, sentences)
        tw_terminal_paragraph(terminal, TW_PLAIN, "  ", *sentence);
    arrfree(sentences);
    struct tw_grid grid = {columns, NULL};
    for (int i = 0; i < arrlen(steps->slow) && i < top && i < MOST_ROWS; i++) {
        const struct tw_slow_step *slow = &steps->slow[i];
        char *cause = tw_step_cause_text(model, &slow->cause);
        tw_grid_cell(&grid, "%llu", (unsigned long long)slow->number);
        TW_CELL(&grid, tw_seconds(slow->at_s));
        TW_CELL(&grid, tw_seconds(slow->time_s));
        TW_CELL(&grid, tw_seconds(slow->usual_s));
        tw_grid_cell(&grid, "%s", cause);
        free(cause);
    }
    tw_grid_section(&grid, terminal, "Slowest steps (--step N shows one)", 0);
}
