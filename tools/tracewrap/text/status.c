#include "text/status.h"

#include <math.h>
#include <string.h>

#include "base/units.h"

enum {
    FRAMES_SHOWN = 8,
    WAITS_SHOWN = 3,
    LEAD_GROUPS = 3
};

/* The threads that stand at one call path. */
struct group {
    int key; /* the node */
    int *members;
};

const char *tw_process_state_name(const struct tw_process *process)
{
    return process->complete  ? "finished"
           : process->running ? "running"
           : process->remote  ? "unknown"
                              : "dead";
}

static void print_path(FILE *out, const struct tw_model *model, int node, int room)
{
    if (node == TW_ROOT) {
        fputs("no timed function", out);
        return;
    }
    int parent = model->nodes[node].parent;
    if (parent != TW_ROOT && room > 1)
        print_path(out, model, parent, room - 1);
    fprintf(out, "%s%s",
            parent == TW_ROOT ? ""
            : room > 1        ? " > "
                              : "... > ",
            tw_node_function(model, node)->name);
}

char *tw_deadlock_step(const struct tw_model *model, const struct tw_hang *hang, int standing)
{
    struct tw_draft draft;
    char *name = tw_standing_name(model, standing);
    fprintf(tw_draft_begin(&draft), "%s waits in ", name);
    print_path(draft.out, model, model->standings[standing].node, FRAMES_SHOWN);
    fprintf(draft.out, " for %s", hang->blockages[standing].waiting_for);
    free(name);
    return tw_draft_finish(&draft);
}

