/* Findings about devices: launches that are too small or slow to begin, a device that is idle,
 * copies that take longer than kernels, a command that has not ended, and the kernel that takes the
 * time. */
#include "analysis/findings/finder.h"
#include "profile/late_work.h"
#include "profile/wait_analysis.h"

/* Fewer launches of a kernel say nothing about the cost of one. */
static const uint64_t fewest_launches = 100;

/* A shorter delay before a kernel begins may be the scheduler's, and not a compiler's. */
static const double shortest_build_s = 0.05;

/* No launch costs this much by itself. */
static const double slowest_launch_s = 1e-3;

/* The part of a command's latency that is not the usual cost of a launch: its longest, or all of it
 * if the rest is long too, as when a program builds one kernel again and again. */
static double unusual_latency(const struct tw_device_command *command)
{
    const struct tw_launches *all = &command->all;
    return all->latency_s - all->first_latency_s > slowest_launch_s * (double)all->calls
               ? all->latency_s
               : all->first_latency_s;
}

/* Sums over the run's devices. */
struct device_totals {
    double devices, processes;
    double span_s, idle_s, kernel_s, transfer_s;
    double waited_s;    /* by threads, while commands ran */
    double uncovered_s; /* by threads that had a CPU, in waits that have ended, while none ran */
    double stalled_s;   /* that, less unusual latency */
    uint64_t commands;
};

static struct device_totals add_up_devices(const struct tw_model *model)
{
    struct device_totals all = {.devices = (double)arrlen(model->devices.list)};
    TW_EACH (device, model->devices.list) {
        all.processes += device == model->devices.list || device[-1].process != device->process;
        all.span_s += device->span_s;
        all.idle_s += device->idle_s;
        all.kernel_s += device->kernel_s;
        all.transfer_s += device->transfer_s;
        all.commands += device->commands;
    }
    TW_EACH (wait, model->waits)
        all.waited_s += wait->kind == TW_WAIT_DEVICE ? wait->wait_s : 0;
    TW_EACH (function, model->functions)
        if (function->kind == TW_KIND_DEVICE)
            all.uncovered_s += function->times.estimated_inclusive_s - function->times.no_cpu_s;
    TW_EACH (status, model->statuses)
        all.uncovered_s -= status->awaited == TW_AWAITS_DEVICE ? status->for_s : 0;
    all.stalled_s = all.uncovered_s = fmax(0, all.uncovered_s - all.waited_s);
    TW_EACH (command, model->devices.commands)
        all.stalled_s = fmax(0, all.stalled_s - unusual_latency(command));
    return all;
}

/* ", from step (main.c:12)", or nothing if that is not known. */
static const char *launched_from(struct tw_finder *finder, const struct tw_device_command *command)
{
    struct tw_main_launcher launcher = tw_main_launcher(finder->model, command);
    if (launcher.node == TW_ROOT)
        return "";
    bool is_all = launcher.time_s > 0.95 * command->all.time_s;
    return TW_PHRASE("%s from %s", is_all ? "" : ", most of all",
                     tw_phrase_name(finder, tw_node_function(finder->model, launcher.node)));
}

/* ---- Launches that are too small ---- */

/* The host's time in launching a kernel, and its part of the waiting in which nothing ran. A device
 * that is the CPU may take that from the launching call, and this is no cost of launching. */
static double cost_of_launches(const struct tw_model *model,
                               const struct tw_device_command *command,
                               const struct device_totals *all)
{
    double cost_s = all->stalled_s * (double)command->all.calls / fmax(1, (double)all->commands);
    TW_EACH (site, command->sites) {
        const struct tw_times *call = &model->nodes[site->node].times;
        if (call->estimated_self_s > 0)
            cost_s +=
                site->launches.launching_s * fmax(0, 1 - call->no_cpu_s / call->estimated_self_s);
    }
    return cost_s;
}

