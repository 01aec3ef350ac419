/* What `--json` prints, for each command that has the option. */
#ifndef TW_JSON_JSON_H
#define TW_JSON_JSON_H

#include <jansson.h>
#include <stdio.h>

#include "analysis/comparison.h"
#include "analysis/focus.h"
#include "analysis/hang.h"
#include "analysis/listing.h"
#include "analysis/scaling/scaling.h"

void tw_report_json(const struct tw_model *model, FILE *out);

/* One row as the report has it, without the tables that are nested in it. The caller owns it. */
struct tw_table_schema;
json_t *tw_json_row(const struct tw_model *model, const struct tw_table_schema *table,
                    const void *row);

/* `listings` and `focus` are arrays. */
void tw_listings_json(const struct tw_model *model, const struct tw_listing *listings, FILE *out);
void tw_focus_json(const struct tw_model *model, const struct tw_focus *focus, FILE *out);

void tw_status_json(const struct tw_model *model, const struct tw_hang *hang, FILE *out);

void tw_scaling_json(const struct tw_scaling *scaling, FILE *out);

/* `limit` is the percentage of --fail-above, or NAN. */
void tw_diff_json(const struct tw_comparison *comparison, double limit, FILE *out);

#endif
