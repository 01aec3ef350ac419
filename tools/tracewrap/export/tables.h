/* A run as tables, which csv and sqlite share. docs/export.md has the columns. */
#ifndef TW_EXPORT_TABLES_H
#define TW_EXPORT_TABLES_H

#include "export/export.h"

struct tw_cell {
    enum {
        TW_CELL_NULL,
        TW_CELL_INTEGER,
        TW_CELL_REAL, /* finite */
        TW_CELL_TEXT
    } type;
    union {
        int64_t integer;
        double real;
        const char *text;
    };
};

enum tw_table_id {
    TW_TABLE_RUN,
    TW_TABLE_WARNINGS,
    TW_TABLE_FINDINGS,
    TW_TABLE_PROCESSES,
    TW_TABLE_THREADS,
    TW_TABLE_FUNCTIONS,
    TW_TABLE_PATHS,
    TW_TABLE_LINES,
    TW_TABLE_METRICS,
    TW_TABLE_LOCKS,
    TW_TABLE_WAITS,
    TW_TABLE_TRAFFIC,
    TW_TABLE_SERIES,
    TW_TABLE_CALLS, /* this and the rest are the timeline */
    TW_TABLE_STALLS,
    TW_TABLE_MESSAGES,
    TW_TABLE_COLLECTIVES,
    TW_TABLE_READINGS,
    TW_TABLES
};

extern const struct tw_table_schema {
    const char *name;
    const char *columns; /* as in CREATE TABLE: each begins with its name, and ends at a comma */
    bool needs_wait_analysis; /* its rows depend on tw_analyse_waits() */
} tw_table_schemas[TW_TABLES];

struct tw_row_writer {
    void *context;
    void (*row)(void *context, enum tw_table_id table, const struct tw_cell *cells, size_t count);
};

/* Gives the writer every row of `table`, or with TW_TABLES those of all. */
void tw_tables_write(const struct tw_export *export, enum tw_table_id table,
                     struct tw_row_writer writer);

#endif
