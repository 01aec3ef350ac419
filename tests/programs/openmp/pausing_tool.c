/* An OMPT tool that calls the program's on_request() before a requested lock is taken. */
#include <omp-tools.h>

void on_request(void);

/* NOLINTBEGIN(misc-unused-parameters): OMPT fixes the parameters */
#pragma GCC diagnostic ignored "-Wunused-parameter"

static void mutex_acquire(ompt_mutex_t kind, unsigned hint, unsigned method, ompt_wait_id_t lock,
                          const void *code)
{
    on_request();
}

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *data)
{
    ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
    set(ompt_callback_mutex_acquire, (ompt_callback_t)mutex_acquire);
    return 1;
}

static void finalize(ompt_data_t *data)
{
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime);

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    static ompt_start_tool_result_t tool = {initialize, finalize, {0}};
    return &tool;
}
/* NOLINTEND(misc-unused-parameters) */
