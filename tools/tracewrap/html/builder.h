/* One attempt at the page's profile, and what the files that write its parts share. */
#ifndef TW_HTML_BUILDER_H
#define TW_HTML_BUILDER_H

#include "html/html.h"
#include "schema/tables.h"
#include "json/parts.h"

enum {
    TW_HTML_MOST_NODES = 32768,
    TW_HTML_MOST_ROWS = 512 /* of locks, waits, regions and counters */
};

struct tw_html_builder {
    const struct tw_model *model;
    struct tw_html_choice *choice;
    struct tw_source_finder *sources;
    int divisor;    /* of every limit */
    int *functions; /* an array of those that have been named */
    int *places;    /* by function: 1 + its index in that */
    json_t *left_out;
};

/* Text cut to a length; and FILE:LINE, or else the other text. */
json_t *tw_html_text(const char *whole);
json_t *tw_html_where(const char *file, int line, const char *otherwise);

/* Adds to `object`, and returns it, the columns of a row that `keys` names, with spaces between.
 * The page's own keys are those that it indexes or words differently from the report's JSON. */
json_t *tw_html_with_columns(struct tw_html_builder *builder, json_t *object,
                             const struct tw_table_schema *table, const void *row,
                             const char *keys);

/* How many of `count` things there is room for. Notes the rest as left out. */
int tw_html_fit(struct tw_html_builder *builder, const char *noun, ptrdiff_t count, int most);

/* The page's index for a function, or for that of a node. TW_NONE stays so. */
int tw_html_function(struct tw_html_builder *builder, int function);
int tw_html_function_at(struct tw_html_builder *builder, int node);

/* A subject about a function, or about none, for that row of a table. */
struct tw_html_subject tw_html_row_about(int work, ptrdiff_t row);

/* Asks the timeline for a moment that shows the subject. Returns the index of its place there. */
int tw_html_place(struct tw_html_builder *builder, struct tw_html_subject subject);

/* The numbers below `count`, in the order that `compare` gives. The caller frees them. */
int *tw_sorted_indices(ptrdiff_t count, int (*compare)(const void *, const void *, void *),
                       void *all);

/* profile_calls.c */
json_t *tw_html_nodes(struct tw_html_builder *builder);
json_t *tw_html_functions(struct tw_html_builder *builder);
json_t *tw_html_lines(struct tw_html_builder *builder);

/* profile_source.c */
json_t *tw_html_loops(struct tw_html_builder *builder);
json_t *tw_html_sources(struct tw_html_builder *builder);

/* profile_over_time.c. A finding that is not about steps has an empty one. */
json_t *tw_html_intervals(struct tw_html_builder *builder);
json_t *tw_html_steps(struct tw_html_builder *builder);
struct tw_interval tw_html_step_of(const struct tw_model *model, const struct tw_finding *finding);

/* profile_devices.c */
json_t *tw_html_devices(struct tw_html_builder *builder);
json_t *tw_html_commands(struct tw_html_builder *builder);

/* profile_ending.c */
json_t *tw_html_ending(struct tw_html_builder *builder);

/* profile_waits.c */
json_t *tw_html_threads(struct tw_html_builder *builder);
json_t *tw_html_locks(struct tw_html_builder *builder);
json_t *tw_html_waits(struct tw_html_builder *builder);
json_t *tw_html_openmp(struct tw_html_builder *builder);

#endif