/* Returns the time that such launches cost. */
static double find_small_launches(struct tw_finder *finder, const struct device_totals *all)
{
    const struct tw_model *model = finder->model;
    const struct tw_device_command *worst = NULL;
    struct tw_launches small = {0};
    double lost_s = 0;
    uint64_t kernels = 0;
    TW_EACH (command, model->devices.commands) {
        double cost_s = cost_of_launches(model, command, all);
        if (command->kind != TW_COMMAND_KERNEL || command->all.time_s >= cost_s ||
            command->all.calls < fewest_launches ||
            command->all.time_s > slowest_launch_s * (double)command->all.calls)
            continue;
        worst = !worst || cost_s > cost_of_launches(model, worst, all) ? command : worst;
        tw_add_launches(&small, &command->all);
        lost_s += cost_s;
        kernels++;
    }
    double gain_s = lost_s / all->processes;
    if (!worst || gain_s <= TW_NOTABLE_WAIT * model->run.wall_s)
        return 0;
    TW_FIND(((struct tw_finding){TW_FINDING_SMALL_LAUNCHES, .time_s = lost_s, .gain_s = gain_s,
                                 .work = tw_node_function(model, worst->node),
                                 .call = worst->sites->node == TW_ROOT
                                             ? NULL
                                             : tw_node_function(model, worst->sites->node)}),
            "others",
            kernels > 1 ? TW_PHRASE(" and %s are", tw_counted(kernels - 1, "other").text) : " is",
            "count", tw_count(small.calls).text, "from", launched_from(finder, worst), "work",
            tw_seconds(small.time_s / (double)small.calls).text, "lost",
            tw_seconds(lost_s / (double)small.calls).text);
    return lost_s;
}

/* ---- Waiting in which no command is known to run ---- */

static void find_slow_launches(struct tw_finder *finder, const struct device_totals *all)
{
    const struct tw_model *model = finder->model;
    const struct tw_device_command *worst = NULL;
    double late_s = 0;
    TW_EACH (command, model->devices.commands) {
        if (command->kind != TW_COMMAND_KERNEL)
            continue;
        late_s += unusual_latency(command);
        worst = !worst || unusual_latency(command) > unusual_latency(worst) ? command : worst;
    }
    double gain_s = fmin(late_s, all->uncovered_s) / all->processes;
    if (!worst || gain_s <= fmax(shortest_build_s, TW_NOTABLE_WAIT * model->run.wall_s))
        return;
    TW_FIND(((struct tw_finding){TW_FINDING_SLOW_LAUNCH, .time_s = late_s, .gain_s = gain_s,
                                 .work = tw_node_function(model, worst->node)}),
            "worst", tw_seconds(unusual_latency(worst)).text);
}

/* A command is recorded only once it has ended, so no table has this one's time. */
static void find_unfinished_command(struct tw_finder *finder)
{
    const struct tw_model *model = finder->model;
    const struct tw_thread_status *longest = NULL;
    TW_EACH (status, model->statuses)
        if (status->command.count && (!longest || status->for_s > longest->for_s))
            longest = status;
    if (!longest || longest->for_s <= TW_NOTABLE_WAIT * model->run.wall_s)
        return;
    int rank = tw_rank_of_thread(model, longest->thread);
    TW_FIND(((struct tw_finding){
                TW_FINDING_UNFINISHED_COMMAND, .time_s = longest->for_s, .gain_s = longest->for_s,
                .ranks = model->run.ranks > 1 && rank >= 0 ? TW_COPY(&rank, 1) : NULL,
                .call = tw_node_function(model, longest->node)}),
            "call", tw_node_name(model, longest->node), "command",
            tw_phrase_name(finder, &model->functions[longest->command.function]));
}

/* ---- An idle device ---- */

/* Time without a CPU has a finding of its own. */
static bool is_hosts_doing(const struct tw_wait *wait)
{
    return wait->kind == TW_WAIT_DEVICE_IDLE && wait->cause_thread != TW_NONE &&
           wait->reason != TW_REASON_NO_CPU;
}

