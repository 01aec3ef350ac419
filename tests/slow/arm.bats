#!/usr/bin/env bats
# The runtime, cross-built for aarch64 and run under qemu. The host's tool reads its runs. Most of
# this repeats tests of the quick suite, with compilers whose programs start the emulator.
# shellcheck disable=SC2030,SC2031 # each test has its own environment

load ../support/common
load ../support/emulated
load ../support/loops

setup_file() {
    if [[ $(uname -m) == aarch64 ]]; then
        skip_file "the other tests run on this processor itself"
    elif ! type -P qemu-aarch64 aarch64-linux-gnu-g++ >/dev/null; then
        skip_file "needs qemu-user and g++-aarch64-linux-gnu"
    else
        # Less the stubs, which are a third of the work and have no code of their own for Arm.
        emulate aarch64 "$BATS_FILE_TMPDIR" bin/tcc-wrap include/tracewrap/trace.h lib/libtracewrap.a \
            lib/libtracewrap-preload.so lib/tracewrap/inline_hooks.h
        export QEMU_CPU=neoverse-n1
    fi
}

# A processor that signs return addresses and checks landing pads, and programs that ask it to.
protect_branches() {
    export QEMU_CPU=max,pauth-impdef=on EMULATED_FLAGS=-mbranch-protection=standard
}

# rewrites [FLAG...]: both hooks of ./app's `bump` are gone, if it is linked with those.
rewrites() {
    HOOKS=none build arm/rewritten_code.c "$@"
    same "$(./app)" $'200000\nnop\nbranch to a return'
    report
    holds 'fn("bump").retired'
}

hooked() {
    gcc -O2 -fno-toplevel-reorder -finstrument-functions -DLIBRARY -I"$ROOT/tests" "$PROGRAMS/arm/rewritten_code.c" "$@"
}

@test "counts are exact and planted times are found, by the counter" {
    repeats recording 'planted times' "mutex's acquisitions" 'thread keeps one'
    build known_calls.c
    run -3 ./app
    grep -qa clock=counter trace.out/*/*.twr
    report
    holds '[calls("main", "branch", "leaf", "descend", "worker")] == [1, 9, 222, 3, 2]'
}

@test "control flow, with signed return addresses" {
    protect_branches
    repeats control_flow 'so does the longjmp' 'jump within a recursion' 'an exception' \
        'alternate stack' 'leaves the tree whole'
}

@test "the life cycle, with pages of 64 KB" {
    QEMU_PAGESIZE=65536 repeats life_cycle 'fork handler' 'pthread_exit and cancel'
}

@test "hooks are rewritten: direct, behind a veneer, and behind the PLT" {
    hooked -c -o bump.o
    rewrites bump.o
    rewrites bump.o -no-pie -Wl,--section-start=hot=0x20000000
    contains "$(aarch64-linux-gnu-nm app.elf)" __cyg_profile_func_exit_veneer
    hooked -fPIC -shared -o libbump.so
    QEMU_PAGESIZE=16384 rewrites ./libbump.so
}

@test "inline hooks give the same tree, and keep every register, with SVE and without" {
    repeats inline_hooks 'so does the header' 'every register' 'leaf function'
    protect_branches
    repeats inline_hooks 'every register'
}

@test "a call through a register is left alone, and its hook returns early" {
    hooked -fPIC -fno-plt -c -o bump.o
    HOOKS=none build arm/rewritten_code.c bump.o
    same "$(./app)" 200000
    report
    holds 'fn("bump") | .retired and .calls < 200000'
}

@test "branch protection survives rewriting, and linking the runtime" {
    protect_branches
    hooked -fPIC -shared -nostartfiles -o libbump.so # Debian's start files have no landing pads
    rewrites ./libbump.so
    ulimit -c 0
    run -132 ./app past-the-landing-pad
    notes=$(readelf -n "$EMULATED_BUILD/lib/libtracewrap.a")
    same "$(grep -c 'feature: BTI' <<<"$notes")" "$(grep -c '^File:' <<<"$notes")"
}

@test "hooks are rewritten under running threads" {
    gcc -O2 -finstrument-functions -DLIBRARY -I"$ROOT/tests" "$PROGRAMS/hot_calls.c" -fPIC -shared -o libhot.so
    build hot_calls.c ./libhot.so
    ./app >app.out
    report
    holds 'all(fn("step", "bump", "library_step", "library_bump"); .retired and .calls >= 2000)' \
        "at(\"worker/batch\").calls == $(measured batches)" 'warns("coroutines") | not'
}

@test "the report sees what retired hooks leave behind" {
    build arm/inlined_in_loop.c
    ./app
    report
    holds 'fn("nothing").retired' '.run.build_overhead_percent > 1'
}

@test "frames that an unseen jump skipped are closed by a call with a larger frame" {
    build arm/unseen_jump.c
    ./app
    report
    holds 'called == {"main": 1, "main/small": 3, "main/large": 3}'
}

@test "samples have whole native stacks, with signed return addresses" {
    protect_branches
    repeats stacks 'no frame pointers'
}

@test "hooks after inlining give way to the usual ones, with a warning" {
    HOOKS=fentry run -0 build known_calls.c
    contains "$output" "has no hooks after inlining; using -finstrument-functions"
    run -3 ./app
    report
    holds 'calls("leaf") == 222'
}

@test "an intrinsic that needs a constant still compiles inside a forced inline" {
    cat >lane.c <<'EOF'
#include <arm_neon.h>
static inline __attribute__((always_inline)) float lane(float32x4_t v, int n) { return vgetq_lane_f32(v, n); }
float second(float32x4_t v) { return lane(v, 1); }
EOF
    tcc-wrap gcc -O2 -c lane.c
    contains "$(aarch64-linux-gnu-nm lane.o)" 'T second'
}

@test "a preloaded runtime relays calls, and counts locks" {
    build_plain contended_mutex.c
    QEMU_SET_ENV=LD_PRELOAD=$EMULATED_BUILD/lib/libtracewrap-preload.so ./plain >app.out
    report
    holds 'lock("busy_lock") | [.acquisitions, .contended] == [6, 3]' 'lock("free_lock").acquisitions == 1000'
}

@test "OpenMP with libgomp" {
    build openmp/planted_waits.c -fopenmp
    OMP_WAIT_POLICY=passive ./app end >app.out
    report
    holds '.openmp[0] | .instances == 2 and .threads == 3 and .cause.path[-1] == "guilty"' \
        ".openmp[0].wait_s | near($(measured waited))"
    OMP_WAIT_POLICY=passive ./app critical >app.out
    report
    holds 'waits[0] | .kind == "lock" and .cause.path[-1] == "hold_critical"'
}

@test "trace.h works" {
    repeats recording 'trace_finalize completes'
}

@test "loops are found in its code" {
    LEVEL=-O3 HOOKS=none build loops/loop_shapes.c -lm
    ./app 0.4
    report
    has_the_shapes
    LEVEL=-O3 build loops/loop_shapes.c -lm
    ./app 0.1
    report
    holds "$(loop loop_shapes.c helper).has_hook"
}
