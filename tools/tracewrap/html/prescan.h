/* A first pass over the timeline: how much each thread has, and where each finding shows best. */
#ifndef TW_HTML_PRESCAN_H
#define TW_HTML_PRESCAN_H

#include "html/html.h"
#include "replay/replay.h"

/* Of the waits that a finding is about, the one that its culprit explains most of; or else the
 * longest call. */
struct tw_html_place {
    struct tw_interval stay; /* empty if there is none */
    int by_thread;           /* TW_NONE for a call */
    double weight_s;
};

/* All of it is of the page's threads, between --from and --to. */
struct tw_prescan {
    double from_s, to_s;
    struct tw_thread_prescan {
        int64_t changes, waits;
    } * threads;    /* by the model's index */
    int64_t events; /* entries, exits, values, and both ends of messages */
    int64_t messages;
    struct tw_html_place *places; /* by finding */
};

/* The caller frees `threads` and `places`. */
struct tw_prescan tw_html_prescan(const struct tw_export *export, const struct tw_finding *findings,
                                  const struct tw_html_choice *choice);

#endif
