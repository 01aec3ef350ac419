/* The top level of the report's JSON, and with it the list of tables. */
#include "schema/tables.h"

static void report_rows(struct tw_writer *out)
{
    tw_add_row(out, out->model);
}

static void report_columns(struct tw_writer *out, const void *row)
{
    (void)row;
    TW_PUT_RECORD(out, "run", &tw_run_table);
    TW_PUT_LIST(out, "findings", &tw_findings_table);
    TW_PUT_LIST(out, "processes", &tw_processes_table);
    TW_PUT_LIST(out, "threads", &tw_threads_table);
    TW_PUT_LIST(out, "metrics", &tw_metric_totals_table);
    TW_PUT_LIST(out, "functions", &tw_functions_table);
    TW_PUT_LIST(out, "paths", &tw_paths_table);
    TW_PUT_LIST(out, "locks", &tw_locks_table);
    TW_PUT_LIST(out, "openmp", &tw_openmp_table);
    TW_PUT_LIST(out, "waits", &tw_waits_table);
    TW_PUT_RECORD(out, "mpi", &tw_mpi_table);
    TW_PUT_LIST(out, "marks", &tw_marks_table);
    TW_PUT_LIST(out, "counters", &tw_counters_table);
    TW_PUT_LIST(out, "io", &tw_io_table);
    TW_PUT_RECORD(out, "heap", &tw_heap_table);
    TW_PUT_RECORD(out, "steps", &tw_steps_table);
    TW_PUT_RECORD(out, "series", &tw_time_series_table);
    TW_PUT_LIST(out, "loops", &tw_loops_table);
    TW_PUT_LIST(out, "devices", &tw_devices_table);
    TW_PUT_LIST(out, "kernels", &tw_kernels_table);
    TW_PUT_LIST(out, "transfers", &tw_transfers_table);
    TW_OPTIONAL (out, out->model->wait_analysis) {
        TW_PUT_LIST(out, "critical_path", &tw_critical_path_table);
        TW_PUT_RECORD(out, "replay", &tw_replay_table);
        TW_PUT_RECORD(out, "efficiency", &tw_efficiency_table);
        TW_PUT_LIST(out, "placement", &tw_placement_table);
        TW_PUT_RECORD(out, "what_if", &tw_what_if_table);
    }
    /* JSON has these in `report --focus`, in `functions`, and as `marks` and `counters`. */
    if (!out->in_json) {
        TW_PUT_LIST(out, "", &tw_lines_table);
        TW_PUT_LIST(out, "", &tw_metrics_table);
        TW_PUT_LIST(out, "", &tw_series_table);
    }
}

const struct tw_table_schema tw_report_table = {.rows = report_rows, .columns = report_columns};
