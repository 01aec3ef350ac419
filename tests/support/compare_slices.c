/* compare_slices RUN COUNT...: for each count, prints as JSON how a replay in so many slices
 * differs from one in a single piece. */
#include <inttypes.h>

#include "profile/load/load.h"
#include "support/slices.h"

const char tw_program_name[] = "compare_slices";

int main(int argc, char **argv)
{
    struct tw_model model;
    if (argc < 3)
        tw_die("usage: compare_slices RUN COUNT...");
    char *error =
        tw_model_load(&model, argv[1], (struct tw_selection){.rank = TW_EVERY, .thread = TW_EVERY});
    if (error)
        tw_die("%s", error);
    for (int i = 2; i < argc; i++) {
        struct slice_comparison result = compare_slices(&model, (int)strtol(argv[i], NULL, 10));
        printf("{\"cut\": %s, \"waits_s\": %g, \"length_s\": %g, \"waits_differ_s\": %g, "
               "\"critical_differs_s\": %g, \"unmatched\": [%" PRIu64 ", %" PRIu64 "]}\n",
               result.was_cut ? "true" : "false", result.waits_s, result.length_s,
               result.waits_differ_s, result.critical_differs_s + result.end_differs_s,
               result.unmatched, result.unmatched_in_slices);
    }
    tw_model_free(&model);
    return 0;
}
