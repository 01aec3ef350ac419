#include "text/status.h"

#include <math.h>
#include <string.h>

#include "analysis/hang_text.h"
#include "base/units.h"

enum {
    WAITS_SHOWN = 3,
    LEAD_GROUPS = 3
};

/* The threads that are at one call path. */
struct thread_group {
    int key; /* the node */
    int *members;
};

static void print_deadlocks(const struct tw_model *model, const struct tw_hang *hang,
                            const struct tw_terminal *terminal, int top)
{
    for (int i = 0; i < arrlen(hang->deadlocks) && i < top; i++) {
        const int *members = hang->deadlocks[i].members;
        tw_terminal_heading(terminal, "Deadlock");
        for (int step = 0; step < arrlen(members) && step < top; step++)
            tw_terminal_paragraph(terminal, TW_ALERT, "  - ",
                                  tw_deadlock_step(model, hang, members[step]));
        if (arrlen(members) > top)
            tw_terminal_paragraph(terminal, TW_ALERT, "  ",
                                  tw_format("and so on, around a cycle of %td", arrlen(members)));
    }
    if (arrlen(hang->deadlocks) > top)
        tw_terminal_paragraph(
            terminal, TW_ALERT, "",
            tw_format("There are %td deadlocks in all.", arrlen(hang->deadlocks)));
}

/* ---- Groups ---- */

/* A job may have processes without a rank, such as the children of its ranks. */
struct processes {
    int *ranks, *pids;
};

static void add_process(struct processes *list, const struct tw_process *process)
{
    if (tw_is_a_rank(process))
        arrput(list->ranks, process->rank);
    else
        arrput(list->pids, process->pid);
}

/* Frees the list. */
static char *name_processes(struct processes list)
{
    char *text = list.ranks ? tw_numbered("rank", list.ranks) : NULL;
    char *others = list.pids ? tw_numbered("process", list.pids) : NULL;
    tw_append(&text, "%s%s", text && others ? " and " : "", others ? others : "");
    free(others);
    arrfree(list.ranks);
    arrfree(list.pids);
    return text;
}

static void print_members(FILE *out, const struct tw_model *model, const int *members)
{
    struct processes processes = {0};
    int *threads = NULL;
    TW_EACH (member, members) {
        add_process(&processes, tw_status_process(model, *member));
        arrput(threads, (int)model->threads[model->statuses[*member].thread].number);
    }
    bool several = model->run.ranks > 0 || arrlen(model->processes) > 1;
    char *process_list = name_processes(processes), *thread_list = tw_numbered("thread", threads);
    if (arrlen(members) > 1)
        fprintf(out, "%s: ", tw_counted(arrlenu(members), "thread").text);
    fprintf(out, "%s%s%s", several ? process_list : "", several ? ", " : "", thread_list);
    free(process_list);
    free(thread_list);
    arrfree(threads);
}

static char *describe_group(const struct tw_model *model, const struct thread_group *group)
{
    struct tw_text_buffer buffer;
    double least_s = INFINITY, most_s = 0;
    TW_EACH (member, group->members) {
        least_s = fmin(least_s, model->statuses[*member].for_s);
        most_s = fmax(most_s, model->statuses[*member].for_s);
    }
    print_members(tw_text_buffer_begin(&buffer), model, group->members);
    fprintf(buffer.out, ", for %s", tw_seconds(least_s).text);
    if (most_s > 1.05 * least_s)
        fprintf(buffer.out, " to %s", tw_seconds(most_s).text);
    return tw_text_buffer_finish(&buffer);
}

static void print_waits(const struct tw_hang *hang, const struct thread_group *group,
                        const struct tw_terminal *terminal)
{
    const char *shown[WAITS_SHOWN];
    int count = 0, others = 0;
    TW_EACH (member, group->members) {
        const char *text = hang->waits_for[*member].waiting_for;
        for (int i = 0; text && i < count; i++)
            text = strcmp(shown[i], text) == 0 ? NULL : text;
        if (text && count < WAITS_SHOWN)
            tw_terminal_paragraph(terminal, TW_PLAIN, "    waiting for ",
                                  tw_format("%s", shown[count++] = text));
        else if (text)
            others++;
    }
    if (others)
        tw_terminal_paragraph(terminal, TW_DIM, "    ",
                              tw_format("and %d more; --json has all", others));
}

/* A thread that is not waiting is the likelier cause. */
static int by_oddness(const void *a, const void *b, void *hang)
{
    const struct thread_group *left = a, *right = b;
    const struct tw_wait_for *waits_for = ((const struct tw_hang *)hang)->waits_for;
    int order = TW_ORDER(arrlen(left->members), arrlen(right->members));
    order = order ? order
                  : !waits_for[right->members[0]].waiting_for -
                        !waits_for[left->members[0]].waiting_for;
    return order ? order : left->members[0] - right->members[0];
}

