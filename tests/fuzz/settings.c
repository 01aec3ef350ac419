/* Takes its input as the value of every setting. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "common/limits.h"
#include "common/settings.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char *value;
static int complaints;

static char *look_up(const char *name)
{
    (void)name;
    return value;
}

static void complain(const char *message)
{
    complaints++;
    assert(strncmp(message, "TRACE_", 6) == 0 && strchr(message, '\0')[-1] == '.');
    for (; *message; message++)
        assert((unsigned char)*message >= ' ');
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tw_settings settings;
    value = strndup((const char *)data, size);
    complaints = 0;
    int bad = tw_settings_read(&settings, look_up, complain);
    assert(bad == complaints);
    assert(settings.output[0] && settings.run_name[0] != '.' && !strchr(settings.run_name, '/'));
    assert(settings.mode <= TW_MODE_OFF && settings.budget >= 0);
    assert(settings.events.count <= TW_MAX_EVENTS && settings.counters.count <= TW_MAX_COUNTERS);
    for (size_t i = 0; i < settings.events.count; i++) {
        const struct tw_event_request *event = &settings.events.each[i];
        assert(event->is_rate ? event->period >= 1 && event->period <= TW_MAX_SAMPLE_HZ
                              : event->period >= event->type->least_period);
    }
    free(value);
    return 0;
}
