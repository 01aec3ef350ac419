/* MPI's totals. docs/json.md describes the keys. */
#include "schema/tables.h"

void tw_bytes_columns(struct tw_writer *out, enum tw_measured what, int index)
{
    const struct tw_traffic *traffic = TW_OF_ROW(out, &out->model->traffic);
    struct tw_bytes_moved bytes = TW_OF_ROW(
        out, tw_bytes_of(what == TW_PER_NODE ? traffic->by_node : traffic->by_function, index));
    TW_PUT_COUNT(out, "bytes_sent", bytes.sent);
    TW_PUT_COUNT(out, "bytes_received", bytes.received);
}

static void spread_columns(struct tw_writer *out, struct tw_spread spread)
{
    TW_OBJECT (out, "over_ranks", true) {
        TW_PUT_REAL(out, "min_s", spread.least_s);
        TW_PUT_REAL(out, "mean_s", spread.sum_s / spread.ranks);
        TW_PUT_REAL(out, "max_s", spread.most_s);
        TW_PUT_INTEGER(out, "max_rank", spread.most_rank);
    }
}

/* A rank that never ran the function counts too. */
static struct tw_spread over_all_ranks(const struct tw_traffic *traffic, struct tw_spread spread)
{
    spread.least_s = tw_least_of_all(traffic, &spread);
    spread.ranks = traffic->ranks;
    return spread;
}

void tw_over_ranks_columns(struct tw_writer *out, int function)
{
    struct tw_spread spread = TW_OF_ROW(out, tw_spread_of(&out->model->traffic, function));
    TW_OPTIONAL (out, spread.ranks)
        spread_columns(out, TW_OF_ROW(out, over_all_ranks(&out->model->traffic, spread)));
}

static void call_rows(struct tw_writer *out)
{
    TW_EACH (index, out->model->ranking)
        if (out->model->functions[*index].kind == TW_KIND_MPI)
            tw_add_row(out, &out->model->functions[*index]);
}

static void call_columns(struct tw_writer *out, const void *row)
{
    const struct tw_function *call = row;
    TW_PUT_TEXT(out, "name", call->name);
    TW_PUT_COUNT(out, "calls", call->times.calls);
    TW_PUT_REAL(out, "time_s", call->times.inclusive_s);
    tw_bytes_columns(out, TW_PER_FUNCTION, TW_OF_ROW(out, (int)(call - out->model->functions)));
}

static const struct tw_table_schema calls_table = {
    .name = "mpi_calls",
    .row_is = "an MPI function",
    .rows = call_rows,
    .columns = call_columns,
};

static void size_rows(struct tw_writer *out)
{
    for (int i = 0; i < TW_SIZE_CLASSES; i++)
        if (out->model->traffic.sizes[i].count)
            tw_add_row(out, &out->model->traffic.sizes[i]);
}

static void size_columns(struct tw_writer *out, const void *row)
{
    const struct tw_message_sizes *sizes = row;
    int size_class = TW_OF_ROW(out, (int)(sizes - out->model->traffic.sizes));
    TW_PUT_COUNT(out, "min_bytes", tw_size_class_least(size_class));
    TW_PUT_COUNT(out, "max_bytes", tw_size_class_most(size_class));
    TW_PUT_COUNT(out, "count", sizes->count);
    TW_PUT_COUNT(out, "bytes", sizes->bytes);
}

static const struct tw_table_schema sizes_table = {
    .name = "message_sizes",
    .row_is = "all messages in a range of sizes",
    .rows = size_rows,
    .columns = size_columns,
};

static void collective_rows(struct tw_writer *out)
{
    struct tw_collective *sorted = tw_sorted_collectives(&out->model->traffic);
    TW_EACH (collective, sorted)
        tw_add_row(out, collective);
    arrfree(sorted);
}

static void collective_columns(struct tw_writer *out, const void *row)
{
    const struct tw_collective *collective = row;
    int last_rank = TW_OF_ROW(out, tw_last_to_arrive(collective));
    TW_PUT_TEXT(out, "name", out->model->functions[collective->key.function].name);
    TW_PUT_COUNT(out, "members", collective->key.members);
    TW_PUT_COUNT(out, "calls", collective->calls);
    TW_PUT_REAL(out, "time_s", collective->time.sum_s);
    TW_PUT_INDEX(out, "last_rank", last_rank);
    TW_PUT_REAL(out, "wait_s", last_rank < 0 ? NAN : tw_time_behind_last(collective));
    spread_columns(out, TW_OF_ROW(out, collective->time));
}

static const struct tw_table_schema collectives_table = {
    .name = "collective_totals",
    .row_is = "all calls of one collective among the same ranks",
    .rows = collective_rows,
    .columns = collective_columns,
};

static void traffic_rows(struct tw_writer *out)
{
    TW_EACH (messages, out->model->messages)
        tw_add_row(out, messages);
}

static void traffic_columns(struct tw_writer *out, const void *row)
{
    const struct tw_messages *messages = row;
    TW_PUT_INTEGER(out, out->in_json ? "from" : "from_rank", messages->from);
    TW_PUT_INTEGER(out, out->in_json ? "to" : "to_rank", messages->to);
    TW_PUT_COUNT(out, "count", messages->count);
    TW_PUT_COUNT(out, "bytes", messages->bytes);
}

static const struct tw_table_schema traffic_table = {
    .name = "traffic",
    .row_is = "all messages from one rank to another",
    .rows = traffic_rows,
    .columns = traffic_columns,
};

static void mpi_rows(struct tw_writer *out)
{
    tw_add_row(out, &out->model->traffic);
}

static void mpi_columns(struct tw_writer *out, const void *row)
{
    (void)row;
    TW_PUT_LIST(out, "calls", &calls_table);
    TW_PUT_LIST(out, "sizes", &sizes_table);
    TW_PUT_LIST(out, "collectives", &collectives_table);
    TW_PUT_LIST(out, "messages", &traffic_table);
}

const struct tw_table_schema tw_mpi_table = {.rows = mpi_rows, .columns = mpi_columns};
