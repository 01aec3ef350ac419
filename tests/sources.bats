#!/usr/bin/env bats
# The sample sources, and the settings that choose them.

load support/common
load support/sampling
load support/unharmed

cpu_time_used() {
    echo "($(measured seventy) + $(measured twenty) + $(measured ten))"
}

# split_is_found POINTS
split_is_found() {
    may_retry 'on a shared CPU samples come late, and one then stands for a long time'
    local name
    for name in seventy twenty ten; do
        holds_time "($(sampled_below "^main/$name") - $(measured $name) | fabs) < .run.sampled_s * $1 / 100"
    done
}

@test "cputime reaches the rate asked for, and finds a split of the time" {
    needs_event page-faults
    HOOKS=none build sampling/split_cpu_time.c
    ./app 1.5 >app.out
    report
    # A thread that shares its CPU meets more or fewer ticks than its due.
    holds ".run | (1 - $(cpu_time_used) / .wall_s) as \$away | .sample_hz | near(300; 0.07 + \$away; 0)" \
        ".run.sampled_s | near($(cpu_time_used); 0.05; 0)" '.run.sample_rate_limit == null'
    split_is_found 5
    for hz in 1000 10000; do
        TRACE_EVENTS=cputime@f$hz ./app 0.7 >app.out
        report
        holds ".run.sample_hz | near($hz; 0.1; 0)"
        split_is_found 3
    done
}

@test "system time goes to the function that spent it, at any rate" {
    HOOKS=none build sampling/split_cpu_time.c
    ./app 0.8 system >app.out
    report
    holds ".run.sampled_s | near($(cpu_time_used); 0.05; 0)"
    split_is_found 10
    TRACE_EVENTS=cputime@f4000 ./app 1.5 system >app.out
    report
    split_is_found 5
}

@test "a high rate interrupts no call that blocks" {
    build_both sharing/blocking_calls.c
    TRACE_EVENTS=cputime@f10000,page-faults@1,process ./app >app.out
    ./plain | diff - app.out
}

@test "without permission for perf events, the timer samples and the report says why" {
    HOOKS=none build sampling/split_cpu_time.c
    TRACE_EVENTS=cputime@f5000,page-faults sandboxed ./app 1 >app.out 2>app.err
    contains "$(cat app.err)" 'There are no samples of page-faults: perf events are not permitted'
    report
    holds '.run.sample_hz < 1100' '.run.sample_rate_limit | contains("not permitted")' '.metrics == []'
    warnings_are page-faults
    [[ $(uname -m) != x86_64 ]] || split_is_found 8
    contains "$(tracewrap report)" '(5000 asked for; perf events are not permitted'
    contains "$(sandboxed tracewrap events)" 'do not: page-faults perf events are not permitted'
}

@test "perf events take no descriptor, and outlive the closing of all" {
    needs_event page-faults
    build_both sampling/busy_threads.c
    TRACE_EVENTS=cputime@f2000,page-faults behaves 3 0.1
    report
    holds '.run.sample_hz | near(2000; 0.15; 0)' '.run.sampled_s | near(0.45)'
    is_clean
}

@test "2,000 threads share the perf events that there are" {
    needs_event page-faults
    build_both sampling/busy_threads.c
    TRACE_EVENTS=cputime@f2000,page-faults behaves 2000 0.0003
    report_without_paths
    holds '.run.threads == 2001' 'warns("Some threads have no page-faults samples")' \
        '[.threads[1:][].sampled_s] | add > 0.3'
}

@test "waiting for a CPU between sleeps counts as descheduled" {
    [[ -e /proc/self/schedstat ]] || skip "this kernel keeps no schedstat"
    build sampling/crowded_cpu.c
    ./app >app.out
    report
    holds "[.threads[1:][].descheduled_s] | add | near($(measured delay); 0.25; 0.05)" \
        'first_finding.kind != "blocked"'
}

