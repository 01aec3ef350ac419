#include "sampler/source.h"

#include <stdio.h>

#include "core/process.h"

void tw_warn_of_event(const char *what, const char *name, const char *reason)
{
    char message[400];
    snprintf(message, sizeof message, "There are no %s of %s: %s.", what, name, reason);
    tw_warn_aloud(message);
}
