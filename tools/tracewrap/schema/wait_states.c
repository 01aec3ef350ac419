/* What comes from replaying the timelines. docs/json.md describes the keys. */
#include "profile/wait_analysis.h"
#include "schema/tables.h"

static void critical_rows(struct tw_writer *out)
{
    TW_EACH (entry, out->model->wait_analysis->critical)
        tw_add_row(out, entry);
}

static void critical_columns(struct tw_writer *out, const void *row)
{
    const struct tw_critical_function *entry = row;
    TW_PUT_TEXT(out, "name",
                entry->function == TW_NONE ? TW_OUTSIDE_NAME
                                           : out->model->functions[entry->function].name);
    TW_PUT_FUNCTION(out, "function", entry->function);
    TW_PUT_REAL(out, "time_s", entry->time_s);
    TW_OBJECT (out, "most", true) {
        TW_PUT_THREAD(out, entry->thread);
        TW_PUT_REAL(out, "time_s", entry->thread_s);
    }
}

const struct tw_table_schema tw_critical_path_table = {
    .name = "critical_path",
    .row_is = "a function's time on the critical path",
    .rows = critical_rows,
    .columns = critical_columns,
    .needs_wait_analysis = true,
};

static void replay_rows(struct tw_writer *out)
{
    const struct tw_wait_analysis *analysis = out->model->wait_analysis;
    if (analysis->replayed || analysis->is_range)
        tw_add_row(out, analysis);
}

static void replay_columns(struct tw_writer *out, const void *row)
{
    const struct tw_wait_analysis *analysis = row;
    TW_PUT_REAL(out, "from_s", analysis->from_s);
    TW_PUT_REAL(out, "to_s", analysis->to_s);
    TW_PUT_BOOLEAN(out, "whole", !analysis->is_partial && !analysis->is_estimate);
    TW_PUT_INTEGER(out, "clocks", analysis->replayed ? analysis->clocks : 1);
    TW_PUT_REAL(out, "clock_error_s", analysis->clock_error_s);
    TW_PUT_COUNT(out, "unmatched", analysis->unmatched);
    TW_PUT_BOOLEAN(out, "estimated", analysis->is_estimate);
    TW_PUT_REAL(out, "covered_s", tw_covered_seconds(analysis));
    TW_PUT_REAL(out, "share_from_totals", analysis->from_totals);
}

const struct tw_table_schema tw_replay_table = {
    .name = "replay",
    .row_is = "what the analysis of the timeline covers",
    .rows = replay_rows,
    .columns = replay_columns,
    .needs_wait_analysis = true,
};

static void efficiency_rows(struct tw_writer *out)
{
    if (out->model->wait_analysis->efficiency.parties)
        tw_add_row(out, &out->model->wait_analysis->efficiency);
}

static void factor_columns(struct tw_writer *out, struct tw_pop_factors factors)
{
    TW_PUT_REAL(out, "parallel", tw_pop_product(factors));
    TW_PUT_REAL(out, "load_balance", factors.load_balance);
    TW_PUT_REAL(out, "communication", factors.communication);
}

static void efficiency_columns(struct tw_writer *out, const void *row)
{
    const struct tw_efficiency *efficiency = row;
    TW_PUT_REAL(out, "parallel", tw_parallel_efficiency(efficiency));
    TW_PUT_REAL(out, "load_balance", efficiency->load_balance);
    TW_PUT_REAL(out, "communication", efficiency->communication);
    TW_PUT_INTEGER(out, "parties", efficiency->parties);
    TW_PUT_REAL(out, "unblocked", efficiency->unblocked);
    const struct tw_pop *pop = TW_OF_ROW(out, &out->model->wait_analysis->pop);
    TW_OBJECT (out, "hybrid", tw_is_hybrid(pop))
        factor_columns(out, TW_OF_ROW(out, pop->all));
    TW_OBJECT (out, "mpi", tw_is_hybrid(pop))
        factor_columns(out, TW_OF_ROW(out, pop->mpi));
    TW_OBJECT (out, "openmp", tw_is_hybrid(pop))
        factor_columns(out, TW_OF_ROW(out, pop->openmp));
}

const struct tw_table_schema tw_efficiency_table = {
    .name = "efficiency",
    .row_is = "the parallel efficiency, with several ranks or threads",
    .rows = efficiency_rows,
    .columns = efficiency_columns,
    .needs_wait_analysis = true,
};

static void misplaced_rank_rows(struct tw_writer *out)
{
    const struct tw_misplacement *misplacement = out->parent;
    TW_EACH (process, misplacement->processes)
        if (out->model->processes[*process].rank >= 0)
            tw_add_row(out, &out->model->processes[*process]);
}

static void misplaced_rank_columns(struct tw_writer *out, const void *row)
{
    const struct tw_process *process = row;
    TW_PUT_INDEX(out, "rank", process->rank);
}

static const struct tw_table_schema misplaced_ranks_table = {
    .name = "placement_ranks",
    .row_is = "a rank that has such a problem",
    .rows = misplaced_rank_rows,
    .columns = misplaced_rank_columns,
    .parent_column = "placement",
    .is_bare = true,
};

static void placement_rows(struct tw_writer *out)
{
    TW_EACH (misplacement, out->model->wait_analysis->misplacements)
        tw_add_row(out, misplacement);
}

static void placement_columns(struct tw_writer *out, const void *row)
{
    const struct tw_misplacement *misplacement = row;
    TW_PUT_ID(out, misplacement - out->model->wait_analysis->misplacements);
    TW_PUT_TEXT(out, "kind", misplacement->kind);
    TW_PUT_TEXT(out, "host", out->model->processes[*misplacement->processes].host);
    TW_PUT_TEXT(out, "text", misplacement->text);
    TW_PUT_LIST(out, "ranks", &misplaced_ranks_table);
}

const struct tw_table_schema tw_placement_table = {
    .name = "placement",
    .row_is = "a problem with where processes ran",
    .rows = placement_rows,
    .columns = placement_columns,
    .needs_wait_analysis = true,
};

/* Only `tracewrap report` has --what-if, so these two are only in JSON. */

static void change_rows(struct tw_writer *out)
{
    TW_EACH (change, out->model->wait_analysis->changes)
        tw_add_row(out, change);
}

static void change_columns(struct tw_writer *out, const void *row)
{
    const struct tw_change *change = row;
    TW_PUT_TEXT(out, "name", change->name);
    TW_PUT_REAL(out, "factor", change->factor);
}

static const struct tw_table_schema changes_table = {
    .row_is = "a change to predict", .rows = change_rows, .columns = change_columns};

static void what_if_rows(struct tw_writer *out)
{
    if (out->model->wait_analysis->changes)
        tw_add_row(out, out->model->wait_analysis);
}

static void what_if_columns(struct tw_writer *out, const void *row)
{
    const struct tw_wait_analysis *analysis = row;
    TW_PUT_REAL(out, "wall_s", out->model->run.wall_s);
    TW_PUT_REAL(out, "predicted_wall_s", analysis->predicted_wall_s);
    TW_PUT_LIST(out, "changes", &changes_table);
    TW_PUT_BOOLEAN(out, "estimated", analysis->is_estimate);
}

const struct tw_table_schema tw_what_if_table = {
    .row_is = "the prediction of `--what-if`", .rows = what_if_rows, .columns = what_if_columns};
