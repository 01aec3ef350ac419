/* How evenly the work is spread, and whether where it runs is to blame. All from the totals. */
#include <ctype.h>
#include <math.h>

#include "base/units.h"
#include "profile/tracks.h"
#include "profile/wait_analysis.h"

static const double slow = 1.2;     /* times the work of the other hosts' ranks */
static const double kept_off = 0.1; /* of the time that they wanted a CPU */

/* While a thread waits for its device, the device does that thread's work. */
static double outside_waits_s(const struct tw_model *model, const struct tw_profile_thread *thread)
{
    return fmax(0, thread->time_s - (model->run.ranks > 1
                                         ? thread->waiting_s[TW_KIND_MPI]
                                         : thread->wait_s - thread->waiting_s[TW_KIND_DEVICE]));
}

static double useful_s(const struct tw_model *model, const struct tw_profile_thread *thread)
{
    return fmax(0, outside_waits_s(model, thread) -
                       (isnan(thread->blocked_s) ? 0 : thread->blocked_s));
}

/* As a library's helper does. Without samples, its CPU clock still shows that. */
static bool only_sleeps(const struct tw_profile_thread *thread)
{
    if (thread->waiting_s[TW_KIND_BARRIER] > 0)
        return false;
    if (!isnan(thread->blocked_s))
        return thread->blocked_s > 0.95 * thread->time_s;
    return thread->cpu_s > 0 && thread->wait_s + thread->cpu_s < 0.02 * thread->time_s;
}

/* A thread that only starts and joins the others has no share of the work to be fair about. */
static bool takes_part(const struct tw_model *model, const struct tw_profile_thread *thread)
{
    if (!tw_is_program_thread(thread))
        return false;
    if (model->run.ranks > 1)
        return thread->number == 0 && model->processes[thread->process].rank >= 0 &&
               thread->waiting_s[TW_KIND_MPI] > 0;
    return thread->time_s > model->run.wall_s / 2 && !only_sleeps(thread) &&
           model->tracks->tracks[thread - model->threads].joining_s < 0.9 * thread->time_s;
}

struct tw_efficiency tw_find_efficiency(const struct tw_model *model)
{
    struct {
        double sum_s, most_s;
    } useful = {0}, outside = {0};
    double longest_s = 0;
    int parties = 0;
    TW_EACH (thread, model->threads) {
        if (!takes_part(model, thread))
            continue;
        parties++;
        useful.sum_s += useful_s(model, thread);
        useful.most_s = fmax(useful.most_s, useful_s(model, thread));
        outside.sum_s += outside_waits_s(model, thread);
        outside.most_s = fmax(outside.most_s, outside_waits_s(model, thread));
        longest_s = fmax(longest_s, thread->time_s -
                                        model->tracks->tracks[thread - model->threads].starting_s);
    }
    if (parties < 2 || !(outside.most_s > 0))
        return (struct tw_efficiency){0};
    /* Where all of them hardly run, how that little is spread says nothing. */
    double balance = useful.most_s > outside.most_s / 4 ? useful.sum_s / parties / useful.most_s
                                                        : outside.sum_s / parties / outside.most_s;
    return (struct tw_efficiency){parties, balance,
                                  outside.most_s / fmax(outside.most_s, longest_s),
                                  useful.sum_s / parties / balance / outside.most_s};
}

/* ---- Placement ---- */

struct load {
    int process;
    int busy; /* threads that wanted a CPU for most of the time; MPI spins while it waits */
    double on_cpu_s, kept_off_s;
    double useful_s; /* of a rank's main thread, or 0 */
};

/* Samples include spinning in waits, and running_s includes what samples missed. */
static double on_cpu_s(const struct tw_profile_thread *thread)
{
    return fmax(thread->sampled_s, isnan(thread->running_s) ? thread->cpu_s : thread->running_s);
}

