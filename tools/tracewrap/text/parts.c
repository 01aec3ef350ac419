#include <math.h>
#include <string.h>

#include "base/units.h"
#include "text/reports.h"

void tw_text_title(const struct tw_model *model, const struct tw_terminal *terminal)
{
    const struct tw_run *run = &model->run;
    size_t processes = arrlenu(model->processes);
    struct tw_number group =
        run->ranks ? tw_counted((uint64_t)run->ranks, "rank") : tw_counted(processes, "process");
    bool grouped = run->ranks || processes > 1;
    tw_terminal_paragraph(terminal, TW_BOLD, "",
                          tw_format("%s: %s, %s%s%s%s", run->program, tw_seconds(run->wall_s).text,
                                    grouped ? group.text : "", grouped ? ", " : "",
                                    tw_counted(model->run.threads, "thread").text,
                                    run->complete ? "" : ", INCOMPLETE"));
}

void tw_text_finding(const struct tw_model *model, const struct tw_terminal *terminal,
                     const struct tw_finding *finding, int number)
{
    char lead[32], indent[32];
    int width = snprintf(lead, sizeof lead, "  %d. ", number);
    snprintf(indent, sizeof indent, "%*s-> ", width, "");
    if (number == 1)
        tw_terminal_heading(terminal, "What to look at");
    if (!finding) {
        tw_terminal_paragraph(
            terminal, TW_PLAIN, "  ",
            tw_format("Nothing: the run has no timed work and no samples of any."));
        return;
    }
    tw_terminal_paragraph(terminal, TW_PLAIN, lead, tw_text_and_gain(model, finding));
    tw_terminal_paragraph(terminal, TW_PLAIN, indent, tw_format("%s", finding->advice));
}

void tw_text_soundness(const struct tw_model *model, const struct tw_terminal *terminal)
{
    const struct tw_run *run = &model->run;
    tw_terminal_heading(terminal, "How far to trust it");
    tw_terminal_paragraph(terminal, run->complete ? TW_PLAIN : TW_ALERT, "  ",
                          tw_trust_text(model));
    char *crowding = tw_crowding_text(model);
    if (crowding)
        tw_terminal_paragraph(terminal, TW_ALERT, "  ", crowding);
}

void tw_text_warning(const struct tw_terminal *terminal, const char *warning)
{
    tw_terminal_paragraph(terminal, TW_ALERT, "  ! ", tw_format("%s", warning));
}

void tw_text_trust(const struct tw_model *model, const struct tw_terminal *terminal)
{
    tw_text_soundness(model, terminal);
    if (model->traffic.timeline_bytes_per_minute > 0)
        tw_terminal_paragraph(
            terminal, TW_PLAIN, "  ",
            tw_format("The timeline grows by %s a minute%s.",
                      tw_bytes(model->traffic.timeline_bytes_per_minute).text,
                      arrlen(model->processes) > 1 ? " in the busiest process" : ""));
    TW_EACH (warning, model->run.warnings)
        tw_text_warning(terminal, *warning);
}

static const char *mark_if_moved(double estimated_s, double measured_s)
{
    return fabs(estimated_s - measured_s) > 0.005 * fmax(estimated_s, measured_s) ? "~" : "";
}

void tw_text_time_cells(struct tw_grid *grid, const struct tw_function *function,
                        const struct tw_times *times)
{
    bool whole = tw_is_fully_timed(function);
    tw_grid_cell(grid, "%s%s", whole ? mark_if_moved(times->estimated_self_s, times->self_s) : "~",
                 tw_seconds(times->estimated_self_s).text);
    tw_grid_cell(grid, "%s%s",
                 whole ? mark_if_moved(times->estimated_inclusive_s, times->inclusive_s) : "~",
                 tw_seconds(times->estimated_inclusive_s).text);
    if (times->calls || whole)
        tw_grid_cell(grid, "%s%s", tw_count(times->calls).text, whole ? "" : "+");
    else
        tw_grid_cell(grid, "-");
}

void tw_text_place_cell(struct tw_grid *grid, const struct tw_function *function)
{
    if (function->file)
        tw_grid_cell(grid, "%s:%d", basename(function->file), function->line);
    else
        tw_grid_cell(grid, "%s",
                     function->kind == TW_KIND_REGION ? "region"
                     : tw_is_command(function)        ? "device"
                     : function->module               ? function->module
                                                      : "");
}

void tw_text_legend(const struct tw_model *model, const struct tw_terminal *terminal)
{
    bool estimated = false;
    TW_EACH (function, model->functions)
        estimated |= !tw_is_fully_timed(function);
    if (estimated)
        tw_terminal_paragraph(
            terminal, TW_DIM, "  ",
            tw_format("~ estimated with samples; + retired, so at least; - sampled only"));
}
