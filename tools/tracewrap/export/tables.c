#include "export/tables.h"

#include "export/timeline_tables.h"

/* ---- The list of tables and their columns ---- */

static struct tw_flat_table *all_tables;

struct describer {
    struct tw_writer base;
    struct tw_flat_table table;
    char **prefixes; /* an array: what names begin with, in each object that is open */
};

static void describe_column(struct tw_writer *out, const char *name, enum tw_column_type type,
                            struct tw_cell cell)
{
    static const char *const references[TW_COLUMN_TYPES] = {[TW_COLUMN_PROCESS] = "processes",
                                                            [TW_COLUMN_THREAD] = "threads",
                                                            [TW_COLUMN_FUNCTION] = "functions",
                                                            [TW_COLUMN_PATH] = "paths",
                                                            [TW_COLUMN_LOCK] = "locks"};
    struct describer *describer = (struct describer *)out;
    const char *prefix = arrlen(describer->prefixes) ? arrlast(describer->prefixes) : "";
    (void)cell;
    arrput(describer->table.columns,
           ((struct tw_flat_column){tw_format("%s%s", prefix, name), type, references[type]}));
}

static void begin_prefix(struct tw_writer *out, const char *name, bool is_present)
{
    struct describer *describer = (struct describer *)out;
    char *prefix =
        tw_format("%s%s_", arrlen(describer->prefixes) ? arrlast(describer->prefixes) : "", name);
    (void)is_present;
    arrput(describer->prefixes, prefix);
}

static void end_prefix(struct tw_writer *out)
{
    free(arrpop(((struct describer *)out)->prefixes));
}

static void describe_table(struct tw_writer *out, const char *key,
                           const struct tw_table_schema *schema, bool is_list)
{
    const struct tw_flat_table *parent = &((struct describer *)out)->table;
    struct describer describer = {.base = {.is_blank = true,
                                           .column = describe_column,
                                           .begin_object = begin_prefix,
                                           .end_object = end_prefix,
                                           .table = describe_table},
                                  .table = {schema, .is_timeline = !schema->rows,
                                            .needs_wait_analysis = schema->needs_wait_analysis ||
                                                                   parent->needs_wait_analysis}};
    ptrdiff_t index = arrlen(all_tables);
    (void)key, (void)is_list;
    describer.table.nested_in = TW_COPY(parent->nested_in, arrlenu(parent->nested_in));
    arrput(describer.table.nested_in, parent->schema);
    if (schema->name)
        arrput(all_tables, describer.table); /* before those that are nested in it */
    if (schema->parent_column)
        arrput(describer.table.columns,
               ((struct tw_flat_column){tw_format("%s", schema->parent_column), TW_COLUMN_INTEGER,
                                        parent->schema->name}));
    schema->columns(&describer.base, NULL);
    arrfree(describer.prefixes);
    if (schema->name) {
        all_tables[index] = describer.table;
        return;
    }
    TW_EACH (column, describer.table.columns)
        free(column->name);
    arrfree(describer.table.columns);
    arrfree(describer.table.nested_in);
}

const struct tw_flat_table *tw_flat_tables(void)
{
    struct describer top = {.table.schema = &tw_report_table};
    if (all_tables)
        return all_tables;
    describe_table(&top.base, NULL, &tw_report_table, false);
    for (int i = 0; i < TW_TIMELINE_TABLES; i++)
        describe_table(&top.base, NULL, &tw_timeline_tables[i], true);
    return all_tables;
}

/* ---- Their rows ---- */

struct flat_writer {
    struct tw_writer base;
    struct tw_row_writer output;
    int wanted; /* a table, or TW_EVERY */
    int index;  /* of this one, or TW_NONE if its rows are not written */
    const struct tw_table_schema *schema;
    const void *row;
    struct tw_cell id, parent_id;
    struct tw_cell *cells; /* an array */
};

static void put_column(struct tw_writer *out, const char *name, enum tw_column_type type,
                       struct tw_cell cell)
{
    struct flat_writer *writer = (struct flat_writer *)out;
    (void)name;
    if (type == TW_COLUMN_ID)
        writer->id = cell;
    arrput(writer->cells, cell);
}

static void put_row(struct tw_writer *out, const void *row)
{
    struct flat_writer *writer = (struct flat_writer *)out;
    TW_SHORTEN(writer->cells, 0);
    if (writer->schema->parent_column)
        arrput(writer->cells, writer->parent_id);
    writer->row = row;
    writer->schema->columns(out, row);
    if (writer->index != TW_NONE)
        writer->output.row(writer->output.context, writer->index, writer->cells,
                           arrlenu(writer->cells));
}

static struct flat_writer nested_writer(const struct flat_writer *parent,
                                        const struct tw_table_schema *schema)
{
    struct flat_writer writer = {parent->base, parent->output, parent->wanted,
                                 TW_NONE,      schema,         .parent_id = parent->id};
    writer.base.parent = parent->row;
    TW_EACH (table, all_tables)
        if (table->schema == schema &&
            (writer.wanted == TW_EVERY || writer.wanted == table - all_tables))
            writer.index = (int)(table - all_tables);
    return writer;
}

/* Whether `inner` is that table or is nested in it. */
static bool leads_to(const struct tw_table_schema *schema, const struct tw_flat_table *inner)
{
    TW_EACH (outer, inner->nested_in)
        if (*outer == schema)
            return true;
    return inner->schema == schema;
}

static void put_table(struct tw_writer *out, const char *key, const struct tw_table_schema *schema,
                      bool is_list)
{
    const struct flat_writer *parent = (struct flat_writer *)out;
    (void)key, (void)is_list;
    if (out->is_blank ||
        (parent->wanted != TW_EVERY && !leads_to(schema, &all_tables[parent->wanted])))
        return;
    struct flat_writer writer = nested_writer(parent, schema);
    schema->rows(&writer.base);
    arrfree(writer.cells);
}

static void put_timeline_row(void *writers, enum tw_timeline_table table, const void *row)
{
    struct flat_writer *writer = (struct flat_writer *)writers + table;
    if (writer->index != TW_NONE)
        put_row(&writer->base, row);
}

void tw_tables_write(const struct tw_export *export, int table, struct tw_row_writer writer)
{
    const struct tw_flat_table *tables = tw_flat_tables();
    struct flat_writer top = {.base = {.model = export->model,
                                       .rank = export->selection.rank,
                                       .min_duration_s = export->min_duration_s,
                                       .row = put_row,
                                       .column = put_column,
                                       .table = put_table},
                              .output = writer,
                              .wanted = table};
    put_table(&top.base, NULL, &tw_report_table, false);
    if (!export->model->run.timeline_bytes || (table != TW_EVERY && !tables[table].is_timeline))
        return;
    struct flat_writer timeline[TW_TIMELINE_TABLES];
    for (int i = 0; i < TW_TIMELINE_TABLES; i++)
        timeline[i] = nested_writer(&top, &tw_timeline_tables[i]);
    tw_timeline_rows(export, put_timeline_row, timeline);
    for (int i = 0; i < TW_TIMELINE_TABLES; i++)
        arrfree(timeline[i].cells);
}
