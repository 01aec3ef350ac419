/* The formats of `tracewrap export`, one file each. docs/viewing.md describes them. */
#ifndef TW_EXPORT_EXPORT_H
#define TW_EXPORT_EXPORT_H

#include <math.h>
#include <stdio.h>

#include "analysis/listing.h"
#include "profile/load/load.h"

/* What a writer is given. It need not check what it writes to `out`. If anything else goes wrong it
 * calls tw_die(), and what it has written is removed. */
struct tw_export {
    const struct tw_model *model; /* of the time asked for, and of the rank if there are totals */
    FILE *out;                    /* NULL for a format whose library makes the files, */
    const char *path;             /* which it does here */
    const char *destination;      /* for messages */
    struct tw_selection selection;
    double from_s, to_s; /* the replay knows nothing of these three */
    double min_duration_s;
    struct tw_source_finder *sources; /* for html */
    int table;                        /* for csv: an index in tw_flat_tables() */
};

void tw_export_perfetto(const struct tw_export *export);
void tw_export_chrome(const struct tw_export *export);
void tw_export_otf2(const struct tw_export *export);
void tw_export_pprof(const struct tw_export *export);
void tw_export_folded(const struct tw_export *export);
void tw_export_html(const struct tw_export *export);
void tw_export_csv(const struct tw_export *export);
void tw_export_sqlite(const struct tw_export *export);

/* ---- What they share ---- */

/* From 0 up to a value to which another can be added. */
static inline int64_t tw_nanoseconds(double seconds)
{
    return seconds > 4.6e9 ? INT64_MAX / 2 : seconds > 0 ? llround(seconds * 1e9) : 0;
}

/* When the run began, as a Unix time. */
static inline int64_t tw_start_unix_ns(const struct tw_model *model)
{
    double start_s = INFINITY;
    TW_EACH (process, model->processes)
        start_s = fmin(start_s, process->start_s);
    return tw_nanoseconds(start_s);
}

#endif
