/* The formats of `tracewrap export`, one file each. docs/export.md describes them. */
#ifndef TW_REPORT_EXPORT_EXPORT_H
#define TW_REPORT_EXPORT_EXPORT_H

#include <stdio.h>

#include "analysis/load.h"

/* What a writer is given. It need not check what it writes to `out`. If anything else goes wrong it
 * calls tw_die(), and what it has written is removed. */
struct tw_export {
    const struct tw_model *model; /* of the rank and the time that were asked for */
    FILE *out;                    /* NULL for a format whose library makes the files, */
    const char *path;             /* which it does here */
    const char *destination;      /* for messages */
    struct tw_selection selection;
    double from_s, to_s; /* the replay knows nothing of these three */
    double min_duration_s;
    const char *table;
};

void tw_export_folded(const struct tw_export *export);

#endif
