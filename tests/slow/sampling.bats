#!/usr/bin/env bats
# Sampling at the highest rate, through everything that holds a lock. STRESS_SECONDS=60 for longer.

load ../support/common
load ../support/sampling

# survives [COMMAND...]: the program runs under that command.
survives() {
    gcc -O2 -fexceptions -shared -fPIC -I"$ROOT/tests" "$PROGRAMS/sampling/calling_back.c" -o libfirst.so
    tcc-wrap gcc -O2 -fexceptions -shared -fPIC -I"$ROOT/tests" -DPADDING=5000 \
        "$PROGRAMS/sampling/calling_back.c" -o libsecond.so
    build sampling/everything_at_once.cpp
    same "$("$@" ./app "${STRESS_SECONDS:-3}" 2>app.err)" survived
    report
    holds '.run.samples > 100' 'any(.paths[].path; index("call_back"))'
}

@test "allocating, throwing, forking and loading survive 10 kHz" {
    TRACE_EVENTS=cputime@f10000 survives
}

@test "the same with no hooks and several sources" {
    HOOKS=none TRACE_EVENTS=cputime@f10000,page-faults@10,process survives
}

@test "the same without permission for perf events" {
    HOOKS=none TRACE_EVENTS=cputime@f10000,realtime@f2000 survives sandboxed
}
