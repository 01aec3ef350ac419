/* A function's machine code, out of a binary. */
#ifndef TW_SYMBOLS_LOOPS_FUNCTION_CODE_H
#define TW_SYMBOLS_LOOPS_FUNCTION_CODE_H

#include "symbols/binary.h"
#include "symbols/loops/flow_graph.h"

struct tw_code_reader;

struct tw_code_reader *tw_code_reader_new(const struct tw_binary *binary);
void tw_code_reader_free(struct tw_code_reader *reader);

/* The function that a piece of code belongs to: that piece itself, unless it is a cold part. */
struct tw_extent tw_owner_of(struct tw_code_reader *reader, struct tw_extent piece);

/* Its graph, with its cold parts and its loops. If it cannot be decoded, that has no instructions.
 */
struct tw_flow_graph tw_read_function(struct tw_code_reader *reader, struct tw_extent function);

#endif
