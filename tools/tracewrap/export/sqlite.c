/* Every table, in one SQLite database. */
#include <sqlite3.h>

#include "export/tables.h"

struct database {
    const struct tw_export *export;
    sqlite3 *handle;
    sqlite3_stmt **inserts; /* an array, by table */
};

static void check(const struct database *database, int result)
{
    if (result != SQLITE_OK && result != SQLITE_DONE)
        tw_die("cannot write %s: %s", database->export->destination,
               sqlite3_errmsg(database->handle));
}

/* Frees the text. */
static void execute(const struct database *database, char *sql)
{
    check(database, sqlite3_exec(database->handle, sql, NULL, NULL, NULL));
    free(sql);
}

static void create_table(struct database *database, const struct tw_flat_table *table)
{
    char *create = tw_format("CREATE TABLE %s (", table->schema->name);
    char *insert = tw_format("INSERT INTO %s VALUES (", table->schema->name);
    TW_EACH (column, table->columns) {
        const char *after = column == &arrlast(table->columns) ? ")" : ", ";
        const char *type = column->type == TW_COLUMN_REAL   ? "REAL"
                           : column->type == TW_COLUMN_TEXT ? "TEXT"
                           : column->type == TW_COLUMN_ID   ? "INTEGER PRIMARY KEY"
                                                            : "INTEGER";
        tw_append(&create, "%s %s%s%s%s", column->name, type,
                  column->references ? " REFERENCES " : "",
                  column->references ? column->references : "", after);
        tw_append(&insert, "?%s", after);
    }
    execute(database, create);
    check(database,
          sqlite3_prepare_v2(database->handle, insert, -1, arraddnptr(database->inserts, 1), NULL));
    free(insert);
}

static int bind(sqlite3_stmt *insert, int column, const struct tw_cell *cell)
{
    switch (cell->type) {
    case TW_CELL_INTEGER:
        return sqlite3_bind_int64(insert, column, cell->integer);
    case TW_CELL_REAL:
        return sqlite3_bind_double(insert, column, cell->real);
    case TW_CELL_TEXT:
        return sqlite3_bind_text(insert, column, cell->text, -1, SQLITE_STATIC);
    default:
        return sqlite3_bind_null(insert, column);
    }
}

static void put_row(void *context, int table, const struct tw_cell *cells, size_t count)
{
    struct database *database = context;
    for (size_t i = 0; i < count; i++)
        check(database, bind(database->inserts[table], (int)i + 1, &cells[i]));
    check(database, sqlite3_step(database->inserts[table]));
    check(database, sqlite3_reset(database->inserts[table]));
}

/* Nobody sees the file before it is whole, so it needs no journal, and no locks, which parallel
 * file systems often refuse. The leading ./ keeps a name from being taken for a URI. */
void tw_export_sqlite(const struct tw_export *export)
{
    struct database database = {.export = export};
    char *path = tw_format("%s%s", *export->path == '/' ? "" : "./", export->path);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    check(&database, sqlite3_open_v2(path, &database.handle, flags, "unix-none"));
    free(path);
    execute(&database, tw_format("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; "
                                 "PRAGMA user_version = 1; BEGIN"));
    const struct tw_flat_table *tables = tw_flat_tables();
    TW_EACH (table, tables)
        create_table(&database, table);
    tw_tables_write(export, TW_EVERY, (struct tw_row_writer){&database, put_row});
    TW_EACH (insert, database.inserts)
        sqlite3_finalize(*insert);
    arrfree(database.inserts);
    execute(&database, tw_format("COMMIT"));
    check(&database, sqlite3_close(database.handle));
}
