/* Devices: who waits for whom, the critical path through them, and their findings. */
#include "analysis/findings/findings.h"
#include "support/wait_analysis.h"

enum {
    STEPS = 200,
    QUEUE = 1, /* its place among the threads of a run with one process */
};

/* Each step is work on the host, a launch, and a wait for the command. */
static struct {
    const char *command;
    double host_s, latency_s, command_s;
} step;

static void steps_in_turn(int rank)
{
    static struct invented_launch launches[STEPS];
    (void)rank;
    for (int i = 0; i < STEPS; i++) {
        work("prepare", step.host_s);
        launches[i] = launch(0);
        finish_until(&launches[i], invented_now() + step.latency_s + step.command_s + hop_s);
    }
    invent_queue(launches->at_s);
    for (int i = 0; i < STEPS; i++)
        run_command(step.command, &launches[i], launches[i].at_s + step.latency_s, step.command_s);
}

static void analyse_steps(const char *command, double host_s, double latency_s, double command_s)
{
    step = (__typeof__(step)){command, host_s, latency_s, command_s};
    invent_process(directory, (struct invented){0}, steps_in_turn);
    analyse();
}

static void assert_first(const char *kind, const char *work_name, double gain_s)
{
    struct tw_finding *findings = tw_find(&model);
    assert_string_equal(tw_finding_kind_name(findings->kind), kind);
    assert_string_equal(findings->work->name, work_name);
    assert_near(findings->gain_s, gain_s, gain_s / 100);
    tw_findings_free(findings);
}

#define assert_total(actual, expected) assert_near(actual, expected, 1e-6)

static void a_slow_kernel_causes_the_hosts_wait(void **state)
{
    (void)state;
    analyse_steps("solve", 0.001, 0.0001, 0.01);
    assert_int_equal(model.run.threads, 1);
    assert_int_equal(model.wait_analysis->efficiency.parties, 0);
    assert_int_equal(model.devices.commands->all.calls, STEPS);
    assert_total(model.devices.list->kernel_s, 2);
    assert_total(waited(TW_WAIT_DEVICE, 0, QUEUE, "solve"), 2);
    assert_total(critical("solve"), 2);
    assert_total(critical("prepare"), 0.2);
    assert_total(critical(TW_LATENCY_NAME), 0.02);
    assert_total(critical(NULL), model.run.wall_s);
    assert_first("kernel", "solve", 0.2);
    assert_finds("The host waits 2.00 s for it.");
    assert_null(model.run.warnings);
    double wall_s = model.run.wall_s;
    assert_total(predicted("solve", 0.25), wall_s - 1.5);
    assert_total(predicted("prepare", 2), wall_s + 0.2);
}

static void a_slow_host_causes_the_devices_idle_time(void **state)
{
    (void)state;
    analyse_steps("solve", 0.01, 0.0001, 0.002);
    assert_near(waited(TW_WAIT_DEVICE_IDLE, 0, 0, "prepare"), 1.99, 1e-3);
    assert_near(model.devices.list->idle_s, 1.99, 1e-3);
    assert_first("idle_device", "prepare", 0.4);
    assert_finds("the host was in region \"prepare\"");
}

static void copies_that_outlast_kernels_are_found(void **state)
{
    (void)state;
    analyse_steps("copy to device", 0.001, 0.0001, 0.01);
    assert_int_equal(model.devices.commands->all.bytes, STEPS * 1024);
    assert_first("copies", "copy to device", 2);
}

static void launches_that_cost_more_than_their_work_are_found(void **state)
{
    (void)state;
    analyse_steps("solve", 0.00001, 0.0001, 0.00001);
    assert_first("small_launches", "solve", STEPS * (0.0001 + hop_s));
}

static void compiled_at_first_launch(int rank)
{
    (void)rank;
    struct invented_launch made = launch(0);
    finish_until(&made, 3 + hop_s);
    invent_queue(0);
    run_command("solve", &made, 2, 1);
}

