/* One table as comma-separated values, quoted as in RFC 4180. */
#include <inttypes.h>
#include <unistd.h>

#include "base/printable.h"
#include "export/tables.h"

struct csv {
    FILE *out;
    bool is_terminal;
};

/* A spreadsheet runs a cell that looks like a formula, quoted or not, unless an apostrophe leads.
 * Text that has one of its own gets another, so that taking one off always gives the text back. */
static bool needs_apostrophe(const char *text)
{
    const char *first = text + strspn(text, " \t\r\n");
    return (*first && strchr("=+-@", *first)) || (*text && strchr("'\t\r\n", *text));
}

static void put_text(const struct csv *csv, const char *text)
{
    char *printable = csv->is_terminal ? tw_printable(text) : NULL;
    fputs(needs_apostrophe(text) ? "\"'" : "\"", csv->out);
    for (const char *at = printable ? printable : text; *at; at++) {
        if (*at == '"')
            fputc('"', csv->out);
        fputc(*at, csv->out);
    }
    fputc('"', csv->out);
    free(printable);
}

static void put_row(void *context, int table, const struct tw_cell *cells, size_t count)
{
    const struct csv *csv = context;
    (void)table;
    for (size_t i = 0; i < count; i++) {
        if (cells[i].type == TW_CELL_INTEGER)
            fprintf(csv->out, "%" PRId64, cells[i].integer);
        else if (cells[i].type == TW_CELL_REAL)
            fprintf(csv->out, "%.15g", cells[i].real);
        else if (cells[i].type == TW_CELL_TEXT)
            put_text(csv, cells[i].text);
        fputc(i + 1 < count ? ',' : '\n', csv->out);
    }
}

void tw_export_csv(const struct tw_export *export)
{
    struct csv csv = {export->out, isatty(fileno(export->out))};
    const struct tw_flat_column *columns = tw_flat_tables()[export->table].columns;
    TW_EACH (column, columns)
        fprintf(csv.out, "%s%c", column->name, column == &arrlast(columns) ? '\n' : ',');
    tw_tables_write(export, export->table, (struct tw_row_writer){&csv, put_row});
}
