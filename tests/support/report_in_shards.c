/* report_in_shards RUN SHARDS JOBS [FROM_S TO_S]: prints as JSON the report and the status of a run
 * that is loaded in that many shards, however few files it has. */
#include <stdio.h>

#include "analysis/steps/steps.h"
#include "analysis/wait_states.h"
#include "parallel/children.h"
#include "replay/range.h"
#include "json/json.h"

const char tw_program_name[] = "report_in_shards";

static void check(const char *error)
{
    if (error)
        tw_die("%s", error);
}

int main(int argc, char **argv)
{
    if (argc != 4 && argc != 6)
        tw_die("usage: report_in_shards RUN SHARDS JOBS [FROM_S TO_S]");
    struct tw_selection selection = {
        .rank = TW_EVERY, .thread = TW_EVERY, .shards = (int)strtol(argv[2], NULL, 10)};
    struct tw_model model;
    tw_set_jobs((int)strtol(argv[3], NULL, 10));
    check(tw_model_load(&model, argv[1], selection));
    check(tw_find_steps(&model, NULL));
    if (argc == 6)
        check(tw_model_narrow(&model, selection, strtod(argv[4], NULL), strtod(argv[5], NULL)));
    check(tw_analyse_waits(&model, selection, NULL));
    tw_report_json(&model, stdout);
    struct tw_hang hang = tw_hang_find(&model);
    tw_status_json(&model, &hang, stdout);
    tw_hang_free(&hang);
    tw_model_free(&model);
    return 0;
}
