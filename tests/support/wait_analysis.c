#include "support/wait_analysis.h"

#include <ftw.h>

#include "analysis/findings/findings.h"
#include "replay/replay.h"

const char tw_program_name[] = "replay";

char *directory;
struct tw_model model;
struct seen seen;
static struct tw_change *changes;

int make_directory(void **state)
{
    (void)state;
    directory = tw_format("%s/replay-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    return !mkdtemp(directory);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

int clean_up(void **state)
{
    (void)state;
    int status = nftw(directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    tw_model_free(&model);
    model = (struct tw_model){0};
    arrfree(changes);
    free(directory);
    return status;
}

void invent_ranks(int ranks, void (*body)(int rank))
{
    for (int rank = 0; rank < ranks; rank++)
        invent_process(directory, (struct invented){.rank = rank, .ranks = ranks}, body);
}

void analyse(void)
{
    tw_model_free(&model);
    assert_null(tw_model_load(&model, directory, all));
    assert_null(tw_analyse_waits(&model, all, changes));
}

double predicted(const char *name, double factor)
{
    arrfree(changes);
    arrput(changes, ((struct tw_change){name, factor}));
    analyse();
    return model.wait_analysis->predicted_wall_s;
}

static bool is_called(int node, const char *name)
{
    return node != TW_ROOT && strcmp(tw_node_function(&model, node)->name, name) == 0;
}

double waited(enum tw_wait_kind kind, int rank, int for_thread, const char *work_name)
{
    double sum_s = 0;
    TW_EACH (wait, model.waits)
        if (wait->kind == kind && (rank == TW_EVERY || wait->process == rank) &&
            (for_thread == TW_EVERY || wait->cause_thread == for_thread) &&
            (!work_name || is_called(wait->cause_node, work_name)))
            sum_s += wait->wait_s;
    return sum_s;
}

double critical(const char *name)
{
    double sum_s = 0;
    TW_EACH (entry, model.wait_analysis->critical)
        if (!name || (entry->function != TW_NONE &&
                      strcmp(model.functions[entry->function].name, name) == 0))
            sum_s += entry->time_s;
    return sum_s;
}

void assert_finds(const char *part)
{
    struct tw_finding *findings = tw_find(&model);
    bool found = false;
    TW_EACH (finding, findings)
        found |= strstr(finding->text, part) != NULL;
    if (!found)
        fail_msg("no finding has \"%s\"; the first is: %s", part, findings ? findings->text : "");
    tw_findings_free(findings);
}

bool warns(const char *part)
{
    TW_EACH (warning, model.run.warnings)
        if (strstr(*warning, part))
            return true;
    return false;
}

void uneven_steps(int rank)
{
    for (int step = 1; step <= 10; step++) {
        work("update", 0.1 - hop_s);
        work("compute_forces", rank == 3 ? 0.3 : 0.2);
        allreduce_until(0.4 * step);
    }
}

static void on_enter(void *context, int thread, int node, double at_s)
{
    (void)context, (void)thread, (void)node, (void)at_s;
    seen.depth++;
    seen.entries++;
}

static void on_exit_from(void *context, const struct tw_interval *call)
{
    (void)context, (void)call;
    seen.depth--;
}

static void on_message(void *context, const struct tw_matched_message *message)
{
    (void)context;
    seen.messages++;
    seen.shortest_s = fmin(seen.shortest_s, message->received_s - message->sent_s);
    seen.longest_s = fmax(seen.longest_s, message->received_s - message->sent_s);
}

static void on_wait(void *context, const struct tw_wait_interval *wait)
{
    (void)context;
    seen.waited_s += wait->waiting.end_s - wait->waiting.begin_s;
}

static void on_critical(void *context, const struct tw_interval *stretch)
{
    (void)context;
    assert_seconds(stretch->begin_s, seen.reached_s);
    seen.reached_s = stretch->end_s;
    seen.stretches++;
}

void observe(void)
{
    seen = (struct seen){.shortest_s = INFINITY};
    tw_replay(&model, &(struct tw_observer){.enter = on_enter,
                                            .exit = on_exit_from,
                                            .message = on_message,
                                            .wait = on_wait,
                                            .critical = on_critical});
}
