/* Folded stacks: a line for each call path, with its own time in microseconds. */
#include <math.h>

#include "base/printable.h"
#include "export/export.h"

/* The format has no quoting: a semicolon ends a frame, and a line break a stack. */
static char *frame_for(const struct tw_function *function)
{
    char *frame = tw_printable(*function->name ? function->name : "?");
    for (char *at = frame; (at = strchr(at, ';'));)
        *at = ':';
    return frame;
}

static void put_path(const struct tw_model *model, char **frames, int node, FILE *out)
{
    if (model->nodes[node].parent != TW_ROOT) {
        put_path(model, frames, model->nodes[node].parent, out);
        fputc(';', out);
    }
    fputs(frames[model->nodes[node].function], out);
}

/* Each line takes up what the last lost to rounding, so that the sum is the report's. */
void tw_export_folded(const struct tw_export *export)
{
    const struct tw_model *model = export->model;
    double owed_us = 0;
    char **frames = tw_zeroed(arrlenu(model->functions), sizeof *frames);
    TW_EACH (function, model->functions)
        frames[function - model->functions] = frame_for(function);
    for (int node = TW_ROOT + 1; node < arrlen(model->nodes); node++) {
        owed_us += model->nodes[node].times.estimated_self_s * 1e6;
        double whole_us = round(owed_us);
        if (!(whole_us >= 1))
            continue;
        owed_us -= whole_us;
        put_path(model, frames, node, export->out);
        fprintf(export->out, " %.0f\n", whole_us);
    }
    for (ptrdiff_t i = 0; i < arrlen(model->functions); i++)
        free(frames[i]);
    free(frames);
}
