/* The two documents that the page draws from. data.js describes them. */
#ifndef TW_HTML_HTML_H
#define TW_HTML_HTML_H

#include "analysis/findings/findings.h"
#include "analysis/scaling/scaling.h"
#include "export/export.h"

/* What the page has room for. By the model's index, these give the page's. */
struct tw_html_choice {
    int *nodes;   /* for one that is left out, that of its nearest ancestor */
    int *threads; /* or TW_NONE */
    int thread_count;
    int series_count; /* the first so many */
};

/* Each returns JSON of at most `room` bytes, for the caller to free. The first fills `choice`,
 * whose members the caller frees too. */
char *tw_html_profile(const struct tw_export *export, const struct tw_finding *findings,
                      size_t room, struct tw_html_choice *choice);
char *tw_html_timeline(const struct tw_export *export, const struct tw_finding *findings,
                       size_t room, const struct tw_html_choice *choice);

/* page.c: all that comes before a page's body. */
void tw_html_head(FILE *out);

/* scaling.c: a page of its own. */
void tw_scaling_html(const struct tw_scaling *scaling, FILE *out);

#endif
