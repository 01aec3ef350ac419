/* The findings, and the ranks and threads that they blame. */
#include "analysis/findings/findings.h"

#include "schema/tables.h"

/* A finding, with its place in their order. */
struct ranked {
    const struct tw_finding *finding;
    ptrdiff_t place;
};

static void rank_rows(struct tw_writer *out)
{
    const struct ranked *ranked = out->parent;
    TW_EACH (rank, ranked->finding->ranks)
        tw_add_row(out, rank);
}

static void rank_columns(struct tw_writer *out, const void *row)
{
    TW_PUT_INDEX(out, "rank", *(const int *)row);
}

static const struct tw_table_schema ranks_table = {
    .name = "finding_ranks",
    .row_is = "a rank that a finding blames",
    .rows = rank_rows,
    .columns = rank_columns,
    .parent_column = "finding",
    .is_bare = true,
};

static void thread_rows(struct tw_writer *out)
{
    const struct ranked *ranked = out->parent;
    TW_EACH (thread, ranked->finding->threads)
        tw_add_row(out, thread);
}

static void thread_columns(struct tw_writer *out, const void *row)
{
    TW_PUT_INDEX(out, "number", *(const int *)row);
}

static const struct tw_table_schema threads_table = {
    .name = "finding_threads",
    .row_is = "the number of a thread that a finding blames",
    .rows = thread_rows,
    .columns = thread_columns,
    .parent_column = "finding",
    .is_bare = true,
};

static void finding_rows(struct tw_writer *out)
{
    struct tw_finding *findings = tw_find(out->model);
    TW_EACH (finding, findings)
        tw_add_row(out, &(struct ranked){finding, finding - findings});
    tw_findings_free(findings);
}

static void finding_columns(struct tw_writer *out, const void *row)
{
    const struct ranked *ranked = row;
    const struct tw_finding *finding = TW_OF_ROW(out, ranked->finding);
    TW_PUT_TEXT(out, "kind", tw_finding_kind_name(finding->kind));
    TW_PUT_REAL(out, "time_s", finding->time_s);
    TW_PUT_TEXT(out, "text", finding->text);
    TW_PUT_BOOLEAN(out, "estimated", finding->is_estimate);
    TW_PUT_TEXT(out, "advice", finding->advice);
    TW_PUT_REAL(out, "gain_s", finding->gain_s);
    TW_PUT_TEXT(out, "function", finding->work ? finding->work->name : NULL);
    TW_PUT_TEXT(out, "reason", tw_reason_name(finding->reason));
    TW_PUT_ID(out, ranked->place);
    TW_PUT_LIST(out, "ranks", &ranks_table);
    TW_PUT_LIST(out, "threads", &threads_table);
}

const struct tw_table_schema tw_findings_table = {
    .name = "findings",
    .row_is = "a finding",
    .rows = finding_rows,
    .columns = finding_columns,
    .needs_wait_analysis = true,
};
