/* Starts the tool, and shares its callbacks with another tool. That has the OpenMP runtime's own
 * data slots and entry points, so only the setting of callbacks passes through here. */
#include <errno.h>

#include "core/modules.h"
#include "wrap/openmp/ompt/ompt.h"
#include "wrap/openmp/team.h"

enum {
    MOST_EVENTS = 64
};

static ompt_function_lookup_t real_lookup;
static ompt_set_callback_t real_set;
static ompt_get_callback_t real_get;
static ompt_start_tool_result_t *other_tool;
static ompt_callback_t other_callbacks[MOST_EVENTS];

#define TW_CALLBACK(event, type, parameters, arguments)                                            \
    static void both_##event parameters                                                            \
    {                                                                                              \
        ompt_callback_##type##_t own = tw_on_##event;                                              \
        ompt_callback_t other = TW_LOAD(other_callbacks[ompt_callback_##event]);                   \
        own arguments;                                                                             \
        if (other)                                                                                 \
            ((ompt_callback_##type##_t)other) arguments;                                           \
    }
#include "wrap/openmp/ompt/callbacks.def"
#undef TW_CALLBACK

static const struct {
    ompt_callback_t own, both;
} callbacks[MOST_EVENTS] = {
#define TW_CALLBACK(event, type, parameters, arguments)                                            \
    [ompt_callback_##event] = {(ompt_callback_t)tw_on_##event, (ompt_callback_t)both_##event},
#include "wrap/openmp/ompt/callbacks.def"
#undef TW_CALLBACK
};

static bool is_shared(ompt_callbacks_t event)
{
    return (unsigned)event < MOST_EVENTS && callbacks[event].own;
}

static ompt_set_result_t set_for_other_tool(ompt_callbacks_t event, ompt_callback_t callback)
{
    if ((unsigned)event < MOST_EVENTS)
        TW_STORE(other_callbacks[event], callback);
    if (is_shared(event))
        callback = callback ? callbacks[event].both : callbacks[event].own;
    return real_set(event, callback);
}

static int get_for_other_tool(ompt_callbacks_t event, ompt_callback_t *callback)
{
    if (!is_shared(event))
        return real_get(event, callback);
    ompt_callback_t set = TW_LOAD(other_callbacks[event]);
    if (!set || !real_get(event, callback))
        return 0;
    *callback = set;
    return 1;
}

static ompt_interface_fn_t look_up_for_other_tool(const char *name)
{
    if (strcmp(name, "ompt_set_callback") == 0)
        return (ompt_interface_fn_t)set_for_other_tool;
    if (strcmp(name, "ompt_get_callback") == 0)
        return (ompt_interface_fn_t)get_for_other_tool;
    return real_lookup(name);
}

static void drop_other_tool(void)
{
    other_tool = NULL;
    for (int event = 0; event < MOST_EVENTS; event++)
        if (other_callbacks[event])
            set_for_other_tool((ompt_callbacks_t)event, NULL);
}

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *unused)
{
    (void)unused;
    real_lookup = lookup;
    real_set = (ompt_set_callback_t)lookup("ompt_set_callback");
    real_get = (ompt_get_callback_t)lookup("ompt_get_callback");
    if (!real_set || !tw_callbacks_init(lookup, other_tool != NULL)) {
        tw_warn("OpenMP is not recorded: tracewrap could not start as a tool of its runtime.");
        return other_tool && other_tool->initialize(lookup, device, &other_tool->tool_data);
    }
    TW_STORE(tw_ompt_is_active, true);
    for (int event = 0; event < MOST_EVENTS; event++)
        if (callbacks[event].own)
            real_set((ompt_callbacks_t)event, callbacks[event].own);
    if (other_tool &&
        !other_tool->initialize(look_up_for_other_tool, device, &other_tool->tool_data))
        drop_other_tool();
    return 1;
}

static void finalize(ompt_data_t *unused)
{
    (void)unused;
    if (other_tool && other_tool->finalize)
        other_tool->finalize(&other_tool->tool_data);
}

/* Weak, so that a tool in the program itself wins. */
__attribute__((weak)) TW_EXPORT ompt_start_tool_result_t *ompt_start_tool(unsigned version,
                                                                          const char *runtime);

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    static ompt_start_tool_result_t tool = {initialize, finalize, {0}};
    int saved_errno = errno;
    tw_connect(); /* a library's constructor may use OpenMP before the program's have run */
    bool recording = tw_is_recording();
    other_tool = tw_other_tool_start(version, runtime, recording);
    errno = saved_errno;
    return recording ? &tool : other_tool;
}
