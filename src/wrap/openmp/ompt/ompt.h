/* tracewrap as a tool of LLVM's libomp, alone or beside one other tool. */
#ifndef TW_WRAP_OPENMP_OMPT_OMPT_H
#define TW_WRAP_OPENMP_OMPT_OMPT_H

#include <omp-tools.h>
#include <stdbool.h>

/* ---- callbacks.c ---- */

#define TW_CALLBACK(event, type, parameters, arguments) void tw_on_##event parameters;
#include "wrap/openmp/ompt/callbacks.def"
#undef TW_CALLBACK

/* Before any callback. With another tool, they leave every data slot to it. Returns false if there
 * is no memory for that. */
bool tw_callbacks_init(ompt_function_lookup_t lookup, bool has_other_tool);

/* ---- other_tool.c ---- */

/* The first other tool that agrees to start, or NULL. Unless `recording`, libomp will go on to its
 * own candidates, so those are left to it. */
ompt_start_tool_result_t *tw_other_tool_start(unsigned version, const char *runtime,
                                              bool recording);

#endif
