#include "replay/replay.h"

#include <math.h>

#include "replay/engine.h"

void tw_replay(const struct tw_model *model, const struct tw_observer *observer)
{
    struct tw_pass pass = {.observer = *observer, .to_s = INFINITY, .tracing = observer->critical};
    if (!model->tracks)
        return;
    tw_align_clocks(model);
    tw_run_pass(model, &pass);
    arrfree(pass.critical);
}