static void print_deadlocks(const struct tw_model *model, const struct tw_hang *hang,
                            const struct tw_page *page, int top)
{
    for (int i = 0; i < arrlen(hang->deadlocks) && i < top; i++) {
        const int *members = hang->deadlocks[i].members;
        tw_page_heading(page, "Deadlock");
        for (int step = 0; step < arrlen(members) && step < top; step++)
            tw_page_paragraph(page, TW_ALERT, "  - ", tw_deadlock_step(model, hang, members[step]));
        if (arrlen(members) > top)
            tw_page_paragraph(page, TW_ALERT, "  ",
                              tw_format("and so on, around a cycle of %td", arrlen(members)));
    }
    if (arrlen(hang->deadlocks) > top)
        tw_page_paragraph(page, TW_ALERT, "",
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
        add_process(&processes, tw_standing_process(model, *member));
        arrput(threads, (int)model->threads[model->standings[*member].thread].number);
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

static char *describe_group(const struct tw_model *model, const struct group *group)
{
    struct tw_draft draft;
    double least_s = INFINITY, most_s = 0;
    TW_EACH (member, group->members) {
        least_s = fmin(least_s, model->standings[*member].for_s);
        most_s = fmax(most_s, model->standings[*member].for_s);
    }
    print_members(tw_draft_begin(&draft), model, group->members);
    fprintf(draft.out, ", for %s", tw_seconds(least_s).text);
    if (most_s > 1.05 * least_s)
        fprintf(draft.out, " to %s", tw_seconds(most_s).text);
    return tw_draft_finish(&draft);
}

static void print_waits(const struct tw_hang *hang, const struct group *group,
                        const struct tw_page *page)
{
    const char *shown[WAITS_SHOWN];
    int count = 0, others = 0;
    TW_EACH (member, group->members) {
        const char *text = hang->blockages[*member].waiting_for;
        for (int i = 0; text && i < count; i++)
            text = strcmp(shown[i], text) == 0 ? NULL : text;
        if (text && count < WAITS_SHOWN)
            tw_page_paragraph(page, TW_PLAIN, "    waiting for ",
                              tw_format("%s", shown[count++] = text));
        else if (text)
            others++;
    }
    if (others)
        tw_page_paragraph(page, TW_DIM, "    ", tw_format("and %d more; --json has all", others));
}

/* A thread that is not waiting is the likelier cause. */
static int by_oddness(const void *a, const void *b, void *hang)
{
    const struct group *left = a, *right = b;
    const struct tw_blockage *blockages = ((const struct tw_hang *)hang)->blockages;
    int order = TW_ORDER(arrlen(left->members), arrlen(right->members));
    order = order ? order
                  : !blockages[right->members[0]].waiting_for -
                        !blockages[left->members[0]].waiting_for;
    return order ? order : left->members[0] - right->members[0];
}

static struct group *make_groups(const struct tw_model *model, const struct tw_hang *hang)
{
    struct group *map = NULL;
    TW_EACH (standing, model->standings) {
        if (standing->ended)
            continue;
        if (hmgeti(map, standing->node) < 0)
            hmputs(map, (struct group){.key = standing->node});
        struct group *group = hmgetp(map, standing->node);
        arrput(group->members, (int)(standing - model->standings));
    }
    struct group *groups = TW_COPY(map, hmlenu(map));
    hmfree(map);
    TW_SORT_WITH(groups, by_oddness, hang);
    return groups;
}

/* The largest group is always shown, since it is what the others are odd beside. */
static void print_groups(const struct tw_model *model, const struct tw_hang *hang,
                         const struct tw_page *page, int top, const char *heading)
{
    struct group *groups = make_groups(model, hang);
    if (groups)
        tw_page_heading(page, heading);
    for (int i = 0; i < arrlen(groups); i++) {
        struct tw_draft path;
        if (i < top - 1 || i == arrlen(groups) - 1) {
            tw_page_paragraph(page, TW_BOLD, "  ", describe_group(model, &groups[i]));
            print_path(tw_draft_begin(&path), model, groups[i].key, FRAMES_SHOWN);
            tw_page_paragraph(page, TW_PLAIN, "    in ", tw_draft_finish(&path));
            print_waits(hang, &groups[i], page);
        } else if (i == top - 1) {
            tw_page_paragraph(
                page, TW_DIM, "  ",
                tw_format("(%s left out; `tracewrap status --top N` shows more)",
                          tw_counted((uint64_t)(arrlen(groups) - top), "place").text));
        }
        arrfree(groups[i].members);
    }
    arrfree(groups);
}

/* ---- Processes ---- */

static void print_states(const struct tw_model *model, const struct tw_page *page)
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
        tw_page_paragraph(page, TW_PLAIN, "  ",
                          tw_format("%s: %s%s%s", states[i], list, age ? age : "", remarks[i]));
        free(list);
        free(age);
    }
}

void tw_status_text(const struct tw_model *model, const struct tw_hang *hang,
                    const struct tw_page *page, int top)
{
    tw_page_paragraph(page, TW_BOLD, "",
                      tw_format("%s: %s%s", model->run.program, tw_seconds(model->run.wall_s).text,
                                hang->deadlocks ? ", DEADLOCKED" : ""));
    print_states(model, page);
    bool stale = false;
    TW_EACH (process, model->processes)
        stale |= tw_may_be_stale(process);
    if (stale)
        tw_page_paragraph(page, TW_ALERT, "  ! ",
                          tw_format("What is written on another host, or copied from scratch "
                                    "storage, may be some seconds stale."));
    TW_EACH (warning, model->run.warnings)
        if (strncmp(*warning, "The file", strlen("The file")) == 0 ||
            strstr(*warning, "not wrapped"))
            tw_page_paragraph(page, TW_ALERT, "  ! ", tw_format("%s", *warning));
    print_deadlocks(model, hang, page, top);
    print_groups(model, hang, page, top, "Where threads stand, the odd ones first");
}

void tw_status_lead(const struct tw_model *model, const struct tw_page *page)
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
    print_deadlocks(model, &hang, page, LEAD_GROUPS);
    if (!hang.deadlocks)
        print_groups(model, &hang, page, LEAD_GROUPS, "Where it stood");
    tw_hang_free(&hang);
}