static struct thread_group *make_groups(const struct tw_model *model, const struct tw_hang *hang)
{
    struct thread_group *map = NULL;
    TW_EACH (status, model->statuses) {
        if (status->ended)
            continue;
        if (hmgeti(map, status->node) < 0)
            hmputs(map, (struct thread_group){.key = status->node});
        struct thread_group *group = hmgetp(map, status->node);
        arrput(group->members, (int)(status - model->statuses));
    }
    struct thread_group *groups = TW_COPY(map, hmlenu(map));
    hmfree(map);
    TW_SORT_WITH(groups, by_oddness, hang);
    return groups;
}

/* The largest group is always shown, since it is what the others are odd beside. */
static void print_groups(const struct tw_model *model, const struct tw_hang *hang,
                         const struct tw_terminal *terminal, int top, const char *heading)
{
    struct thread_group *groups = make_groups(model, hang);
    if (groups)
        tw_terminal_heading(terminal, heading);
    for (int i = 0; i < arrlen(groups); i++) {
        if (i < top - 1 || i == arrlen(groups) - 1) {
            tw_terminal_paragraph(terminal, TW_BOLD, "  ", describe_group(model, &groups[i]));
            tw_terminal_paragraph(terminal, TW_PLAIN, "    in ",
                                  tw_status_path_text(model, groups[i].key));
            print_waits(hang, &groups[i], terminal);
        } else if (i == top - 1) {
            tw_terminal_paragraph(
                terminal, TW_DIM, "  ",
                tw_format("(%s left out; `tracewrap status --top N` shows more)",
                          tw_counted((uint64_t)(arrlen(groups) - top), "place").text));
        }
        arrfree(groups[i].members);
    }
    arrfree(groups);
}

/* ---- Processes ---- */

static void print_states(const struct tw_model *model, const struct tw_terminal *terminal)
{
    static const char *const states[] = {"running", "dead", "unknown", "finished"};
    static const char *const remarks[] = {
        "", "; times run up to the last sign of life",
        "; it ran on another host, whose processes cannot be seen from here", ""};
    for (size_t i = 0; i < sizeof states / sizeof *states; i++) {
        struct processes processes = {0};
        double silent_s = INFINITY;
        TW_EACH (process, model->processes)
            if (strcmp(tw_process_state_name(process), states[i]) == 0) {
                add_process(&processes, process);
                silent_s = fmin(silent_s, process->silent_s);
            }
        if (!processes.ranks && !processes.pids)
            continue;
        char *list = name_processes(processes);
        char *age =
            *remarks[i] ? tw_format(" (last heard of %s ago)", tw_seconds(silent_s).text) : NULL;
        tw_terminal_paragraph(terminal, TW_PLAIN, "  ",
                              tw_format("%s: %s%s%s", states[i], list, age ? age : "", remarks[i]));
        free(list);
        free(age);
    }
}

void tw_status_text(const struct tw_model *model, const struct tw_hang *hang,
                    const struct tw_terminal *terminal, int top)
{
    tw_terminal_paragraph(terminal, TW_BOLD, "",
                          tw_format("%s: %s%s", model->run.program,
                                    tw_seconds(model->run.wall_s).text,
                                    hang->deadlocks ? ", DEADLOCKED" : ""));
    print_states(model, terminal);
    bool stale = false;
    TW_EACH (process, model->processes)
        stale |= tw_may_be_stale(process);
    if (stale)
        tw_terminal_paragraph(terminal, TW_ALERT, "  ! ",
                              tw_format("What is written on another host, or copied from scratch "
                                        "storage, may be some seconds stale."));
    TW_EACH (warning, model->run.warnings)
        if (strncmp(*warning, "The file", strlen("The file")) == 0 ||
            strstr(*warning, "not wrapped"))
            tw_terminal_paragraph(terminal, TW_ALERT, "  ! ", tw_format("%s", *warning));
    print_deadlocks(model, hang, terminal, top);
    print_groups(model, hang, terminal, top, "Where threads stand, the odd ones first");
}

void tw_status_lead(const struct tw_model *model, const struct tw_terminal *terminal)
{
    bool died = false;
    TW_EACH (process, model->processes) {
        if (process->running)
            return;
        died |= !process->complete;
    }
    if (!died)
        return;
    struct tw_hang hang = tw_hang_find(model);
    print_deadlocks(model, &hang, terminal, LEAD_GROUPS);
    if (!hang.deadlocks)
        print_groups(model, &hang, terminal, LEAD_GROUPS, "Where it stood");
    tw_hang_free(&hang);
}
