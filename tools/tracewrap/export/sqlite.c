/* Every table, in one SQLite database. */
#include <sqlite3.h>

#include "export/tables.h"

struct database {
    const struct tw_export *export;
    sqlite3 *handle;
    sqlite3_stmt *inserts[TW_TABLES]; /* made for the first row */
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

static void prepare(struct database *database, enum tw_table_id table, size_t columns)
{
    sqlite3_str *sql = sqlite3_str_new(database->handle);
    sqlite3_str_appendf(sql, "INSERT INTO %s VALUES ", tw_table_schemas[table].name);
    for (size_t i = 0; i < columns; i++)
        sqlite3_str_appendall(sql, i ? ", ?" : "(?");
    sqlite3_str_appendall(sql, ")");
    char *text = sqlite3_str_finish(sql);
    check(database,
          sqlite3_prepare_v2(database->handle, text, -1, &database->inserts[table], NULL));
    sqlite3_free(text);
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

static void put_row(void *context, enum tw_table_id table, const struct tw_cell *cells,
                    size_t count)
{
    struct database *database = context;
    if (!database->inserts[table])
        prepare(database, table, count);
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
    for (int table = 0; table < TW_TABLES; table++)
        execute(&database, tw_format("CREATE TABLE %s (%s)", tw_table_schemas[table].name,
                                     tw_table_schemas[table].columns));
    tw_tables_write(export, TW_TABLES, (struct tw_row_writer){&database, put_row});
    for (int table = 0; table < TW_TABLES; table++)
        sqlite3_finalize(database.inserts[table]);
    execute(&database, tw_format("COMMIT"));
    check(&database, sqlite3_close(database.handle));
}
