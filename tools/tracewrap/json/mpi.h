/* The JSON report's keys for MPI's totals. docs/mpi.md describes them. The caller owns each. */
#ifndef TW_JSON_MPI_H
#define TW_JSON_MPI_H

#include <jansson.h>

#include "profile/model.h"

/* Adds to `object` the bytes of a function, or of a path if that ends in an MPI call. */
json_t *tw_json_with_call_bytes(json_t *object, const struct tw_model *model, int function);
json_t *tw_json_with_path_bytes(json_t *object, const struct tw_model *model, int node);

/* Adds a function's self time over the ranks, if there are any. */
json_t *tw_json_with_spread(json_t *object, const struct tw_model *model, int function);

json_t *tw_json_sizes(const struct tw_model *model);
json_t *tw_json_collectives(const struct tw_model *model);

void tw_json_wait_states(const struct tw_model *model, FILE *out);
void tw_json_io_heap(const struct tw_model *model, FILE *out);

#endif
