/* docs/json.md describes the keys. */

#include "analysis/hang_text.h"
#include "json/json.h"
#include "json/parts.h"

static json_t *who(const struct tw_process *process)
{
    return json_pack("{s:o, s:i}", "rank", tw_json_rank(process->rank), "pid", process->pid);
}

static json_t *thread_json(const struct tw_model *model, const struct tw_hang *hang, int index)
{
    const struct tw_thread_status *status = &model->statuses[index];
    const struct tw_profile_thread *thread = &model->threads[status->thread];
    json_t *path = json_array();
    for (int node = status->node; node != TW_ROOT; node = model->nodes[node].parent)
        json_array_insert_new(path, 0, json_string(tw_node_function(model, node)->name));
    return tw_json_with(who(tw_status_process(model, index)),
                        json_pack("{s:I, s:s, s:o, s:f, s:s?}", "thread",
                                  (json_int_t)thread->number, "name", thread->name, "path", path,
                                  "for_s", status->for_s, "waiting_for",
                                  hang->waits_for[index].waiting_for));
}

static json_t *deadlock_json(const struct tw_model *model, const struct tw_hang *hang,
                             const struct tw_deadlock *deadlock)
{
    json_t *threads = json_array(), *steps = json_array();
    TW_EACH (member, deadlock->members) {
        char *step = tw_deadlock_step(model, hang, *member);
        json_array_append_new(threads, thread_json(model, hang, *member));
        json_array_append_new(steps, json_string(step));
        free(step);
    }
    return json_pack("{s:o, s:o}", "threads", threads, "steps", steps);
}

void tw_status_json(const struct tw_model *model, const struct tw_hang *hang, FILE *out)
{
    json_t *processes = json_array(), *threads = json_array(), *deadlocks = json_array(),
           *warnings = json_array();
    TW_EACH (process, model->processes)
        json_array_append_new(
            processes,
            tw_json_with(who(process),
                         json_pack("{s:s, s:s, s:f, s:b}", "host", process->host, "state",
                                   tw_process_state_name(process), "silent_s", process->silent_s,
                                   "may_be_stale", tw_may_be_stale(process))));
    for (int i = 0; i < arrlen(model->statuses); i++)
        if (!model->statuses[i].ended)
            json_array_append_new(threads, thread_json(model, hang, i));
    TW_EACH (deadlock, hang->deadlocks)
        json_array_append_new(deadlocks, deadlock_json(model, hang, deadlock));
    TW_EACH (warning, model->run.warnings)
        json_array_append_new(warnings, json_string(*warning));
    json_t *all = json_pack("{s:o, s:o, s:o, s:o}", "processes", processes, "threads", threads,
                            "deadlocks", deadlocks, "warnings", warnings);
    tw_json_print(out, all, JSON_REAL_PRECISION(9));
}
