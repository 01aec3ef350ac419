/* The model as tables, from which the report's JSON, CSV and SQLite are all written.
 *
 * A table is two functions: one lists its rows, and the other a row's columns.
 *
 *     static void line_rows(struct tw_writer *out)
 *     {
 *         TW_EACH (line, out->model->lines)
 *             tw_add_row(out, line);
 *     }
 *
 *     static void line_columns(struct tw_writer *out, const void *row)
 *     {
 *         const struct tw_line *line = row;
 *         TW_PUT_FUNCTION(out, "function", line->function);
 *         TW_PUT_REAL(out, "self_s", line->self_s);
 *     }
 *
 *     const struct tw_table_schema tw_lines_table = {
 *         .name = "lines", .row_is = "a line", .rows = line_rows, .columns = line_columns};
 *
 * It appears everywhere once report.c, or the table that it is nested in, names it with TW_PUT_LIST
 * or TW_PUT_RECORD. The order of columns is promised, so a new one goes last.
 *
 * Writers learn the columns' names by passing a NULL row. The macros do not evaluate their values
 * then, so read the row and the model only inside them, or in TW_OF_ROW.
 */
#ifndef TW_SCHEMA_SCHEMA_H
#define TW_SCHEMA_SCHEMA_H

#include <math.h>

#include "profile/model.h"

struct tw_writer;

struct tw_table_schema {
    const char *name;   /* in CSV and SQLite; NULL for one that is only in JSON */
    const char *row_is; /* for the manual */
    /* A row, and the text that `columns` gives of it, must last until its tw_add_row() returns. */
    void (*rows)(struct tw_writer *out);
    void (*columns)(struct tw_writer *out, const void *row);
    const char
        *parent_column;       /* if nested in a list: its first column, with that row's TW_PUT_ID */
    bool is_bare;             /* it has one column, and JSON has a list of just the values */
    bool needs_wait_analysis; /* its rows, and those nested in them, depend on tw_analyse_waits() */
};

enum tw_column_type {
    TW_COLUMN_INTEGER,
    TW_COLUMN_BOOLEAN,
    TW_COLUMN_REAL,
    TW_COLUMN_TEXT,
    TW_COLUMN_ID,
    TW_COLUMN_PROCESS,
    TW_COLUMN_THREAD,
    TW_COLUMN_FUNCTION,
    TW_COLUMN_PATH,
    TW_COLUMN_LOCK,
    TW_COLUMN_TYPES
};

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

/* What a format implements. Tables use it through the macros below. */
struct tw_writer {
    const struct tw_model *model;
    const void *parent; /* the row that this table is nested in */
    bool in_json;
    bool is_blank;         /* there are no values here: no row, or an object that is absent */
    int rank;              /* as given to `tracewrap export`, or negative */
    double min_duration_s; /* likewise */

    void (*row)(struct tw_writer *out, const void *row);
    void (*column)(struct tw_writer *out, const char *name, enum tw_column_type type,
                   struct tw_cell cell);
    /* These two may be NULL. */
    void (*begin_object)(struct tw_writer *out, const char *name, bool is_present);
    void (*end_object)(struct tw_writer *out);
    void (*table)(struct tw_writer *out, const char *key, const struct tw_table_schema *table,
                  bool is_list);
};

/* report.c: the table whose one row, the model, has all the others nested in it. */
extern const struct tw_table_schema tw_report_table;

static inline void tw_add_row(struct tw_writer *out, const void *row)
{
    out->row(out, row);
}

/* ---- Columns ---- */

#define TW_PUT_INTEGER(out, name, value) TW_PUT_CELL(out, name, INTEGER, tw_integer_cell(value))
#define TW_PUT_COUNT(out, name, value) TW_PUT_CELL(out, name, INTEGER, tw_count_cell(value))
#define TW_PUT_BOOLEAN(out, name, value) TW_PUT_CELL(out, name, BOOLEAN, tw_integer_cell(!!(value)))

/* These are null if negative, if not finite, and if NULL. */
#define TW_PUT_INDEX(out, name, value) TW_PUT_CELL(out, name, INTEGER, tw_index_cell(value))
#define TW_PUT_REAL(out, name, value) TW_PUT_CELL(out, name, REAL, tw_real_cell(value))
#define TW_PUT_TEXT(out, name, value) TW_PUT_CELL(out, name, TEXT, tw_text_cell(value))

/* These take an index in the model, or TW_NONE. CSV and SQLite get the row's id, and JSON gets:
 *
 *     ID, PROCESS   nothing
 *     THREAD        `rank`, `pid`, and the thread's number as `thread`
 *     FUNCTION      its index in `functions`
 *     PATH          the functions' names, and their indices as `frames`
 *     LOCK          its name */