/* Where the host was for most of the idle time, or TW_ROOT. */
static int main_cause_of_idling(const struct tw_model *model)
{
    double *caused_s = tw_zeroed(arrlenu(model->nodes), sizeof *caused_s);
    TW_EACH (wait, model->waits)
        caused_s[wait->cause_node] += is_hosts_doing(wait) ? wait->wait_s : 0;
    for (ptrdiff_t i = arrlen(model->nodes) - 1; i > TW_ROOT; i--)
        caused_s[model->nodes[i].parent] += caused_s[i];
    int node = tw_main_part(model, caused_s);
    free(caused_s);
    return node;
}

/* Fills in the reason and the ranks. Returns the idle time that the node explains. */
static double blame_host(const struct tw_model *model, int node, struct tw_finding *finding)
{
    double by_reason[TW_REASONS] = {0}, caused_s = 0, most_s = 0;
    struct tw_seconds_by_index *by_rank = NULL;
    TW_EACH (wait, model->waits) {
        if (!is_hosts_doing(wait) || !tw_is_under(model, wait->cause_node, node))
            continue;
        caused_s += wait->wait_s;
        by_reason[wait->reason] += wait->wait_s;
        if (by_reason[wait->reason] > by_reason[finding->reason])
            finding->reason = wait->reason;
        tw_add_seconds(&by_rank, tw_rank_of_thread(model, wait->cause_thread), wait->wait_s);
    }
    for (ptrdiff_t i = 0; i < hmlen(by_rank); i++)
        most_s = fmax(most_s, by_rank[i].value);
    for (ptrdiff_t i = 0; i < hmlen(by_rank); i++)
        if (by_rank[i].key >= 0 && by_rank[i].value >= most_s / 4)
            arrput(finding->ranks, by_rank[i].key);
    if (arrlen(finding->ranks) >= model->run.ranks)
        arrfree(finding->ranks);
    TW_SORT(finding->ranks, tw_compare_ints);
    hmfree(by_rank);
    return caused_s;
}

static const char *what_the_host_did(struct tw_finder *finder, const struct tw_finding *finding,
                                     int node, double caused_s)
{
    const struct tw_function *place = tw_node_function(finder->model, node);
    return TW_PHRASE(
        " %s, %s was in %s%s%s.", tw_phrase_part(finder, caused_s, finding->time_s),
        finding->ranks ? TW_PHRASE("the host of %s", tw_phrase_who(finder, finding->ranks, NULL))
                       : "the host",
        tw_phrase_name(finder, finding->work),
        tw_is_wrapped_call(place) && place != finding->work ? TW_PHRASE(", calling %s", place->name)
                                                            : "",
        tw_phrase_why(finder, finding->reason));
}

/* Work can be hidden behind a device's only for as long as the host now waits for that. Sleep can
 * be cut out whole. */
static void find_idle_device(struct tw_finder *finder, const struct device_totals *all,
                             double launching_s)
{
    const struct tw_model *model = finder->model;
    if (all->idle_s <= all->span_s / 2 || launching_s > all->idle_s / 2 ||
        all->idle_s / all->devices <= TW_NOTABLE_WAIT * model->run.wall_s)
        return;
    int node = main_cause_of_idling(model);
    struct tw_finding finding = {TW_FINDING_IDLE_DEVICE, .time_s = all->idle_s};
    double caused_s = blame_host(model, node, &finding), each_s = caused_s / all->devices;
    double own_s = 0;
    TW_EACH (wait, model->waits)
        own_s += is_hosts_doing(wait) ? wait->wait_s : 0;
    if (caused_s < own_s / 4)
        node = TW_ROOT;
    if (node != TW_ROOT)
        finding.work = tw_node_function(model, tw_own_code(model, node));
    finding.gain_s =
        finding.reason == TW_REASON_BLOCKED ? each_s : fmin(each_s, all->waited_s / all->processes);
    finding.is_tuning = finding.gain_s < TW_TUNING_SAVES * each_s;
    finding.gain_s = finding.is_tuning ? each_s : finding.gain_s;
    finding.is_estimate = !tw_knows_idle_causes(model->wait_analysis);
    TW_FIND(finding, "devices", all->devices > 1 ? "The devices are" : "The device is", "part",
            tw_percent(all->idle_s, all->span_s).text, "blame",
            finding.work ? what_the_host_did(finder, &finding, node, caused_s) : "");
}

