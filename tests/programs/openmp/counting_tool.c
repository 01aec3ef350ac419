/* An OMPT tool that counts events, and checks that each data slot keeps what the tool put in it.
 * It declines at the step that DECLINE names: start or initialize. */
#include <omp-tools.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    REGION = 0x1111,
    TASK = 0x2222,
    THREAD = 0x3333
};

static long regions, shares, tasks, completions, locks, loops, faults;
static ompt_get_parallel_info_t get_parallel_info;
static ompt_get_callback_t get_callback;
static ompt_get_thread_data_t get_thread_data;

#define COUNT(counter, amount) __atomic_fetch_add(&(counter), amount, __ATOMIC_RELAXED)

static int declines(const char *step)
{
    const char *chosen = getenv("DECLINE");
    return chosen && strcmp(chosen, step) == 0;
}

/* NOLINTBEGIN(misc-unused-parameters): OMPT fixes the parameters */
#pragma GCC diagnostic ignored "-Wunused-parameter"

static void thread_begin(ompt_thread_t type, ompt_data_t *thread)
{
    thread->value = THREAD;
}

static void parallel_begin(ompt_data_t *task, const ompt_frame_t *frame, ompt_data_t *region,
                           unsigned requested, int flags, const void *code)
{
    ompt_callback_t known;
    COUNT(faults, get_callback(ompt_callback_parallel_end, &known));
    COUNT(faults, !get_callback(ompt_callback_parallel_begin, &known) ||
                      known != (ompt_callback_t)parallel_begin);
    COUNT(regions, 1);
    COUNT(faults, region->value != 0);
    region->value = REGION;
}

static void implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *region, ompt_data_t *task,
                          unsigned size, unsigned number, int flags)
{
    if (endpoint != ompt_scope_begin || flags & ompt_task_initial)
        return;
    ompt_data_t *asked;
    int threads;
    COUNT(shares, 1);
    COUNT(faults, region->value != REGION || get_thread_data()->value != THREAD);
    COUNT(faults, size > 1 && get_parallel_info(0, &asked, &threads) && asked->value != REGION);
}

static void task_create(ompt_data_t *parent, const ompt_frame_t *frame, ompt_data_t *task,
                        int flags, int dependent, const void *code)
{
    COUNT(tasks, 1);
    COUNT(faults, task->value != 0);
    task->value = TASK;
}

static void task_schedule(ompt_data_t *prior, ompt_task_status_t status, ompt_data_t *next)
{
    COUNT(completions, status == ompt_task_complete && prior->value == TASK);
}

static void mutex_acquired(ompt_mutex_t kind, ompt_wait_id_t lock, const void *code)
{
    COUNT(locks, 1);
}

static void work(ompt_work_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *region,
                 ompt_data_t *task, uint64_t count, const void *code)
{
    COUNT(loops, endpoint == ompt_scope_begin);
}

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *data)
{
    ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
    get_callback = (ompt_get_callback_t)lookup("ompt_get_callback");
    get_parallel_info = (ompt_get_parallel_info_t)lookup("ompt_get_parallel_info");
    get_thread_data = (ompt_get_thread_data_t)lookup("ompt_get_thread_data");
#define SET(event) faults += set(ompt_callback_##event, (ompt_callback_t)(event)) != ompt_set_always
    SET(thread_begin);
    SET(parallel_begin);
    SET(implicit_task);
    SET(task_create);
    SET(task_schedule);
    SET(mutex_acquired);
    SET(work);
    faults += data->value != 42;
    return !declines("initialize");
}

static void finalize(ompt_data_t *data)
{
    printf("tool: %ld regions, %ld shares, %ld tasks, %ld done, %ld locks, %ld loops, %ld faults\n",
           regions, shares, tasks, completions, locks, loops, faults);
}

__attribute__((destructor)) static void check_silence(void)
{
    if (declines("initialize") && regions + loops > 0)
        puts("tool: called after it declined");
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime);

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    static ompt_start_tool_result_t tool = {initialize, finalize, {42}};
    return declines("start") ? NULL : &tool;
}
/* NOLINTEND(misc-unused-parameters) */
