#!/usr/bin/env bats
# Retiring functions to stay within TRACE_BUDGET, and the account of what recording cost.
# shellcheck disable=SC2034,SC2016 # build reads COMPILER, HOOKS and LEVEL; jq has variables of its own
load support/common

build_hot_calls() {
    build hot_calls.c -DLIBRARY -fPIC -shared "$@"
    mv app libhot.so
    build hot_calls.c ./libhot.so "$@"
}

hot_calls_are_retired() {
    report
    holds 'all(fn("step", "bump", "library_step", "library_bump"); .retired and .calls >= 2000)' \
        "at(\"worker/batch\").calls == $(measured batches)" 'warns("coroutines") | not'
}

@test "hooks are rewritten under running threads, in the program and in a library" {
    for way in "gcc functions" "gcc calls" "gcc calls -fno-plt" "gcc calls -fcf-protection" \
        "gcc fentry" "clang functions"; do
        read -r COMPILER HOOKS flags <<<"$way"
        build_hot_calls ${flags:+"$flags"}
        ./app >app.out
        hot_calls_are_retired
        # Hooks that were only returning early would collect most of the samples.
        holds '([.functions[] | select(.kind == "overhead").sampled_s] | add // 0) < .run.sampled_s / 5'
    done
}

@test "the exit hook that those tests rewrite is indeed a jump" {
    [[ $(uname -m) == x86_64 ]] || skip "this reads x86-64 assembly"
    HOOKS=calls build_hot_calls
    objdump --disassemble=bump app | grep -q 'jmp.*__cyg_profile_func_exit'
}

@test "where code may not be written, hooks return early and the report says so" {
    for HOOKS in functions calls fentry; do
        build_hot_calls
        status=0
        ./app forbid >app.out || status=$?
        ((status != 77)) || skip "seccomp filters are not permitted here"
        same "$status" 0
        hot_calls_are_retired
        holds 'warns("does not let code be rewritten")'
    done
}

@test "a function retired while cheap comes top once it is dear" {
    for HOOKS in functions fentry; do
        build cheap_then_dear.c
        ./app
        report
        holds '.functions[0] | .name == "changeable" and .retired' \
            '.functions[0].sampled_s | near(0.5; 0.15; 0.02)' \
            'first_finding.text | startswith("changeable")' \
            '[fn("seldom", "lengthy", "tiny region") | [.calls, .retired]] ==
                [[1999, false], [2500, false], [300000, false]]' \
            'warns("The build itself") | not'
        tracewrap report | grep -E '~.* [0-9,]+\+ +changeable'
    done
}

@test "TRACE_BUDGET=unlimited times every call, and the hooks' cost is taken out" {
    build empty_calls.c
    TRACE_BUDGET=Unlimited TRACE_MODE=profile ./app >app.out
    report
    holds 'fn("nothing") | .calls == 2000000 and (.retired | not)' \
        "fn(\"caller\").inclusive_s < $(measured wall) - $(measured cpu) / 2" \
        '.run.overhead_percent > 5'
}

@test "the hooks' estimated cost is near what the program measured, in either mode" {
    build empty_calls.c
    for mode in trace profile; do
        TRACE_BUDGET=unlimited TRACE_MODE=$mode ./app work >app.out
        report
        holds ".run.overhead_percent / 100 * $(measured work) | near($(measured cpu); 0.6; 0)"
    done
}

@test "when the build itself is dear, the report prints the cure, and the cure works" {
    HOOKS=calls build_hot_calls
    ./app >app.out
    report
    holds 'warns("--trace-hooks=fentry")' '.run.build_overhead_percent > 1'
    contains "$(tracewrap report)" "%; what they cost the optimiser is unknown"
    HOOKS=fentry build_hot_calls
    ./app >app.out
    report
    holds 'warns("The build itself") | not'
    lacks "$(tracewrap report)" optimiser
}

@test "a caller is not blamed alone for sleep that may be a retired function's" {
    build cheap_then_asleep.c
    ./app
    report
    holds 'first_finding | .kind == "blocked" and .function == "flush_if" and (.text | contains("in nanosleep"))'
    ./app unseen
    report
    holds 'fn("flush_if").retired' \
        'first_finding.text | startswith("main") and contains("retired callees such as flush_if")'
}