static void a_kernel_that_is_slow_to_begin_is_found(void **state)
{
    (void)state;
    invent_process(directory, (struct invented){0}, compiled_at_first_launch);
    analyse();
    assert_total(waited(TW_WAIT_DEVICE, 0, QUEUE, "solve"), 1);
    assert_near(model.run.active_s, 3, 1e-5);
    assert_first("slow_launch", "solve", 2);
}

static void a_kernel_that_is_built_again_and_again_is_no_small_launch(void **state)
{
    (void)state;
    analyse_steps("solve", 0.001, 0.03, 0.0005);
    assert_first("slow_launch", "solve", STEPS * 0.03);
    struct tw_finding *findings = tw_find(&model);
    TW_EACH (finding, findings)
        assert_int_not_equal(finding->kind, TW_FINDING_SMALL_LAUNCHES);
    tw_findings_free(findings);
}

/* The kernel takes 1 s of the host's 3 s, and is long done when the host asks. */
static void hidden_kernel(int rank)
{
    (void)rank;
    struct invented_launch made = launch(0);
    work("prepare", 3);
    finish_until(&made, 3);
    work("report", 1);
    invent_queue(0);
    run_command("solve", &made, hop_s, 1);
}

static void a_hidden_kernel_counts_only_once_the_host_is_faster(void **state)
{
    (void)state;
    invent_process(directory, (struct invented){0}, hidden_kernel);
    analyse();
    assert_seconds(critical("solve"), 0);
    assert_seconds(waited(TW_WAIT_DEVICE, TW_EVERY, TW_EVERY, NULL), 0);
    assert_seconds(predicted("solve", 0.5), 4);
    assert_seconds(predicted("solve", 5), 6 + hop_s);
    assert_seconds(predicted("prepare", 0.1), 2 + hop_s);
}

/* Ten steps of 0.4 s, in which rank 1's kernel takes 0.3 s and rank 0's takes 0.1 s. */
static void uneven_kernels(int rank)
{
    struct invented_launch launches[10];
    double kernel_s = rank ? 0.3 : 0.1;
    for (int i = 0; i < 10; i++) {
        work("prepare", 0.1 - 3 * hop_s);
        launches[i] = launch(0);
        finish_until(&launches[i], invented_now() + kernel_s + 2 * hop_s);
        allreduce_until(0.4 * (i + 1));
    }
    invent_queue(launches->at_s);
    for (int i = 0; i < 10; i++)
        run_command("solve", &launches[i], launches[i].at_s + hop_s, kernel_s);
}

static void a_wait_in_mpi_leads_back_to_another_ranks_kernel(void **state)
{
    const int queue_of_rank_1 = 3;
    (void)state;
    invent_ranks(2, uneven_kernels);
    analyse();
    assert_total(waited(TW_WAIT_COLLECTIVE, 0, queue_of_rank_1, "solve"), 2);
    assert_near(waited(TW_WAIT_DEVICE_IDLE, 0, queue_of_rank_1, "solve"), 1.8, 1e-3);
    assert_total(critical("solve"), 3);
    assert_first("imbalance", "solve", 1);
    assert_finds("because rank 1 spent 2.00 s more in kernel solve.");
    assert_int_equal(model.wait_analysis->efficiency.parties, 2);
    assert_near(model.wait_analysis->efficiency.load_balance, 0.75, 1e-4);
    assert_total(predicted("solve", 0.5), 2.5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_slow_kernel_causes_the_hosts_wait),
        TEST(a_slow_host_causes_the_devices_idle_time),
        TEST(copies_that_outlast_kernels_are_found),
        TEST(launches_that_cost_more_than_their_work_are_found),
        TEST(a_kernel_that_is_slow_to_begin_is_found),
        TEST(a_kernel_that_is_built_again_and_again_is_no_small_launch),
        TEST(a_hidden_kernel_counts_only_once_the_host_is_faster),
        TEST(a_wait_in_mpi_leads_back_to_another_ranks_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
