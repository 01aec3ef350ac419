/* Prints the report's JSON keys beside the columns of the exported tables, for rows.sh. Both come
 * from the tables in schema/. Never installed. */
#include <string.h>

#include "export/tables.h"

const char tw_program_name[] = "list_tables";

/* An object of the JSON, or a list of such objects. */
struct json_place {
    const struct tw_table_schema *schema;
    char *name;  /* such as "locks[].holders[]" */
    char **keys; /* an array. A key in an inner object is written "cause.path" */
};

static struct json_place *places; /* an array, in the order of the document */

struct key_lister {
    struct tw_writer base;
    ptrdiff_t place;
    char **prefixes; /* an array: what keys begin with, in the row and in each open object */
};

static void add_key(struct key_lister *lister, const char *name)
{
    char *key = tw_format("%s%s", arrlast(lister->prefixes), name);
    arrput(places[lister->place].keys, key);
}

/* schema.h says what JSON gets for each type of column. */
static void list_column(struct tw_writer *out, const char *name, enum tw_column_type type,
                        struct tw_cell cell)
{
    struct key_lister *lister = (struct key_lister *)out;
    (void)cell;
    if (type == TW_COLUMN_ID || type == TW_COLUMN_PROCESS || places[lister->place].schema->is_bare)
        return;
    if (type == TW_COLUMN_THREAD) {
        add_key(lister, "rank");
        add_key(lister, "pid");
    }
    add_key(lister, name);
    if (type == TW_COLUMN_PATH)
        add_key(lister, "frames");
}

static void begin_object(struct tw_writer *out, const char *name, bool is_present)
{
    struct key_lister *lister = (struct key_lister *)out;
    char *prefix = tw_format("%s%s.", arrlast(lister->prefixes), name);
    (void)is_present;
    arrput(lister->prefixes, prefix);
}

static void end_object(struct tw_writer *out)
{
    free(arrpop(((struct key_lister *)out)->prefixes));
}

static void list_place(const struct tw_table_schema *schema, char *name);

static void list_nested(struct tw_writer *out, const char *key,
                        const struct tw_table_schema *schema, bool is_list)
{
    const struct key_lister *lister = (struct key_lister *)out;
    const char *outer = places[lister->place].name;
    list_place(schema, tw_format("%s%s%s%s%s", outer, *outer ? "." : "", arrlast(lister->prefixes),
                                 key, is_list ? "[]" : ""));
}

static void list_place(const struct tw_table_schema *schema, char *name)
{
    struct key_lister lister = {.base = {.in_json = true,
                                         .is_blank = true,
                                         .column = list_column,
                                         .begin_object = begin_object,
                                         .end_object = end_object,
                                         .table = list_nested},
                                .place = arrlen(places)};
    arrput(places, ((struct json_place){.schema = schema, .name = name}));
    arrput(lister.prefixes, "");
    schema->columns(&lister.base, NULL);
    arrfree(lister.prefixes);
}

/* The key "cause.path" is the column "cause_path". */
static bool is_column(const char *key, const char *column)
{
    while (*key && (*key == '.' ? '_' : *key) == *column)
        key++, column++;
    return !*key && !*column;
}

static bool has_column(const struct tw_flat_table *table, const char *key)
{
    TW_EACH (column, table->columns)
        if (is_column(key, column->name))
            return true;
    return false;
}

static bool has_key(const struct json_place *place, const char *column)
{
    TW_EACH (key, place->keys)
        if (is_column(*key, column))
            return true;
    return false;
}

/* One field of names. `is_first` says that it is empty so far. */
static void print_name(const char *name, bool *is_first)
{
    printf("%s`%s`", *is_first ? "" : ", ", name);
    *is_first = false;
}

static void print_keys(const struct json_place *place, const struct tw_flat_table *table,
                       bool are_columns)
{
    bool is_first = true;
    TW_EACH (key, place->keys) {
        char **earlier = place->keys;
        while (strcmp(*earlier, *key) != 0)
            earlier++;
        if (earlier == key && has_column(table, *key) == are_columns)
            print_name(*key, &is_first);
    }
    putchar('\t');
}

static void print_row(const struct json_place *place, const struct tw_flat_table *table)
{
    const struct tw_table_schema *schema = place->schema;
    bool is_first = true;
    printf("%s\t%s\t%s\t", place->name ? place->name : "", schema->name ? schema->name : "",
           schema->row_is ? schema->row_is : "");
    print_keys(place, table, true);
    print_keys(place, table, false);
    TW_EACH (column, table->columns)
        if (!has_key(place, column->name))
            print_name(column->name, &is_first);
    putchar('\n');
}

static const struct tw_flat_table *table_of(const struct tw_table_schema *schema)
{
    static const struct tw_flat_table none;
    const struct tw_flat_table *tables = tw_flat_tables();
    TW_EACH (table, tables)
        if (table->schema == schema)
            return table;
    return &none;
}

static bool is_in_json(const struct tw_table_schema *schema)
{
    TW_EACH (place, places)
        if (place->schema == schema)
            return true;
    return false;
}

int main(void)
{
    const struct tw_flat_table *tables = tw_flat_tables();
    list_place(&tw_report_table, "");
    TW_EACH (place, places)
        if (place->keys || place->schema->name)
            print_row(place, table_of(place->schema));
    TW_EACH (table, tables)
        if (!is_in_json(table->schema))
            print_row(&(struct json_place){.schema = table->schema}, table);
    return fflush(stdout) != 0;
}