static struct load *loads_of(const struct tw_model *model)
{
    struct load *loads = NULL;
    for (int i = 0; i < arrlen(model->processes); i++)
        arrput(loads, (struct load){.process = i});
    if (!loads)
        return NULL;
    TW_EACH (thread, model->threads) {
        struct load *load = &loads[thread->process];
        if (model->run.ranks > 1 && takes_part(model, thread))
            load->useful_s = outside_waits_s(model, thread);
        if (isnan(thread->running_s))
            continue;
        load->on_cpu_s += on_cpu_s(thread);
        load->kept_off_s += thread->kept_off_s;
        load->busy += thread->running_s + thread->descheduled_s + thread->waiting_s[TW_KIND_MPI] >
                      model->run.wall_s / 2;
    }
    return loads;
}

static int by_host_and_cpus(const void *a, const void *b, void *processes)
{
    const struct tw_process *left = (struct tw_process *)processes + ((struct load *)a)->process;
    const struct tw_process *right = (struct tw_process *)processes + ((struct load *)b)->process;
    int order = strcmp(left->host, right->host);
    order = order ? order : strcmp(left->cpus, right->cpus);
    return order ? order : TW_ORDER(left, right);
}

/* Of a list such as 0-3,8. */
static struct tw_cpus parse_cpus(const char *list)
{
    struct tw_cpus cpus = {0};
    for (char *end; isdigit((unsigned char)*list) && cpus.count < UINT16_MAX;
         list = end + (*end == ',')) {
        int first = (uint16_t)strtoul(list, &end, 10);
        cpus.first = cpus.count ? cpus.first : first;
        cpus.last = *end == '-' ? (uint16_t)strtoul(end + 1, &end, 10) : first;
        cpus.count += abs(cpus.last - first) + 1;
    }
    return cpus;
}

/* Lists the processes in `found`, and returns a name for them. */
static char *name_group(const struct tw_model *model, const struct load *first,
                        const struct load *end, struct tw_misplacement *found)
{
    int *ranks = NULL;
    for (const struct load *load = first; load < end; load++) {
        arrput(found->processes, load->process);
        if (model->processes[load->process].rank >= 0)
            arrput(ranks, model->processes[load->process].rank);
    }
    char *name = ranks              ? tw_ranks_text(ranks)
                 : end - first == 1 ? tw_format("process %d", model->processes[first->process].pid)
                                    : tw_format("%td processes", end - first);
    arrfree(ranks);
    return name;
}

static void find_shared_cpus(const struct tw_model *model, const struct load *first,
                             const struct load *end, struct tw_misplacement **all)
{
    const struct tw_process *process = &model->processes[first->process];
    struct load sum = {0};
    for (const struct load *load = first; load < end; load++) {
        sum.busy += load->busy;
        sum.on_cpu_s += load->on_cpu_s;
        sum.kept_off_s += load->kept_off_s;
    }
    uint64_t cpus = (uint64_t)parse_cpus(process->cpus).count;
    if (!cpus || (uint64_t)sum.busy <= cpus ||
        sum.kept_off_s <= kept_off * (sum.on_cpu_s + sum.kept_off_s))
        return;
    struct tw_misplacement found = {.kind = "shared_cpus"};
    char *who = name_group(model, first, end, &found);
    found.text =
        tw_format("The %d busy threads of %s share %s (%s) on %s, and were kept off %s for "
                  "%s. Give them more CPUs, or start fewer.",
                  sum.busy, who, tw_counted(cpus, "CPU").text, process->cpus, process->host,
                  cpus == 1 ? "it" : "them", tw_seconds(sum.kept_off_s).text);
    arrput(*all, found);
    free(who);
}

/* A thread may have been pinned after its process began. */
static struct tw_cpus cpus_of(const struct tw_model *model, const struct tw_profile_thread *thread)
{
    return thread->cpus.count ? thread->cpus : parse_cpus(model->processes[thread->process].cpus);
}

static char *cpus_text(struct tw_cpus cpus)
{
    if (cpus.count == 1)
        return tw_format("1 CPU (%d)", cpus.first);
    return tw_format(cpus.last - cpus.first < cpus.count ? "%d CPUs (%d-%d)"
                                                         : "%d CPUs (from %d to %d)",
                     cpus.count, cpus.first, cpus.last);
}

