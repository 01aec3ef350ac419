/* The outputs, one file each. They only read the model. */
#ifndef TW_TEXT_REPORTS_H
#define TW_TEXT_REPORTS_H

#include "analysis/findings/findings.h"
#include "profile/model.h"
#include "text/terminal.h"

/* The findings, the tables that bear on them, how far to trust the run, and what to type next. With
 * `top` 0, that is at most 60 lines. `run` is the directory as the user gave it, or NULL. */
void tw_report_screen(const struct tw_model *model, const struct tw_terminal *terminal, int top,
                      const char *run);

/* Every finding and every table. */
void tw_report_all(const struct tw_model *model, const struct tw_terminal *terminal, int top);

/* The call tree: its `top` largest paths, and how far to trust the run. */
void tw_report_tree(const struct tw_model *model, const struct tw_terminal *terminal, int top);

/* A filter for --trace-filter. */
void tw_report_filter(const struct tw_model *model, FILE *out);

/* ---- Sections. Each prints nothing if the run has nothing for it. ---- */

typedef void tw_section(const struct tw_model *model, const struct tw_terminal *terminal, int top);

tw_section tw_text_functions, tw_text_regions, tw_text_locks, tw_text_awaited, tw_text_series,
    tw_text_threads, tw_text_steps, tw_text_openmp, tw_text_io_heap;

/* The loops with the most time of their own; those of one function; and, from a tool that cannot
 * find any, a sentence that says so. */
tw_section tw_text_loops;
void tw_text_loops_of(const struct tw_model *model, const struct tw_terminal *terminal,
                      int function, int top);
void tw_text_missing_decoder(const struct tw_terminal *terminal);

/* How busy devices were and what they ran; what the host did while they were idle; and its calls
 * that waited for them. */
tw_section tw_text_devices, tw_text_idle_devices, tw_text_device_waits;

/* Other sources than CPU time, and counters. */
tw_section tw_text_metrics;

/* All that model->wait_analysis adds, and two of those tables. */
tw_section tw_text_wait_states, tw_text_waits, tw_text_balance;
void tw_text_what_if(const struct tw_model *model, const struct tw_terminal *terminal);

/* All tables of MPI's totals, and two of them. */
tw_section tw_text_mpi, tw_text_mpi_paths, tw_text_spreads;

/* ---- Parts that the reports share ---- */

void tw_text_title(const struct tw_model *model, const struct tw_terminal *terminal);

/* Number 1 brings the heading, and may be NULL if there are none. */
void tw_text_finding(const struct tw_model *model, const struct tw_terminal *terminal,
                     const struct tw_finding *finding, int number);

/* "How far to trust it": all of it, the start without the warnings, and one of those. */
void tw_text_trust(const struct tw_model *model, const struct tw_terminal *terminal);
void tw_text_soundness(const struct tw_model *model, const struct tw_terminal *terminal);
void tw_text_warning(const struct tw_terminal *terminal, const char *warning);

/* The cells self, total and calls, and the cell that says where the function is. */
void tw_text_time_cells(struct tw_grid *grid, const struct tw_function *function,
                        const struct tw_times *times);
void tw_text_place_cell(struct tw_grid *grid, const struct tw_function *function);

/* What the marks in those cells mean, if the run has any such. */
void tw_text_legend(const struct tw_model *model, const struct tw_terminal *terminal);

#endif
