/* The sentences on how far to trust a run, which the text and the HTML report share. */
#include <math.h>

#include "base/strings.h"
#include "base/units.h"
#include "profile/model.h"

char *tw_trust_text(const struct tw_model *model)
{
    const double notable_percent = 0.1;
    const struct tw_run *run = &model->run;
    uint64_t retired = 0;
    TW_EACH (function, model->functions)
        retired += function->retired;
    char *text = tw_format("The run is %s. Estimated overhead %s%s",
                           run->complete ? "complete" : "incomplete",
                           tw_percent(run->overhead_percent, 100).text,
                           run->samples ? ", plus the samples' interrupts" : "");
    tw_append(&text, "; %s retired; %s lost; ", tw_counted(retired, "function").text,
              tw_counted(run->lost_events, "event").text);
    if (run->sampled_s > 0)
        tw_append(&text, "%s at %.0f Hz (%.0f asked for%s%s).",
                  tw_counted(run->samples, "sample").text, (double)run->samples / run->sampled_s,
                  run->requested_hz, run->rate_limit ? "; " : "",
                  run->rate_limit ? run->rate_limit : "");
    else
        tw_append(&text, "no samples%s.", model->metrics ? " of CPU time" : "");
    if (run->build_overhead_percent >= notable_percent)
        tw_append(&text,
                  " Hooks in the code add about %s; what they cost the optimiser is unknown.",
                  tw_percent(run->build_overhead_percent, 100).text);
    else if (run->has_hooks_in_code)
        tw_append(&text, " What hooks cost the optimiser is unknown.");
    if (run->slow_clock)
        tw_append(&text,
                  " Times come from the kernel's clock source (%s), not from the CPU's counter, so "
                  "every hook took its slow path.",
                  run->slow_clock);
    return text;
}

/* It is no warning, since the recording is sound. */
char *tw_crowding_text(const struct tw_model *model)
{
    const double notable = 0.2, shortest_s = 0.1;
    double wanted_s = 0, denied_s = 0;
    TW_EACH (thread, model->threads)
        if (!isnan(thread->running_s)) {
            wanted_s += thread->running_s + thread->descheduled_s;
            denied_s += thread->descheduled_s;
        }
    if (denied_s < shortest_s || denied_s < notable * wanted_s)
        return NULL;
    return tw_format("Threads had no CPU for %s of their working time, and the times include that: "
                     "the machine was busy, or the job has too few CPUs.",
                     tw_percent(denied_s, wanted_s).text);
}
