/* The one table that turns a finding into words. */
#include <ctype.h>
#include <math.h>

#include "analysis/findings/finder.h"

/* A reason that has no words of its own gets those for work. Advice fits a line of 72 columns. */
struct kind {
    const char *name;
    const char *sentence[TW_REASONS], *advice[TW_REASONS];
};

/* Whoever is late for one of these reasons gains nothing from having the work spread. */
#define ADVICE_IF_NOT_WORK                                                                         \
    [TW_REASON_BLOCKED] = "Shorten that sleep or I/O, or move it to where nobody waits for it.",   \
    [TW_REASON_KERNEL] = "Make fewer system calls there, and reuse memory to avoid page faults.",  \
    [TW_REASON_UNKNOWN] = "Record with samples, to learn if that is work, sleep or a lack of CPU."

#define HAD_NO_CPU "{Subject} had no CPU for {lost} ({part}){where}. {evidence}"
#define COMMAND_TAKES "{Function} takes {share} on the device, over {calls}{from}.{waited}"

static const struct kind kinds[] = {
    [TW_FINDING_LATE_RANK] = {"imbalance",
                              {"{Waiters} waited {time}{call} because {who} spent {extra} more in "
                               "{function}{why}.{note}"},
                              {"Spread that work more evenly over the ranks, or make it faster.",
                               ADVICE_IF_NOT_WORK}},
    [TW_FINDING_UNEVEN_RANKS] =
        {"imbalance",
         {"{Who} spends {most} in {function}{why}, against {others} on the other ranks. Ranks "
          "spend {mpi} in MPI calls, most of all in {call}."},
         {"Spread that work more evenly over the ranks, or make it faster.", ADVICE_IF_NOT_WORK}},
    [TW_FINDING_RANKS_IN_TURN] =
        {"imbalance",
         {"Ranks waited {share}{call} while one or another ran {function}{why}. This is jitter: no "
          "one rank is to blame.{note}"},
         {"Share that work out, or have all ranks do it in the same step.", ADVICE_IF_NOT_WORK}},
    [TW_FINDING_RANK_JITTER] =
        {"jitter",
         {"Ranks waited {share}{call} for each other to finish {function}{why}. This is jitter: "
          "now one is late, and now another.{note}"},
         {"Synchronise less often, or overlap the wait with nonblocking calls.",
          ADVICE_IF_NOT_WORK}},
    [TW_FINDING_MPI] =
        {"mpi",
         {"Ranks spend {share} in MPI calls, most of all in {call} ({calls}){caller}."},
         {"Communicate less, or overlap it with work by nonblocking calls.", ADVICE_IF_NOT_WORK}},
    [TW_FINDING_TINY_MESSAGES] =
        {"tiny_messages",
         {"Ranks spend {share} on {count} messages of only {size} on average{caller}."},
         {"Pack them into fewer, larger messages: each has a fixed cost."}},
    [TW_FINDING_LATE_THREAD] = {"imbalance",
                                {"Threads waited {share} {place}.{blame}"},
                                {"Spread that work more evenly; for a loop, try schedule(dynamic).",
                                 ADVICE_IF_NOT_WORK}},
    [TW_FINDING_THREAD_JITTER] =
        {"jitter",
         {"Threads waited {share} {place}.{blame}"},
         {"Synchronise less often, or let threads take work as they become free.",
          ADVICE_IF_NOT_WORK}},
    [TW_FINDING_SERIAL] =
        {"serial",
         {"The program spends {serial} ({part} of its run) outside parallel regions{work}{why}. "
          "That leaves {idle} idle."},
         {"Make that code parallel too, or shorten it: more threads will not help.",
          ADVICE_IF_NOT_WORK}},
    [TW_FINDING_SMALL_REGIONS] =
        {"small_regions",
         {"{function}{others} {count} times, with only {work} of work for a thread. Starting and "
          "ending the team costs {lost} each time."},
         {"Open one region around the outer loop, or run small loops serially."}},
    [TW_FINDING_LOCK] = {"lock",
                         {"Threads waited {share} {place}.{blame}"},
                         {"Do less while holding the lock, or split it so that threads share less.",
                          [TW_REASON_NO_CPU] =
                              "Run no more busy threads than there are CPUs: holders lose theirs.",
                          [TW_REASON_BLOCKED] = "Release the lock before sleeping or doing I/O.",
                          [TW_REASON_KERNEL] =
                              "Move system calls and allocation out from under the lock."}},
    [TW_FINDING_BARRIER] = {"barrier",
                            {"Threads waited {share} {place}.{blame}"},
                            {"Spread that work more evenly over the threads, or make it faster.",
                             ADVICE_IF_NOT_WORK}},
    [TW_FINDING_WAITING_POOL] = {"serial",
                                 {"{function} runs for {serial} on {who} alone{why}, while {idle} "
                                  "wait for work at {lock}."},
                                 {"Let those threads share that work, or hand them theirs sooner.",
                                  ADVICE_IF_NOT_WORK}},
    [TW_FINDING_IDLE_WORKERS] =
        {"idle_workers",
         {"Of {all} in {function}, {idle} got next to no work, while {busy} worked for {work}."},
         {"Cut the work into more pieces, and check how they are handed out."}},
    [TW_FINDING_IDLE_DEVICE] =
        {"idle_device",
         {"{devices} idle for {time}, or {part} of the time from first launch to last.{blame}"},
         {"Launch first and do that work meanwhile, or move it to the device.",
          [TW_REASON_BLOCKED] = "Shorten that sleep or I/O, or do it while the device works.",
          [TW_REASON_KERNEL] =
              "Make fewer system calls there, or make them while the device works."}},
    [TW_FINDING_LONG_COPIES] =
        {"copies",
         {"Copies take {time}, {kernels}. Most of that is {function}: {bytes} in {calls}{from}."},
         {"Keep data on the device between kernels, or copy while they run."}},
    [TW_FINDING_SMALL_LAUNCHES] =
        {"small_launches",
         {"{Function}{others} launched {count} times{from}, with only {work} of work each. "
          "Launching and waiting cost {lost} each time."},
         {"Give each launch more work, fuse kernels, or wait less often."}},
    [TW_FINDING_SLOW_LAUNCH] =
        {"slow_launch",
         {"Kernels that are free to run take {time} to begin, of which {function} takes {worst}. "
          "The driver may be compiling them, or the device be in another process's use."},
         {"Keep the driver's cache of compiled kernels, or build for this device."}},
    [TW_FINDING_UNFINISHED_COMMAND] =
        {"unfinished_command",
         {"The host has waited {time} in {call}, and {command} is not known to have ended."},
         {"Look for an endless loop in it, or an event that it needs and never gets."}},
    [TW_FINDING_KERNEL] = {"kernel",
                           {COMMAND_TAKES},
                           {"Make that kernel faster, or launch it less often."}},
    [TW_FINDING_COPY] = {"copies",
                         {COMMAND_TAKES},
                         {"Copy less, or copy on a second queue while kernels run."}},
    [TW_FINDING_COMMAND_WITH_SLACK] =
        {"kernel",
         {COMMAND_TAKES},
         {"Leave it for now: the run waits for other work, which takes longer."}},
    [TW_FINDING_ALLOCATION] =
        {"allocation",
         {"Allocating and freeing memory takes {share}{when}, most of all in {function}."},
         {"Allocate less often: reuse memory, or take it from a few large blocks."}},
    [TW_FINDING_PAGE_FAULTS] =
        {"page_faults",
         {"{function} spends {share} in the kernel, being given fresh pages: about "
          "{faults}{calls}."},
         {"Keep that memory and use it again; for a first touch, try huge pages."}},
    [TW_FINDING_SHARED_CPUS] =
        {"no_cpu",
         {HAD_NO_CPU},
         {"Give each busy thread its own CPU: check the binding, or start fewer."}},
    [TW_FINDING_QUOTA] = {"no_cpu",
                          {HAD_NO_CPU},
                          {"Raise the container's or job's CPU limit, or start fewer threads."}},
    [TW_FINDING_BUSY_HOST] =
        {"no_cpu",
         {HAD_NO_CPU},
         {"See what else runs there, and ask for CPUs or a node of your own."}},
    [TW_FINDING_STOPPED] =
        {"no_cpu",
         {"{Subject} stood still for {lost}{where}, where ranks otherwise poll. It was stopped, "
          "frozen or swapped out."},
         {"Look for what held it: a signal, a debugger, the batch system, or swap."}},
    [TW_FINDING_DEVICE_ON_CPUS] =
        {"no_cpu",
         {HAD_NO_CPU},
         {"If the device is this host's CPU, leave a core free of its threads."}},
    [TW_FINDING_FUNCTION] = {"function",
                             {"{function} takes {about}{share}{how}{why}."},
                             {"Make it faster, or call it less often.", ADVICE_IF_NOT_WORK}},
    [TW_FINDING_LIBRARY_FUNCTION] =
        {"function",
         {"{function} takes {about}{share}{how}{why}."},
         {"Call it less or give it less to do, unless you can tune its library.",
          ADVICE_IF_NOT_WORK}},
    [TW_FINDING_FUNCTION_WITH_SLACK] =
        {"function",
         {"{function} takes {about}{share}{how}{why}."},
         {"Leave it for now: the run waits for other threads, which take longer."}},
    [TW_FINDING_BLOCKED] =
        {"blocked",
         {"{function} spends {share} mostly off the CPU: asleep, in I/O, or in a wait that is not "
          "wrapped."},
         {"Wait less, or do other work meanwhile; the `io` wrappers name the files."}},
    [TW_FINDING_BLOCKED_IN_CALL] = {"blocked",
                                    {"{function} spends {share} waiting in {call}."},
                                    {"Wait less, or do other work meanwhile."}},
    [TW_FINDING_REGION] = {"region",
                           {"{Function} holds {share}, over {passes}."},
                           {"Tune what it calls, the largest first; --focus lists that."}},
    [TW_FINDING_SCALAR_LOOP] = {"scalar_loop",
                                {"{Loop} takes {share} and is scalar.{note}"},
                                {"{advice}"}},
    [TW_FINDING_NARROW_VECTORS] =
        {"narrow_vectors",
         {"Loops that take {share} were built for {used}, on a machine with {offered}. The largest "
          "is in {function}."},
         {"Rebuild with {flag}, on the kind of machine that runs the job."}},
    [TW_FINDING_UNOPTIMISED] =
        {"unoptimised",
         {"Code that takes {share} was built without optimisation, most of all {function}."},
         {"Rebuild with -O2 before you tune anything else, and run it again."}},
    [TW_FINDING_SLOWDOWN] =
        {"slowdown",
         {"From {at} on (step {step}), steps take {factor} times as long, {after} against "
          "{before}{blame}."},
         {"Look for what grows or switches on there: compare steps, with --step."}},
    [TW_FINDING_SLOW_STEP] =
        {"slow_step",
         {"Step {step} takes {length}, {factor} times as long as usual{blame}."},
         {"See what that step alone does, with --step {step}."}},
    [TW_FINDING_MEMORY] = {"memory",
                           {"Memory grows by {rate}{where}, to {last} at the end.{note}"},
                           {"Record with the `heap` wrappers, which show what is never freed."}},
};

