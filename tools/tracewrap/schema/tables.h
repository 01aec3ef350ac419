/* The tables that report.c puts together, by the file that declares them. */
#ifndef TW_SCHEMA_TABLES_H
#define TW_SCHEMA_TABLES_H

#include "profile/metrics.h"
#include "schema/schema.h"

/* run.c */
extern const struct tw_table_schema tw_run_table, tw_findings_table, tw_processes_table,
    tw_threads_table;

/* functions.c */
extern const struct tw_table_schema tw_functions_table, tw_paths_table, tw_lines_table;

/* metrics.c. The function adds the keys of a function, node or thread, which only JSON has. */
extern const struct tw_table_schema tw_metrics_table, tw_metric_totals_table;
void tw_metric_keys(struct tw_writer *out, enum tw_measured what, int index);

/* loops.c */
extern const struct tw_table_schema tw_loops_table;

/* values.c */
extern const struct tw_table_schema tw_series_table, tw_marks_table, tw_counters_table;

/* steps.c and intervals.c */
extern const struct tw_table_schema tw_steps_table, tw_time_series_table;

/* waits.c */
extern const struct tw_table_schema tw_locks_table, tw_openmp_table, tw_waits_table;

/* wait_states.c */
extern const struct tw_table_schema tw_critical_path_table, tw_replay_table, tw_efficiency_table,
    tw_placement_table, tw_what_if_table;

/* mpi.c. The functions add the bytes of a function or a node, and a function's `over_ranks`. */
extern const struct tw_table_schema tw_mpi_table;
void tw_bytes_columns(struct tw_writer *out, enum tw_measured what, int index);
void tw_over_ranks_columns(struct tw_writer *out, int function);

/* devices.c */
extern const struct tw_table_schema tw_devices_table, tw_kernels_table, tw_transfers_table;

/* io_heap.c */
extern const struct tw_table_schema tw_io_table, tw_heap_table;

#endif