#define TW_PUT_ID(out, index) TW_PUT_CELL(out, "id", ID, tw_index_cell(index))
#define TW_PUT_PROCESS(out, index) TW_PUT_CELL(out, "process", PROCESS, tw_index_cell(index))
#define TW_PUT_THREAD(out, index) TW_PUT_CELL(out, "thread", THREAD, tw_index_cell(index))
#define TW_PUT_FUNCTION(out, name, index)                                                          \
    TW_PUT_CELL(out, name, FUNCTION, tw_function_cell((out)->model, index))
#define TW_PUT_PATH(out, name, node) TW_PUT_CELL(out, name, PATH, tw_path_cell(node))
#define TW_PUT_LOCK(out, index) TW_PUT_CELL(out, "lock", LOCK, tw_index_cell(index))

/* `file` and `line`, which are both null if there is no file. */
#define TW_PUT_FILE_AND_LINE(out, file, line)                                                      \
    (TW_PUT_TEXT(out, "file", file), TW_PUT_INDEX(out, "line", (file) ? (line) : TW_NONE))

/* For a local variable, or an argument of a function that adds columns: the value, or 0. */
#define TW_OF_ROW(out, value) ((out)->is_blank ? (__typeof__(value)){0} : (value))

/* ---- Nesting ---- */

/* The block's columns are an object in JSON, or null. Elsewhere they are named NAME_COLUMN. A later
 * block of the same name adds to the object. */
#define TW_OBJECT(out, name, is_present) TW_BLOCK(out, name, is_present)

/* Unless the condition holds, JSON leaves the block's columns out. Elsewhere they are then null. */
#define TW_OPTIONAL(out, condition) TW_BLOCK(out, NULL, condition)

/* In JSON, an array of the table's rows; and its one row as an object, or null if it has none.
 * Elsewhere each is a table by itself. */
#define TW_PUT_LIST(out, key, nested) (out)->table(out, key, nested, true)
#define TW_PUT_RECORD(out, key, nested) (out)->table(out, key, nested, false)

/* ---- How those work ---- */

#define TW_NULL_CELL ((struct tw_cell){.type = TW_CELL_NULL})

#define TW_PUT_CELL(out, name, type, cell)                                                         \
    tw_put_cell(out, name, TW_COLUMN_##type, (out)->is_blank ? TW_NULL_CELL : (cell))

/* Each block's variable has a name of its own, so that blocks can nest. */
#define TW_BLOCK(out, name, condition) TW_NUMBERED_BLOCK(out, name, condition, __COUNTER__)
#define TW_NUMBERED_BLOCK(out, name, condition, number) TW_BLOCK_LOOP(out, name, condition, number)
#define TW_BLOCK_LOOP(out, name, condition, number)                                                \
    for (struct tw_block block_##number =                                                          \
             tw_begin_block(out, name, !(out)->is_blank && (condition));                           \
         block_##number.is_open; tw_end_block(out, &block_##number))

/* No writer changes is_blank. Setting it again shows that to the static analyser. */
static inline void tw_put_cell(struct tw_writer *out, const char *name, enum tw_column_type type,
                               struct tw_cell cell)
{
    bool is_blank = out->is_blank;
    out->column(out, name, type, cell);
    out->is_blank = is_blank;
}

struct tw_block {
    bool is_open, is_object, was_blank;
};

static inline struct tw_block tw_begin_block(struct tw_writer *out, const char *name,
                                             bool is_present)
{
    struct tw_block block = {true, name && out->begin_object, out->is_blank};
    if (block.is_object)
        out->begin_object(out, name, is_present);
    out->is_blank = !is_present;
    return block;
}

static inline void tw_end_block(struct tw_writer *out, struct tw_block *block)
{
    out->is_blank = block->was_blank;
    if (block->is_object)
        out->end_object(out);
    block->is_open = false;
}

static inline struct tw_cell tw_integer_cell(int64_t value)
{
    return (struct tw_cell){TW_CELL_INTEGER, .integer = value};
}

static inline struct tw_cell tw_count_cell(uint64_t value)
{
    return tw_integer_cell(value > INT64_MAX ? INT64_MAX : (int64_t)value);
}

static inline struct tw_cell tw_index_cell(int64_t value)
{
    return value < 0 ? TW_NULL_CELL : tw_integer_cell(value);
}

static inline struct tw_cell tw_real_cell(double value)
{
    return isfinite(value) ? (struct tw_cell){TW_CELL_REAL, .real = value} : TW_NULL_CELL;
}

static inline struct tw_cell tw_text_cell(const char *value)
{
    return value ? (struct tw_cell){TW_CELL_TEXT, .text = value} : TW_NULL_CELL;
}

static inline struct tw_cell tw_function_cell(const struct tw_model *model, int function)
{
    return function == TW_NONE ? TW_NULL_CELL : tw_integer_cell(model->functions[function].place);
}

static inline struct tw_cell tw_path_cell(int node)
{
    return node > TW_ROOT ? tw_integer_cell(node) : TW_NULL_CELL;
}

#endif