const char *tw_finding_kind_name(enum tw_finding_kind kind)
{
    return kinds[kind].name;
}

char *tw_text_and_gain(const struct tw_model *model, const struct tw_finding *finding)
{
    char *text = tw_format("%s", finding->text);
    if (finding->gain_s >= model->run.wall_s / 1000 && finding->gain_s > 0)
        tw_append(&text, " %s would save %s (%s of the run).",
                  finding->is_tuning ? "A tenth less" : "A cure", tw_seconds(finding->gain_s).text,
                  tw_percent(finding->gain_s, model->run.wall_s).text);
    return text;
}

static const char *phrase_for(struct tw_finder *finder, const struct tw_finding *finding,
                              const char *const *slots, const char *name)
{
    for (; *slots; slots += 2)
        if (strcasecmp(*slots, name) == 0)
            return slots[1];
    if (strcasecmp(name, "function") == 0)
        return finding->work ? tw_phrase_name(finder, finding->work) : TW_OUTSIDE_NAME;
    if (strcasecmp(name, "who") == 0)
        return tw_phrase_who(finder, finding->ranks, finding->threads);
    if (strcasecmp(name, "why") == 0)
        return tw_phrase_why(finder, finding->reason);
    if (strcasecmp(name, "share") == 0)
        return tw_phrase_share(finder, finding->time_s);
    if (strcasecmp(name, "time") != 0)
        tw_die("a finding of kind %s has nothing for {%s}", kinds[finding->kind].name, name);
    return TW_PHRASE("%s", tw_seconds(finding->time_s).text);
}

