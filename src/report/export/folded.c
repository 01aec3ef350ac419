/* Folded stacks: a line for each call path, with its own time in microseconds. */
#include <math.h>

#include "report/export/export.h"

/* The format has no quoting: a semicolon ends a frame, and a line break a stack. */
static void put_path(const struct tw_model *model, int node, FILE *out)
{
    if (model->nodes[node].parent != TW_ROOT) {
        put_path(model, model->nodes[node].parent, out);
        fputc(';', out);
    }
    for (const char *at = tw_node_function(model, node)->name; *at; at++)
        fputc(*at == ';' ? ':' : (unsigned char)*at < ' ' || *at == '\x7f' ? '?' : *at, out);
}

/* Each line takes up what the last lost to rounding, so that the sum is the report's. */
void tw_export_folded(const struct tw_export *export)
{
    const struct tw_model *model = export->model;
    double owed_us = 0;
    for (int node = TW_ROOT + 1; node < arrlen(model->nodes); node++) {
        owed_us += model->nodes[node].times.estimated_self_s * 1e6;
        double whole_us = round(owed_us);
        if (!(whole_us >= 1))
            continue;
        owed_us -= whole_us;
        put_path(model, node, export->out);
        fprintf(export->out, " %.0f\n", whole_us);
    }
}
