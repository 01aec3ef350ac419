#!/usr/bin/env bats
# Calls, times, samples and trace.h, from the program to the report.
# shellcheck disable=SC2034,SC2016 # build reads COMPILER, HOOKS and LEVEL; jq has variables of its own
load support/common

KNOWN_CALLS='{"main": 1, "main/branch": 7, "main/branch/leaf": 21, "main/leaf": 1,
    "main/descend": 1, "main/descend/descend": 1, "main/descend/descend/descend": 1,
    "main/pthread_join": 2, "worker": 2, "worker/branch": 2, "worker/branch/leaf": 200}'

@test "counts and paths are exact, under each compiler and kind of hook" {
    build_plain known_calls.c
    for way in "gcc functions -O0" "gcc functions -O2" "gcc fentry -O2" "clang functions -O2"; do
        read -r COMPILER HOOKS LEVEL <<<"$way"
        build known_calls.c
        runs_as_plain
        report
        holds "called == $KNOWN_CALLS" 'calls("leaf") == 222' \
            '.run | .complete and .threads == 3 and .processes == 1 and .lost_events == 0' \
            '.run.warnings == []'
    done
}

@test "functions have their file and line, and frames index them" {
    build known_calls.c
    run -3 ./app
    report
    holds 'fn("branch").file | endswith("/known_calls.c")' \
        "fn(\"branch\").line == $(grep -n 'void branch' "$PROGRAMS/known_calls.c" | cut -d: -f1)" \
        '.functions as $all | all(.paths[]; [$all[.frames[]].name] == .path)'
}

@test "--thread keeps one thread" {
    build known_calls.c
    run -3 ./app
    report --thread 2
    holds 'called == {"worker": 1, "worker/branch": 1, "worker/branch/leaf": 100}'
    run -2 tracewrap report --thread 9
    contains "$output" "has no thread 9"
}

@test "C++ names are demangled, and functions with one name stay apart" {
    tcc-wrap gcc -O2 -I"$ROOT/tests" -c "$PROGRAMS/same_names_other.c"
    build same_names.cpp same_names_other.o
    ./app
    report
    holds 'calls("shapes::scale(int)") == 1' 'calls("shapes::scale(double)") == 2' \
        'calls("shapes::Box<int>::area(int) const") == 1' \
        '[.functions[] | select(.name == "helper") | .calls] | sort == [1, 5]'
}

@test "planted times are found, and recursion counts once" {
    build planted_times.c
    local began=$EPOCHREALTIME
    ./app >app.out
    local elapsed="($EPOCHREALTIME - $began)"
    report
    holds "fn(\"compute\").self_s | near($(measured compute))" \
        "fn(\"doze\").self_s | near($(measured doze))" \
        "fn(\"outer\").self_s | near($(measured outer))" \
        "fn(\"outer\").inclusive_s | near($(measured compute) + $(measured outer) + $(measured doze))" \
        "fn(\"recurse\").inclusive_s | near($(measured recurse))" \
        ".run.wall_s | . >= $(measured all) and . <= $elapsed" \
        'fn("doze").sampled_s < 0.02'
}

@test "samples name inlined code under its caller, and cover threads without hooks" {
    build untimed_work.c
    ./app
    report
    holds '.functions[0] | .name == "inlined_work" and .calls == 0 and (.timed | not)' \
        'fn("unsampled").sampled_with_inlined_s == 0' '.run.samples > 60'
    may_retry 'on a shared CPU, samples come unevenly'
    holds_time 'at("main/first_caller/inlined_work").sampled_s | near(0.4; 0.15; 0.02)' \
        'at("main/second_caller/inlined_work").sampled_s | near(0.2; 0.15; 0.02)' \
        'fn("first_caller") | .estimated_self_s < .self_s / 3' \
        'fn("thread_without_hooks").sampled_with_inlined_s | near(0.2; 0.15; 0.02)'
}

@test "TRACE_EVENTS sets the rate, or turns sampling off" {
    may_retry "on a busy CPU samples come late, and one then stands for the time of several"
    build untimed_work.c
    TRACE_EVENTS=' CPUtime @ 20000 ' ./app
    report
    holds_time '.run.sample_hz | near(50; 0.2; 0)'
    TRACE_EVENTS=none ./app
    report
    holds '.run.samples == 0' 'calls("first_caller") == 1'
}

@test "TRACE_MODE chooses what is recorded" {
    build planted_times.c
    TRACE_MODE=Profile ./app
    report
    holds '.run.timeline_bytes == 0' 'calls("recurse") == 4' '.run.samples > 0'
    TRACE_MODE=sampling ./app
    report
    holds 'called | keys | all(endswith("/nanosleep"))' 'fn("compute").sampled_with_inlined_s > 0.2' '.run.timeline_bytes > 0'
    rm -r trace.out
    TRACE_MODE=OFF ./app
    [ ! -e trace.out ]
}

@test "regions, marks, counters and thread names" {
    build whole_api.c
    ./app >app.out
    report
    holds 'fn("phase") | .kind == "region" and .calls == 1' \
        "fn(\"phase\").inclusive_s | near($(measured phase))" \
        'at("main/phase/step/step scope").calls == 4' \
        "at(\"main/phase/unnamed pop\").self_s | near($(measured unnamed))" \
        '.marks == [{name: "even step", count: 2}]' \
        '.counters[0] | [.name, .count, .last, .min, .max] == ["residual", 4, 0.25, 0.25, 1]' \
        '.run.warnings == []'
}

@test "trace_stop hides calls and time on every thread" {
    build whole_api.c
    ./app >app.out
    report
    holds 'calls("hidden") == 0' 'calls("finale") == 1' \
        "fn(\"main\").inclusive_s | near($(measured phase); 0.1; 0.04)" \
        ".run.wall_s > $(measured stopped)" 'any(.threads[]; .name == "writer")'
}

@test "trace_finalize completes a run, and trace_flush does not" {
    build whole_api.c
    run -137 ./app flush
    report
    holds '.run.complete | not' 'calls("finale") == 1'
    run -137 ./app finalize
    report
    holds '.run.complete' 'calls("finale") == 0' 'calls("step") == 4'
}

@test "a mutex's acquisitions, contention and wait" {
    build contended_mutex.c
    ./app >app.out
    report
    lacks "$(cat app.out)" "was free"
    holds 'lock("busy_lock") | [.kind, .acquisitions, .contended] == ["mutex", 6, 3]' \
        "lock(\"busy_lock\").wait_s | near($(measured waited))" \
        "at(\"waiter/pthread_mutex_lock\").self_s | near($(measured waited))" \
        'lock("free_lock") | [.acquisitions, .contended, .wait_s] == [1000, 0, 0]'
}
