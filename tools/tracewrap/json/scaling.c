#include "json/json.h"
#include "json/parts.h"

static json_t *scaled_run_json(const struct tw_scaled_run *run)
{
    struct tw_scaling_factor *factors = tw_scaling_factors(run, 1);
    json_t *efficiency = json_object();
    TW_EACH (factor, factors)
        json_object_set_new(efficiency, factor->key, tw_json_real(factor->value));
    arrfree(factors);
    return json_pack("{s:s, s:i, s:i, s:i, s:f, s:o, s:o, s:o}", "directory", run->directory,
                     "ranks", run->pop.ranks, "threads", tw_threads_of_each(&run->pop), "workers",
                     run->pop.workers, "wall_s", run->wall_s, "no_cpu_s",
                     tw_json_real(run->no_cpu_s), "speedup", tw_json_real(run->speedup),
                     "efficiency", efficiency);
}

static json_t *loss_json(const struct tw_scaling *scaling, const struct tw_scaling_loss *loss)
{
    const char *file = loss->function ? loss->function->file : NULL;
    char *text = tw_loss_text(scaling, loss);
    json_t *json = json_pack("{s:s, s:s, s:o, s:o, s:s?, s:o, s:s}", "name",
                             loss->function ? loss->function->name : tw_loss_name(loss), "kind",
                             tw_loss_kind_name(loss->kind), "lost_s", tw_json_real(loss->lost_s),
                             "noise_s", tw_json_real(loss->noise_s), "file", file, "line",
                             tw_json_line(file, file ? loss->function->line : 0), "text", text);
    free(text);
    return json;
}

void tw_scaling_json(const struct tw_scaling *scaling, FILE *out)
{
    json_t *runs = json_array(), *losses = json_array(), *warnings = json_array();
    TW_EACH (run, scaling->runs)
        json_array_append_new(runs, scaled_run_json(run));
    TW_EACH (loss, scaling->losses)
        json_array_append_new(losses, loss_json(scaling, loss));
    TW_EACH (warning, scaling->warnings)
        json_array_append_new(warnings, json_string(*warning));
    char *text = tw_scaling_text(scaling);
    tw_json_print(out,
                  json_pack("{s:s, s:b, s:o, s:o, s:o, s:o}", "text", text, "weak",
                            scaling->is_weak, "lost_s", tw_json_real(scaling->lost_s), "runs", runs,
                            "losses", losses, "warnings", warnings),
                  JSON_INDENT(1) | JSON_REAL_PRECISION(9));
    free(text);
}
