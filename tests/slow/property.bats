#!/usr/bin/env bats
# Any call sequence, sent through the real writer and reader, gives the tree of a naive model.

load ../support/common
load ../support/storage

setup_file() {
    REPLAY=$(made replay)
    INVENTED=$(made invented_clock)
    export REPLAY INVENTED
}

# matches_model SEED STEPS. The model leaves out `call`, which is not timed.
matches_model() {
    echo "seed $1"
    rm -rf trace.out
    TRACE_BUDGET=unlimited TRACE_EVENTS=none ./app "$@" | sort >expected
    report
    value 'def ns: . * 1e9 | round;
        ([.paths[] | select(.calls > 0 or .self_s > 0) | .path -= ["call"]] | group_by(.path)[] |
            "path \(.[0].path | join("/")) \(map(.calls) | add) \(map(.self_s | ns) | add)"),
        (.functions[] | select(.calls > 0) | "function \(.name) \(.calls) \(.self_s | ns) \(.inclusive_s | ns)")' |
        sort >got
    diff expected got >differences || fail "$(head -n 20 differences | cut -c -200)"
    (($("$REPLAY" trace.out/*/*.twr) > $2 / 2))
}

build_invented() {
    PATH=$INVENTED/bin:$PATH build random_calls.c -U_FORTIFY_SOURCE
}

@test "random calls, regions, jumps and recursion, on a counter that steps back, match the model" {
    local seed=0 folded=0 compiler level
    for compiler in gcc clang; do
        for level in -O0 -O2; do
            COMPILER=$compiler LEVEL=$level build_invented
            for _ in 1 2 3 4 5; do
                matches_model $((++seed)) 1500
                folded=$((folded + $(grep -c folded expected || true)))
            done
        done
    done
    ((folded > 0))
}

@test "so does a sequence with more paths than a short event can name" {
    build_invented
    matches_model 100 120000
    (($(wc -l <expected) > 16384))
}

@test "on the real clock and many threads, the timeline replays to the stored totals" {
    build racing_threads.c
    TRACE_BUDGET=unlimited ./app
    report
    holds '.run.complete' '.run.warnings == []' '.run.threads == 321' 'calls("leaf") == 640000' \
        '[.functions[] | select(.kind == "region") | .calls] | length == 200 and all(. == 320)'
    (($("$REPLAY" trace.out/*/*.twr) > 2 * 640000))
}

@test "so does a timeline of many full chunks, with and without scratch storage" {
    build outgrows_its_disk.c
    local scratch
    for scratch in "" scratch; do
        TRACE_SCRATCH=$scratch TRACE_OUTPUT=out$scratch TRACE_BUDGET=unlimited run -7 ./app 3000000 0
        # It takes less memory than the timeline has bytes.
        (($(prlimit --data=8000000 "$REPLAY" "out$scratch"/*/*.twr) > 2 * 3000000))
    done
}
