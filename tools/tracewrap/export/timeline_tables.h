/* The tables that have a row for each event. One replay gives the rows of them all, so their
 * schemas have no `rows`. They are too long for JSON. */
#ifndef TW_EXPORT_TIMELINE_TABLES_H
#define TW_EXPORT_TIMELINE_TABLES_H

#include "export/export.h"
#include "schema/schema.h"

enum tw_timeline_table {
    TW_TABLE_CALLS,
    TW_TABLE_STALLS,
    TW_TABLE_MESSAGES,
    TW_TABLE_COLLECTIVES,
    TW_TABLE_READINGS,
    TW_TABLE_LAUNCHES,
    TW_TIMELINE_TABLES
};

extern const struct tw_table_schema tw_timeline_tables[TW_TIMELINE_TABLES];

typedef void tw_timeline_row(void *context, enum tw_timeline_table table, const void *row);

void tw_timeline_rows(const struct tw_export *export, tw_timeline_row *add_row, void *context);

#endif
