/* The two documents that the page draws from. data.js describes them. */
#ifndef TW_HTML_HTML_H
#define TW_HTML_HTML_H

#include "analysis/findings/findings.h"
#include "analysis/scaling/scaling.h"
#include "export/export.h"
#include "replay/replay.h"

/* Something that the page speaks of, and that a moment of the timeline should show. Indices are the
 * model's, and any may be TW_NONE. */
struct tw_html_subject {
    enum tw_html_weight {
        TW_HTML_LESSER_ROW, /* no detail is kept for it */
        TW_HTML_TOP_ROW,
        TW_HTML_FINDING,
    } weight;
    int work;                   /* a function, */
    int work_node;              /* whose calls count only on this path, unless it is TW_ROOT */
    int call, site;             /* the function, and the node, in which others wait for that */
    int thread;                 /* that did the work; or else */
    const int *ranks, *threads; /* borrowed arrays of the numbers of those that did, or NULL */
    bool in_like_calls;         /* a wait in any call of that kind will do */
    bool needs_culprit;         /* only a wait will do, and one during which the work was seen */
    double usual_s;             /* if not 0, a call of this length is better than the longest */
    double margin_s;            /* at least this much is to be seen on either side */
    struct tw_interval step;    /* if not empty, the moment itself */
};

/* What the page has room for. By the model's index, the first two give the page's. */
struct tw_html_choice {
    int *nodes;   /* for one that is left out, that of its nearest ancestor */
    int *threads; /* or TW_NONE */
    int thread_count;
    int series_count;                 /* the first so many */
    struct tw_html_subject *subjects; /* an array; the timeline has a place for each */
};

/* Each returns JSON of at most `room` bytes, for the caller to free. The first fills `choice`,
 * whose members the caller frees too. */
char *tw_html_profile(const struct tw_export *export, const struct tw_finding *findings,
                      size_t room, struct tw_html_choice *choice);
char *tw_html_timeline(const struct tw_export *export, size_t room,
                       const struct tw_html_choice *choice);

/* page.c: all that comes before a page's body. */
void tw_html_head(FILE *out);

/* scaling.c: a page of its own. */
void tw_scaling_html(const struct tw_scaling *scaling, FILE *out);

#endif