/* Those that have no other CPUs than the given thread's. */
struct tw_cpu_users tw_find_cpu_users(const struct tw_model *model, int thread)
{
    const struct tw_profile_thread *own = &model->threads[thread];
    struct tw_cpus cpus = cpus_of(model, own);
    struct tw_cpu_users users = {.cpus = cpus_text(cpus)};
    struct load *loads = NULL;
    double own_s = on_cpu_s(own) + own->kept_off_s, used_s = 0, running_s = 0, most_s = 0;
    int brief = 0;
    double brief_s = 0;
    TW_EACH (other, model->threads) {
        struct tw_cpus its = cpus_of(model, other);
        if (!tw_is_program_thread(other) ||
            strcmp(model->processes[other->process].host, model->processes[own->process].host) !=
                0 ||
            its.first < cpus.first || its.last > cpus.last || its.count > cpus.count)
            continue;
        used_s += on_cpu_s(other);
        running_s += isnan(other->running_s) ? 0 : other->running_s;
        most_s = fmax(most_s, other->count > 1 ? 0 : other->running_s);
        if (on_cpu_s(other) + other->kept_off_s < own_s / 4) {
            brief += on_cpu_s(other) > 0;
            brief_s += on_cpu_s(other);
            continue;
        }
        users.busy++;
        if (!loads || arrlast(loads).process != other->process)
            arrput(loads, (struct load){.process = other->process});
    }
    /* Many threads that each do little can crowd it out together. */
    if (brief_s > own->kept_off_s / 2 && used_s > own_s * cpus.count / 2)
        users.busy += brief;
    /* They must also have had most of those CPUs' time, or else someone else did. */
    users.are_too_many = cpus.count && users.busy > cpus.count &&
                         (used_s > own_s * cpus.count / 2 || users.busy >= 2 * cpus.count);
    users.queued_s = users.are_too_many ? fmax(0, running_s / cpus.count - most_s) : 0;
    struct tw_misplacement group = {0};
    users.who = name_group(model, loads, loads + arrlen(loads), &group);
    arrfree(group.processes);
    arrfree(loads);
    return users;
}

/* Uneven work would hardly single out just the ranks of one host. */
static void find_slow_host(const struct tw_model *model, const struct load *first,
                           const struct load *end, struct load all_ranks,
                           struct tw_misplacement **all)
{
    double least_s = INFINITY, sum_s = 0;
    int ranks = 0;
    for (const struct load *load = first; load < end; load++)
        if (load->useful_s > 0) {
            least_s = fmin(least_s, load->useful_s);
            sum_s += load->useful_s;
            ranks++;
        }
    if (ranks < 2 || ranks == all_ranks.busy)
        return;
    double others_s = (all_ranks.useful_s - sum_s) / (all_ranks.busy - ranks);
    if (least_s <= slow * others_s || least_s - others_s < 0.05 * model->run.wall_s)
        return;
    struct tw_misplacement found = {.kind = "slow_host"};
    char *who = name_group(model, first, end, &found);
    found.text =
        tw_format("Host %s is slow for all of %s: they work for %s each, against %s on the "
                  "other hosts. Unless they were given more to do, check that host.",
                  model->processes[first->process].host, who, tw_seconds(sum_s / ranks).text,
                  tw_seconds(others_s).text);
    arrput(*all, found);
    free(who);
}

struct tw_misplacement *tw_find_misplacements(const struct tw_model *model)
{
    const struct tw_process *processes = model->processes;
    struct tw_misplacement *all = NULL;
    struct load *loads = loads_of(model), all_ranks = {0};
    if (!loads || !processes)
        return NULL;
    TW_EACH (load, loads) {
        all_ranks.busy += load->useful_s > 0;
        all_ranks.useful_s += load->useful_s;
    }
    TW_SORT_WITH(loads, by_host_and_cpus, processes);
    const struct load *host = loads, *cpus = loads;
    TW_EACH (load, loads) {
        const struct tw_process *here = &processes[load->process];
        const struct tw_process *next = load < &arrlast(loads) ? &processes[load[1].process] : NULL;
        bool ends_host = !next || strcmp(here->host, next->host) != 0;
        if (ends_host || strcmp(here->cpus, next->cpus) != 0) {
            find_shared_cpus(model, cpus, load + 1, &all);
            cpus = load + 1;
        }
        if (ends_host) {
            find_slow_host(model, host, load + 1, all_ranks, &all);
            host = load + 1;
        }
    }
    arrfree(loads);
    return all;
}
