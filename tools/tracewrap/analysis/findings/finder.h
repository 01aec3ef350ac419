/* What the files of findings share: the findings so far, and the phrases that they are made of. */
#ifndef TW_ANALYSIS_FINDINGS_FINDER_H
#define TW_ANALYSIS_FINDINGS_FINDER_H

#include "analysis/findings/findings.h"
#include "base/units.h"

/* The share of the run's active time below which waiting is not worth a sentence. */
#define TW_NOTABLE_WAIT 0.05

struct tw_finder {
    const struct tw_model *model;
    struct tw_finding *findings;
    char **scraps; /* text to free at the end */
    int explained; /* a function that an earlier finding has named */
};

/* locks.c, mpi.c, openmp.c and over_time.c */
void tw_find_over_time(struct tw_finder *finder);
void tw_find_locks(struct tw_finder *finder);
void tw_find_mpi(struct tw_finder *finder);
void tw_find_openmp(struct tw_finder *finder);

/* Both macros use the caller's `finder`. */
#define TW_FIND(kind, time_s, ...)                                                                 \
    arrput(finder->findings, ((struct tw_finding){kind, time_s, .text = tw_format(__VA_ARGS__)}))

/* Says what the latest finding is about. */
void tw_finding_is_about(struct tw_finder *finder, const struct tw_function *work,
                         const struct tw_function *call, const struct tw_node *site);

static inline bool tw_is_own_work(const struct tw_function *function)
{
    return function->kind == TW_KIND_FUNCTION || function->kind == TW_KIND_REGION;
}

/* ---- Phrases, which last as long as the finder ---- */

#define TW_PHRASE(...) tw_phrase_keep(finder, tw_format(__VA_ARGS__))

/* Takes over the text. */
const char *tw_phrase_keep(struct tw_finder *finder, char *text);

/* "2.00 s (40% of the time)" */
const char *tw_phrase_share(struct tw_finder *finder, double time_s);

/* "For 1.50 s of that", or "All that time" if both would read the same. */
const char *tw_phrase_part(struct tw_finder *finder, double part_s, double whole_s);

/* "solve (solve.c:12)": where a function begins, and a line in a node's function. */
const char *tw_phrase_name(struct tw_finder *finder, const struct tw_function *function);
const char *tw_phrase_place(struct tw_finder *finder, int node, const char *file, int line);

/* ", mostly under X", if one caller accounts for most of a function's own time. */
const char *tw_phrase_main_caller(struct tw_finder *finder, const struct tw_function *function);

#endif