/* ---- Copies ---- */

/* Data that is copied once each way has to be, and can only be copied faster. */
static void find_long_copies(struct tw_finder *finder, const struct device_totals *all)
{
    const struct tw_model *model = finder->model;
    const struct tw_device_command *longest = NULL;
    double wall_s = 0;
    TW_EACH (command, model->devices.commands)
        if (!longest && command->kind != TW_COMMAND_KERNEL)
            longest = command;
    TW_EACH (function, model->functions)
        wall_s += function->kind == TW_KIND_TRANSFER ? tw_wall_time_in(model, function) : 0;
    if (!longest || all->transfer_s <= all->kernel_s ||
        wall_s <= TW_NOTABLE_WAIT * model->run.wall_s)
        return;
    TW_FIND(
        ((struct tw_finding){TW_FINDING_LONG_COPIES, .time_s = all->transfer_s, .gain_s = wall_s,
                             .is_tuning = (double)longest->all.calls <= 2 * all->devices,
                             .work = tw_node_function(model, longest->node)}),
        "kernels",
        all->kernel_s > 0 ? TW_PHRASE("against %s for kernels", tw_seconds(all->kernel_s).text)
                          : "and no kernel runs",
        "bytes", tw_bytes((double)longest->all.bytes).text, "calls",
        tw_counted(longest->all.calls, "call").text, "from", launched_from(finder, longest));
}

void tw_find_devices(struct tw_finder *finder)
{
    if (!finder->model->devices.list)
        return;
    struct device_totals all = add_up_devices(finder->model);
    find_idle_device(finder, &all, find_small_launches(finder, &all));
    find_long_copies(finder, &all);
    find_slow_launches(finder, &all);
    find_unfinished_command(finder);
}

/* ---- The kernel that takes the time ---- */

static double waiting_for(const struct tw_model *model, const struct tw_device_command *command)
{
    double waited_s = 0;
    TW_EACH (wait, model->waits)
        if (wait->kind == TW_WAIT_DEVICE && wait->cause_node == command->node)
            waited_s += wait->wait_s;
    return waited_s;
}

bool tw_is_held_up_by_commands(const struct tw_model *model, const struct tw_function *call)
{
    double unawaited_s = 0;
    TW_EACH (command, model->devices.commands) {
        double launched_s = 0;
        TW_EACH (site, command->sites)
            if (site->node != TW_ROOT && tw_node_function(model, site->node) == call)
                launched_s += site->launches.time_s;
        unawaited_s += fmin(launched_s, fmax(0, command->all.time_s - waiting_for(model, command)));
    }
    return unawaited_s > call->times.blocked_s / 2 && unawaited_s > 0;
}

void tw_describe_command(struct tw_finder *finder, const struct tw_function *function)
{
    const struct tw_model *model = finder->model;
    const struct tw_device_command *command = NULL;
    TW_EACH (other, model->devices.commands)
        if (!command && tw_node_function(model, other->node) == function)
            command = other;
    if (!command)
        return;
    double waited_s = waiting_for(model, command);
    struct tw_finding finding = {
        function->kind == TW_KIND_KERNEL ? TW_FINDING_KERNEL : TW_FINDING_COPY,
        .time_s = function->times.estimated_self_s, .gain_s = tw_wall_time_in(model, function),
        .is_tuning = true, .work = function};
    if (finding.gain_s < 0.1 * finding.time_s / tw_concurrency(model))
        finding.kind = TW_FINDING_COMMAND_WITH_SLACK;
    TW_FIND(finding, "calls", tw_counted(function->times.calls, "launch").text, "from",
            launched_from(finder, command), "waited",
            waited_s > finding.time_s / 20
                ? TW_PHRASE(" The host waits %s for it.", tw_seconds(waited_s).text)
                : "");
}
