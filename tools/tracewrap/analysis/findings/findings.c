#include "analysis/findings/findings.h"

#include <math.h>

#include "analysis/findings/finder.h"
#include "profile/wait_analysis.h"

static int by_gain(const void *a, const void *b)
{
    const struct tw_finding *left = a, *right = b;
    int order = TW_ORDER(right->gain_s, left->gain_s);
    order = order ? order : TW_ORDER(right->time_s, left->time_s);
    return order ? order : strcmp(left->text, right->text);
}

static void free_parts(struct tw_finding *finding)
{
    free(finding->text);
    free(finding->advice);
    arrfree(finding->ranks);
    arrfree(finding->threads);
}

static bool is_waiting_for(const struct tw_finding *waiting, const struct tw_finding *cause)
{
    return waiting->work == cause->work && !waiting->is_tuning &&
           waiting->time_s > cause->time_s / 2 &&
           cause->time_s > waiting->work->times.estimated_inclusive_s / 3;
}

/* Where others wait for a function's page faults or allocation, the one finding says who and for
 * how long, and the other what to do. The first `count` findings are those about waiting. */
static void join_waits_to_their_causes(struct tw_finder *finder, ptrdiff_t count)
{
    for (ptrdiff_t i = arrlen(finder->findings); i-- > count;) {
        struct tw_finding *cause = &finder->findings[i], *waiting = finder->findings;
        while (waiting < finder->findings + count && !is_waiting_for(waiting, cause))
            waiting++;
        if (waiting == finder->findings + count)
            continue;
        tw_append(&waiting->text, " %s", cause->text);
        free(waiting->advice);
        waiting->advice = tw_format("%s", cause->advice);
        waiting->kind = cause->kind;
        waiting->gain_s = fmax(waiting->gain_s, cause->gain_s);
        free_parts(cause);
        arrdel(finder->findings, i);
    }
}

struct tw_finding *tw_find(const struct tw_model *model)
{
    struct tw_finder finder = {.model = model};
    tw_find_locks(&finder);
    tw_find_mpi(&finder);
    tw_find_openmp(&finder);
    tw_find_idle_workers(&finder);
    tw_find_devices(&finder);
    ptrdiff_t about_waiting = arrlen(finder.findings);
    tw_find_allocation(&finder);
    tw_find_page_faults(&finder);
    join_waits_to_their_causes(&finder, about_waiting);
    tw_find_no_cpu(&finder);
    tw_find_hot_code(&finder);
    tw_find_loops(&finder);
    tw_find_over_time(&finder);
    TW_SORT(finder.findings, by_gain);
    TW_EACH (finding, finder.findings)
        if (model->wait_analysis && model->wait_analysis->is_range)
            tw_append(&finding->text, " This is %s.",
                      tw_phrase_keep(&finder, tw_coverage_text(model->wait_analysis)));
    tw_free_texts(finder.scraps);
    return finder.findings;
}

void tw_findings_free(struct tw_finding *findings)
{
    TW_EACH (finding, findings)
        free_parts(finding);
    arrfree(findings);
}