@test "realtime sees sleep, beside cputime" {
    build sampling/mixed_activity.c
    TRACE_EVENTS=' RealTime @ f500 , cputime ' ./app >app.out
    report
    holds "fn(\"sleeper\").events.realtime | near($(measured sleeper))" \
        "fn(\"computer\").events.realtime | near($(measured computer))" \
        "$(sampled_below ^main/computer) | near(0.15)" "($(sampled_below ^main/sleeper) // 0) < 0.02" \
        '.metrics | length == 1 and .[0].unit == "seconds" and .[0].samples > 100' \
        '.threads[0] | .events.realtime / .time_s | near(1)'
    contains "$(tracewrap report)" 'realtime, from'
}

@test "page faults are found by period and by rate" {
    needs_event page-faults
    build sampling/mixed_activity.c
    TRACE_EVENTS=page-faults@10,minor-faults@f5000,major-faults,realtime ./app >app.out
    report
    holds 'fn("toucher").self_events["page-faults"] | near(20000; 0.02; 0)' \
        'fn("toucher").events["minor-faults"] | near(20000; 0.5; 0)' \
        'fn("computer").events["page-faults"] < 100' \
        '[.metrics[].name] == ["page-faults", "minor-faults", "major-faults", "realtime"]'
    contains "$(tracewrap report)" 'page-faults, from'
}

@test "context switches are found" {
    needs_event context-switches
    build sampling/mixed_activity.c
    TRACE_EVENTS=cs ./app >app.out
    report
    holds 'fn("napper").events["context-switches"] | near(1000; 0.3; 0)'
}

@test "the processor's own events are found" {
    needs_event instructions
    HOOKS=none build sampling/split_cpu_time.c
    TRACE_EVENTS=instructions@1000000,cycles ./app 0.5 >app.out
    report
    holds 'fn("seventy").events.instructions / .metrics[0].total | near(0.7; 0.15; 0)'
}

@test "process follows memory, CPU use and I/O" {
    build sampling/mixed_activity.c
    TRACE_EVENTS=process@f50 ./app >app.out
    report
    counter() { echo "(.counters[] | select(.name == \"process: $1\"))"; }
    holds "$(counter 'resident MiB') | .count >= 5 and (.max - .min | near($(measured touched_mib)))" \
        "$(counter 'CPU %') | .min < 50 and .max > .min and .max < 110"
    [[ ! -e /proc/self/io ]] || holds "$(counter 'MiB written') | .min < 2 and (.last | near(64))"
    is_clean
}

@test "process does not make a child that only leaves by _exit count as a lost one" {
    echo '#include <sys/wait.h>
          #include <unistd.h>
          int main(void) { if (!fork()) _exit(0); return wait(0) < 0; }' >child.c
    tcc-wrap gcc child.c -o app
    TRACE_EVENTS=process ./app
    report
    holds '.run.complete and .run.processes == 1'
}

@test "TRACE_IGNORE_THREAD takes a list of any length" {
    build sampling/busy_threads.c
    TRACE_IGNORE_THREAD="$(seq -s, 100 5000), 0 ,2 - 3," ./app 4 0.05 >app.out
    report
    same "$(value '[.threads[] | select(.sampled_s > 0) | .thread]')" '[1,4]'
    holds 'calls("work") == 4'
    TRACE_IGNORE_THREAD=5-3 run -2 tracewrap config --check
    contains "$output" 'TRACE_IGNORE_THREAD="5-3" is not valid'
}

@test "LIST prints the events, and the program runs on" {
    build_both sampling/busy_threads.c
    TRACE_EVENTS=list ./app 1 0 >app.out
    diff <(tracewrap events && ./plain 1 0) app.out
    contains "$(cat app.out)" 'realtime@f100'
    report
    holds '.run.samples > 0'
}

@test "a bad event gets the nearest name, or the rule that it broke" {
    while IFS='|' read -r events message; do
        TRACE_EVENTS=$events run -2 tracewrap config --check
        contains "$output" "$message"
    done <<'END'
cputime,page_fault@10|Did you mean page-faults?
CPU-time|Did you mean cputime?
cycles,cpu-cycles|named twice
realtime@99|shortest period of realtime is 100
PAPI_TOT_CYC@f100|takes a period
END
}
