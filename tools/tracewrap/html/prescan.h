/* A first pass over the timeline: how much each thread has, and where each subject shows best. */
#ifndef TW_HTML_PRESCAN_H
#define TW_HTML_PRESCAN_H

#include "html/html.h"

enum tw_html_evidence {
    TW_HTML_NOTHING,
    TW_HTML_CALL,    /* the longest, or the one nearest to the subject's usual time */
    TW_HTML_SAMPLES, /* the most in a row, for a function that is not timed */
    TW_HTML_WAIT,    /* the one that the subject's work explains most of */
    TW_HTML_STEP,
};

struct tw_html_place {
    enum tw_html_evidence evidence;
    struct tw_interval stay;
    int by_thread; /* that ended a wait */
    int samples;
    bool is_blamed; /* it is on a thread that the subject names, or is a wait for one */
    double weight;
    double margin_s; /* its subject's */
};

/* All of it is of the page's threads, between --from and --to. */
struct tw_prescan {
    double from_s, to_s;
    struct tw_thread_prescan {
        int64_t changes, waits;
    } * threads;    /* by the model's index */
    int64_t events; /* entries, exits, values, and both ends of messages */
    int64_t messages, samples;
    struct tw_html_place *places; /* by subject */
};

/* The caller frees `threads` and `places`. */
struct tw_prescan tw_html_prescan(const struct tw_export *export,
                                  const struct tw_html_choice *choice);

/* The page takes a launch as a message to a queue. */
static inline struct tw_matched_message tw_html_arrow_of(const struct tw_matched_launch *launch)
{
    return (struct tw_matched_message){launch->from_thread,   launch->from_node,  launch->to_thread,
                                       launch->to_node,       launch->launched_s, launch->started_s,
                                       .bytes = launch->bytes};
}

/* Nanoseconds since the page's timeline begins, and no further than its ends. */
static inline int64_t tw_html_time(const struct tw_prescan *prescan, double at_s)
{
    return llround(1e9 * (fmax(fmin(at_s, prescan->to_s), prescan->from_s) - prescan->from_s));
}

#endif