/* Phrases are not searched for slots, so a name with braces stays as it is. */
static char *fill(struct tw_finder *finder, const struct tw_finding *finding,
                  const char *const *slots, const char *const *by_reason)
{
    const char *at = by_reason[by_reason[finding->reason] ? finding->reason : TW_REASON_WORK];
    char *text = NULL;
    for (const char *open; (open = strchr(at, '{')); at = strchr(open, '}') + 1) {
        const char *name = TW_PHRASE("%.*s", (int)strcspn(open + 1, "}"), open + 1);
        const char *phrase = phrase_for(finder, finding, slots, name);
        tw_append(&text, "%.*s", (int)(open - at), at);
        if (isupper((unsigned char)*name) && *phrase)
            tw_append(&text, "%c", toupper((unsigned char)*phrase++));
        tw_append(&text, "%s", phrase);
    }
    tw_append(&text, "%s", at);
    return text;
}

/* Neither hooks nor samples see an untimed function block, so that time stays with its caller. */
static void note_untimed_callees(struct tw_finder *finder, struct tw_finding *finding)
{
    const struct tw_function *callee = finding->reason == TW_REASON_BLOCKED && finding->work &&
                                               finding->work->times.blocked_s > finding->gain_s / 2
                                           ? tw_untimed_callee(finder->model, finding->work)
                                           : NULL;
    if (callee && callee->retired) {
        tw_append(&finding->text,
                  " That may include retired callees such as %s; TRACE_BUDGET=unlimited tells "
                  "them apart.",
                  tw_phrase_name(finder, callee));
    } else if (callee) {
        tw_append(&finding->text, " That may be in any untimed function under it.");
        free(finding->advice);
        finding->advice =
            tw_format("Record with the `io` wrappers, which name the call and the file.");
    }
}

void tw_add_finding(struct tw_finder *finder, struct tw_finding finding, const char *const *slots)
{
    finding.gain_s = fmax(0, fmin(finding.gain_s, finder->model->run.wall_s));
    finding.gain_s *= finding.is_tuning ? TW_TUNING_SAVES : 1;
    finding.text = fill(finder, &finding, slots, kinds[finding.kind].sentence);
    finding.advice = fill(finder, &finding, slots, kinds[finding.kind].advice);
    note_untimed_callees(finder, &finding);
    arrput(finder->findings, finding);
}
