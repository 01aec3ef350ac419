/* The tables in schema/ as one document. Lists are printed a row at a time, so that memory does not
 * grow with the output. docs/json.md describes the keys. */
#include "schema/schema.h"
#include "json/json.h"
#include "json/parts.h"

#define REPORT_FLAGS (JSON_REAL_PRECISION(12) | JSON_ENCODE_ANY)

/* A nested table that is printed after the other keys of its record. */
struct nested {
    const char *key;
    const struct tw_table_schema *table;
    bool is_list;
};

/* Writes the rows of one table, either to `file` or into `rows`. */
struct json_writer {
    struct tw_writer base;
    const struct tw_table_schema *table;
    bool is_list;
    FILE *file;
    json_t *rows;
    bool skips_nested;
    size_t count;
    const void *row;
    json_t **objects;      /* an array: the row, and the objects that are open in it */
    struct nested *nested; /* an array */
};

static struct json_writer writer_for(const struct tw_model *model, const void *parent,
                                     struct nested what);

static json_t *cell_json(struct tw_cell cell)
{
    switch (cell.type) {
    case TW_CELL_INTEGER:
        return json_integer(cell.integer);
    case TW_CELL_REAL:
        return json_real(cell.real);
    case TW_CELL_TEXT:
        return json_string(cell.text);
    default:
        return json_null();
    }
}

static json_t *thread_json(const struct tw_model *model, struct tw_cell cell)
{
    if (cell.type == TW_CELL_NULL)
        return json_pack("{s:n, s:n, s:n}", "rank", "pid", "thread");
    const struct tw_profile_thread *thread = &model->threads[cell.integer];
    const struct tw_process *process = &model->processes[thread->process];
    return json_pack("{s:o, s:i, s:o}", "rank", tw_json_rank(process->rank), "pid", process->pid,
                     "thread", tw_json_count(thread->number));
}

static json_t *path_json(const struct tw_model *model, const char *key, struct tw_cell cell)
{
    json_t *names = json_array(), *frames = json_array();
    for (int node = cell.type == TW_CELL_NULL ? TW_ROOT : (int)cell.integer; node != TW_ROOT;
         node = model->nodes[node].parent) {
        json_array_insert_new(names, 0, json_string(tw_node_function(model, node)->name));
        json_array_insert_new(frames, 0, json_integer(tw_node_function(model, node)->place));
    }
    return json_pack("{s:o, s:o}", key, names, "frames", frames);
}

static void put_column(struct tw_writer *out, const char *name, enum tw_column_type type,
                       struct tw_cell cell)
{
    struct json_writer *writer = (struct json_writer *)out;
    json_t *object = arrlast(writer->objects);
    if (out->is_blank || type == TW_COLUMN_ID || type == TW_COLUMN_PROCESS)
        return;
    if (type == TW_COLUMN_THREAD)
        json_object_update_new(object, thread_json(out->model, cell));
    else if (type == TW_COLUMN_PATH)
        json_object_update_new(object, path_json(out->model, name, cell));
    else if (type == TW_COLUMN_BOOLEAN)
        json_object_set_new(object, name, json_boolean(cell.integer));
    else if (type == TW_COLUMN_LOCK && cell.type != TW_CELL_NULL)
        json_object_set_new(object, name, json_string(out->model->locks[cell.integer].name));
    else
        json_object_set_new(object, name, cell_json(cell));
}

static void begin_object(struct tw_writer *out, const char *name, bool is_present)
{
    struct json_writer *writer = (struct json_writer *)out;
    json_t *outer = arrlast(writer->objects);
    if (!out->is_blank && !json_is_object(json_object_get(outer, name)))
        json_object_set_new(outer, name, is_present ? json_object() : json_null());
    arrput(writer->objects, json_object_get(outer, name));
}

static void end_object(struct tw_writer *out)
{
    struct json_writer *writer = (struct json_writer *)out;
    TW_SHORTEN(writer->objects, arrlenu(writer->objects) - 1);
}

static void print_table(const struct tw_model *model, const void *parent, struct nested what,
                        FILE *file)
{
    struct json_writer writer = writer_for(model, parent, what);
    writer.file = file;
    fputs(what.is_list ? "[" : "", file);
    what.table->rows(&writer.base);
    fputs(what.is_list ? "]" : writer.count ? "" : "null", file);
    arrfree(writer.objects);
}

static json_t *table_json(const struct tw_model *model, const void *parent, struct nested what)
{
    struct json_writer writer = writer_for(model, parent, what);
    writer.rows = json_array();
    what.table->rows(&writer.base);
    arrfree(writer.objects);
    if (what.is_list)
        return writer.rows;
    json_t *record = writer.count ? json_incref(json_array_get(writer.rows, 0)) : json_null();
    json_decref(writer.rows);
    return record;
}

static void put_table(struct tw_writer *out, const char *key, const struct tw_table_schema *table,
                      bool is_list)
{
    struct json_writer *writer = (struct json_writer *)out;
    struct nested what = {key, table, is_list};
    if (out->is_blank || writer->skips_nested)
        return;
    if (writer->file && !writer->is_list && arrlen(writer->objects) == 1)
        arrput(writer->nested, what);
    else
        json_object_set_new(arrlast(writer->objects), key,
                            table_json(out->model, writer->row, what));
}

static void print_record(struct json_writer *writer, json_t *object)
{
    bool has_keys = json_object_size(object) > 0;
    fputc('{', writer->file);
    json_dumpf(object, writer->file, REPORT_FLAGS | JSON_EMBED);
    TW_EACH (nested, writer->nested) {
        fprintf(writer->file, "%s\"%s\": ", has_keys ? ",\n" : "", nested->key);
        print_table(writer->base.model, writer->row, *nested, writer->file);
        has_keys = true;
    }
    fputc('}', writer->file);
    arrfree(writer->nested);
}

static void put_row(struct tw_writer *out, const void *row)
{
    struct json_writer *writer = (struct json_writer *)out;
    json_t *object = json_object();
    writer->row = row;
    arrput(writer->objects, object);
    writer->table->columns(out, row);
    end_object(out);
    json_t *value =
        writer->table->is_bare ? json_object_iter_value(json_object_iter(object)) : object;
    if (!writer->file) {
        json_array_append(writer->rows, value);
    } else if (writer->is_list) {
        fputs(writer->count ? ",\n  " : "\n  ", writer->file);
        json_dumpf(value ? value : json_null(), writer->file, REPORT_FLAGS);
    } else {
        print_record(writer, object);
    }
    writer->count++;
    json_decref(object);
}

static struct json_writer writer_for(const struct tw_model *model, const void *parent,
                                     struct nested what)
{
    return (struct json_writer){.base = {.model = model,
                                         .parent = parent,
                                         .in_json = true,
                                         .row = put_row,
                                         .column = put_column,
                                         .begin_object = begin_object,
                                         .end_object = end_object,
                                         .table = put_table},
                                .table = what.table,
                                .is_list = what.is_list};
}

json_t *tw_json_row(const struct tw_model *model, const struct tw_table_schema *table,
                    const void *row)
{
    struct json_writer writer = writer_for(model, NULL, (struct nested){.table = table});
    writer.rows = json_array();
    writer.skips_nested = true;
    put_row(&writer.base, row);
    json_t *object = json_incref(json_array_get(writer.rows, 0));
    json_decref(writer.rows);
    arrfree(writer.objects);
    return object;
}

void tw_report_json(const struct tw_model *model, FILE *out)
{
    print_table(model, NULL, (struct nested){.table = &tw_report_table}, out);
    fputc('\n', out);
}
