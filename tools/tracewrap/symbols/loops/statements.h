/* Which statement of the source each machine loop was made from. */
#ifndef TW_SYMBOLS_LOOPS_STATEMENTS_H
#define TW_SYMBOLS_LOOPS_STATEMENTS_H

#include "symbols/loops/origins.h"
#include "symbols/source_text.h"

struct tw_statement {
    int instance;
    const char *file; /* NULL if it is not known */
    int line, end_line;
    bool is_in_text;  /* a loop was seen to begin on that line */
    bool is_borrowed; /* only the text has it: the lines of the loop's code are all later */
    bool is_certain;  /* that, or the loop's own branch has the line */
};

/* An array, with one for each of the graph's loops. `sources` gives the text of files. */
struct tw_statement *tw_find_statements(const struct tw_flow_graph *graph,
                                        const struct tw_origins *origins,
                                        struct tw_source_cache *sources);

static inline bool tw_is_same_file(const char *a, const char *b)
{
    return a && b && (a == b || strcmp(a, b) == 0);
}

static inline bool tw_is_in_same_text(const struct tw_statement *a, const struct tw_statement *b)
{
    return a->instance == b->instance && tw_is_same_file(a->file, b->file);
}

static inline bool tw_is_same_statement(const struct tw_statement *a, const struct tw_statement *b)
{
    return tw_is_in_same_text(a, b) && a->line == b->line;
}

#endif
