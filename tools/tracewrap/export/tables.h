/* The tables in schema/ and those of the timeline, laid flat for CSV and SQLite. */
#ifndef TW_EXPORT_TABLES_H
#define TW_EXPORT_TABLES_H

#include "export/export.h"
#include "schema/schema.h"

struct tw_flat_column {
    char *name;
    enum tw_column_type type;
    const char *references; /* the table whose ids it holds, or NULL */
};

struct tw_flat_table {
    const struct tw_table_schema *schema;
    struct tw_flat_column *columns;           /* an array */
    const struct tw_table_schema **nested_in; /* an array, the outermost first */
    bool is_timeline, needs_wait_analysis;
};

/* An array of all tables, the timeline's last. It is made once and never freed. */
const struct tw_flat_table *tw_flat_tables(void);

struct tw_row_writer {
    void *context;
    /* `table` is an index in tw_flat_tables(). There is a cell for each of its columns. */
    void (*row)(void *context, int table, const struct tw_cell *cells, size_t count);
};

/* Gives the writer every row of the table with that index, or with TW_EVERY those of all. */
void tw_tables_write(const struct tw_export *export, int table, struct tw_row_writer writer);

#endif
