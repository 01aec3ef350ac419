/* The outputs, one file each. They only read the model. */
#ifndef TW_TEXT_REPORTS_H
#define TW_TEXT_REPORTS_H

#include "profile/model.h"
#include "text/terminal.h"

/* Findings, the `top` functions and how far to trust the run; then locks, MPI and the rest. */
void tw_report_text(const struct tw_model *model, const struct tw_terminal *terminal, int top);

/* The call tree: its `top` largest paths, and how far to trust the run. */
void tw_report_tree(const struct tw_model *model, const struct tw_terminal *terminal, int top);

/* A filter for --trace-filter. */
void tw_report_filter(const struct tw_model *model, FILE *out);

/* ---- What model->wait_analysis adds to them, if there is one ---- */

void tw_text_what_if(const struct tw_model *model, const struct tw_terminal *terminal);
void tw_text_wait_states(const struct tw_model *model, const struct tw_terminal *terminal, int top);

void tw_text_steps(const struct tw_model *model, const struct tw_terminal *terminal, int top);

/* For the text: MPI calls by path, collectives, messages, and functions over ranks. */
void tw_text_mpi(const struct tw_model *model, const struct tw_terminal *terminal, int top);

/* Files and the heap. */
void tw_text_io_heap(const struct tw_model *model, const struct tw_terminal *terminal, int top);

/* Other sources than CPU time, and counters. */
void tw_text_metrics(const struct tw_model *model, const struct tw_terminal *terminal, int top);

/* ---- Parts that the text and the tree share ---- */

void tw_text_title(const struct tw_model *model, const struct tw_terminal *terminal);
void tw_text_trust(const struct tw_model *model, const struct tw_terminal *terminal);
void tw_text_openmp(const struct tw_model *model, const struct tw_terminal *terminal, int top);

/* The cells self, total and calls, and the cell that says where the function is. */
void tw_text_time_cells(struct tw_grid *grid, const struct tw_function *function,
                        const struct tw_times *times);
void tw_text_place_cell(struct tw_grid *grid, const struct tw_function *function);

/* What the marks in those cells mean, if the run has any such. */
void tw_text_legend(const struct tw_model *model, const struct tw_terminal *terminal);

#endif
