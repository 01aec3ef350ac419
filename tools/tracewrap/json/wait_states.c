/* The keys of the JSON report that come from replaying the timelines: see docs/waits.md. */

#include "profile/wait_analysis.h"
#include "json/mpi.h"
#include "json/parts.h"

static json_t *critical_json(const struct tw_model *model)
{
    json_t *list = json_array();
    TW_EACH (entry, model->wait_analysis->critical) {
        const struct tw_function *function =
            entry->function == TW_NONE ? NULL : &model->functions[entry->function];
        const struct tw_profile_thread *thread = &model->threads[entry->thread];
        const struct tw_process *process = &model->processes[thread->process];
        json_array_append_new(
            list, json_pack("{s:s, s:o, s:o, s:{s:o, s:i, s:I, s:o}}", "name",
                            function ? function->name : TW_OUTSIDE_NAME, "function",
                            function ? json_integer(function->place) : json_null(), "time_s",
                            tw_json_real(entry->time_s), "most", "rank",
                            tw_json_rank(process->rank), "pid", process->pid, "thread",
                            (json_int_t)thread->number, "time_s", tw_json_real(entry->thread_s)));
    }
    return list;
}

static json_t *replay_json(const struct tw_wait_analysis *analysis)
{
    if (!analysis->replayed && !analysis->is_range)
        return json_null();
    return json_pack("{s:o, s:o, s:b, s:i, s:o, s:I}", "from_s", tw_json_real(analysis->from_s),
                     "to_s", tw_json_real(analysis->to_s), "whole", !analysis->is_partial, "clocks",
                     analysis->replayed ? analysis->clocks : 1, "clock_error_s",
                     tw_json_real(analysis->clock_error_s), "unmatched",
                     (json_int_t)(analysis->unmatched & INT64_MAX));
}

static json_t *efficiency_json(const struct tw_efficiency *efficiency)
{
    if (!efficiency->parties)
        return json_null();
    return json_pack("{s:o, s:o, s:o, s:i}", "parallel",
                     tw_json_real(efficiency->load_balance * efficiency->communication),
                     "load_balance", tw_json_real(efficiency->load_balance), "communication",
                     tw_json_real(efficiency->communication), "parties", efficiency->parties);
}

static json_t *placement_json(const struct tw_model *model)
{
    json_t *list = json_array();
    TW_EACH (misplacement, model->wait_analysis->misplacements) {
        json_t *ranks = json_array();
        TW_EACH (process, misplacement->processes)
            if (model->processes[*process].rank >= 0)
                json_array_append_new(ranks, json_integer(model->processes[*process].rank));
        json_array_append_new(list,
                              json_pack("{s:s, s:s, s:o, s:s}", "kind", misplacement->kind, "host",
                                        model->processes[*misplacement->processes].host, "ranks",
                                        ranks, "text", misplacement->text));
    }
    return list;
}

static json_t *what_if_json(const struct tw_model *model)
{
    if (!model->wait_analysis->changes)
        return json_null();
    json_t *changes = json_array();
    TW_EACH (change, model->wait_analysis->changes)
        json_array_append_new(changes, json_pack("{s:s, s:o}", "name", change->name, "factor",
                                                 tw_json_real(change->factor)));
    return json_pack("{s:o, s:o, s:o}", "changes", changes, "wall_s",
                     tw_json_real(model->run.wall_s), "predicted_wall_s",
                     tw_json_real(model->wait_analysis->predicted_wall_s));
}

void tw_json_wait_states(const struct tw_model *model, FILE *out)
{
    if (!model->wait_analysis)
        return;
    tw_json_put(out, ",\n\"critical_path\": ", critical_json(model));
    tw_json_put(out, ",\n\"replay\": ", replay_json(model->wait_analysis));
    tw_json_put(out, ",\n\"efficiency\": ", efficiency_json(&model->wait_analysis->efficiency));
    tw_json_put(out, ",\n\"placement\": ", placement_json(model));
    tw_json_put(out, ",\n\"what_if\": ", what_if_json(model));
}
