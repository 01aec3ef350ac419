/* Prints the tables of `tracewrap export`, for rows.sh: those of totals, or with an argument those
 * of the timeline. */
#include "export/tables.h"

const char tw_program_name[] = "list_tables";

int main(int argc, char **argv)
{
    const struct tw_flat_table *tables = tw_flat_tables();
    (void)argv;
    TW_EACH (table, tables) {
        if (table->is_timeline != (argc > 1))
            continue;
        printf("%s\t%s\t", table->schema->name, table->schema->row_is);
        TW_EACH (column, table->columns)
            printf("`%s`%s", column->name, column == &arrlast(table->columns) ? "\n" : ", ");
    }
    return 0;
}
