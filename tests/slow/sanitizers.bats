#!/usr/bin/env bats
# Short seeded passes of the fuzzers, and the lock-free parts under ThreadSanitizer.

export BATS_TEST_TIMEOUT=900 # the first test builds the tool with sanitizers
load ../support/common
load ../support/storage
load ../support/causes

# Older sanitizers cannot start under the address randomisation of newer kernels.
sanitized() {
    if setarch -R true 2>/dev/null; then
        setarch -R "$@"
    else
        "$@"
    fi
}

# fuzz TARGET RUNS [FLAG...], from the seeds in ./corpus
fuzz() {
    local program
    program=$(made "fuzz/$1")
    sanitized "$program" -seed=1 -runs="$2" -timeout=20 -malloc_limit_mb=64 "${@:3}" corpus \
        >log 2>&1 || fail "$(tail -n 60 log)"
    contains "$(tail -n 1 log)" "Done $2 runs"
}

seeds() {
    local seed count=0
    mkdir corpus
    for seed; do
        printf '%s' "$seed" >"corpus/$count"
        count=$((count + 1))
    done
}

@test "fuzzing the reader, the timeline, the model and the reports" {
    mkdir corpus
    cp "$ROOT"/tests/stored/v1/*.twr corpus
    FUZZ_RUN=$ROOT/tests/stored/v1 fuzz reader 1000
}

@test "fuzzing the replay, from ranks with messages, collectives and a device" {
    invent_job job 2 400
    INVENT_DEVICES=1 invent_job offloaded 2 200
    mkdir corpus
    for extra in {0..5}; do # the size chooses the options
        cp job/rank-0.twr "corpus/$extra"
        cp offloaded/rank-0.twr "corpus/offloaded$extra"
        truncate -s "+$extra" "corpus/$extra" "corpus/offloaded$extra"
    done
    fuzz reader 1500
}

@test "a run's copy of the program may be damaged too" {
    local program copy size round
    program=$(made fuzz/reader)
    build loops/loop_shapes.c -g -lm
    ./app 0.03
    copy=$(echo trace.out/*/modules/*-app)
    size=$(stat -c %s app)
    RANDOM=1
    # For some damage libdw loses a debug file that it has opened, out of its caller's reach.
    echo leak:dwfl_standard_find_debuginfo >known_leaks
    export ASAN_OPTIONS=fast_unwind_on_malloc=0 LSAN_OPTIONS=suppressions=$PWD/known_leaks
    for ((round = 0; round < 15; round++)); do
        # Symbols and debug information are in the second half.
        rm "$copy"
        cp app "$copy"
        for _ in {1..8}; do
            dd if=app of="$copy" bs=16 count=1 skip=$((RANDOM % (size / 16))) \
                seek=$((size / 32 + RANDOM % (size / 32))) conv=notrunc status=none
        done
        FUZZ_RUN=${copy%/modules/*} sanitized "$program" -timeout=20 -detect_leaks=0 trace.out/*/*.twr \
            >log 2>&1 || fail "round $round" "$(tail -n 60 log)"
    done
}

@test "fuzzing the decoders and the search for loops" {
    local compiler
    mkdir corpus
    for compiler in gcc clang aarch64-linux-gnu-gcc; do
        hash "$compiler" || continue
        "$compiler" -O3 -ffunction-sections -I"$ROOT/tests" -c "$PROGRAMS/loops/loop_shapes.c" -o shapes.o
        for name in with_switch with_inlined_loop long_arrays; do
            "$("$compiler" -print-prog-name=objcopy)" -O binary -j ".text.$name" shapes.o "corpus/$compiler-$name"
        done
    done
    fuzz machine_code 30000 -max_len=1000
}

@test "fuzzing the settings" {
    seeds trace.out ' Profile ' unlimited 0.5% '1.5 GiB' cputime@f300 'cputime @ 250, none'
    fuzz settings 20000 -max_len=5000
}

@test "fuzzing the filter file" {
    seeds $'\xef\xbb\xbf# note\r\nfunction add # why\r\nfile: src/a.c\n' '__grid_MOD_step' \
        'int ns::f<int>(char*) const::{lambda()#1}::operator()(int)' 'f._omp_fn.0.cold'
    fuzz filter 100000 -max_len=1000
}

@test "the arena, labels, file growth and the pool of threads have no races" {
    local program
    program=$(made races)
    run sanitized "$program"
    same "$status $output" "0 consistent"
}
