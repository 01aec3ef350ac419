#!/usr/bin/env bats
# What the runtime leaves alone: the program's floating-point state, its signals and their stacks,
# and its replacements for libc. Also what a sample handler may do.
load support/common
load support/unharmed

# Runs ./plain both ways, and ./app.
behaves_linked_and_preloaded() {
    behaves "$@"
    report
    mv report.json linked.json
    tracewrap run -- ./plain "$@" >preloaded.out
    diff plain.out preloaded.out
    report
}

# The same checks, of both reports that the above leaves.
in_both() {
    "$@"
    cp linked.json report.json
    "$@"
}

@test "floating-point flags, traps and rounding are the program's" {
    for hooks in functions fentry; do
        [[ $hooks == functions || $(uname -m) == x86_64 ]] || continue
        HOOKS=$hooks build_both sharing/float_state.c -lm
        behaves
        TRACE_WINDOW=0.01:0.013 TRACE_BUDGET=0.7% TRACE_EVENTS=cputime@f333,process behaves traps
        report
        holds '.run.complete' 'fn("step").retired' 'any(.counters[]; .name == "value")'
    done
    TRACE_EVENTS=perf::TASK-CLOCK@1000000 TRACE_COUNTERS=perf::PAGE-FAULTS tracewrap run -- ./plain traps
}

@test "an alternate stack that is too small for a sample gets none, whoever set it up" {
    gcc -D_GNU_SOURCE -DLIBRARY -shared -fPIC -I"$ROOT/tests" "$PROGRAMS/sharing/unused_signal_stacks.c" -o libstacks.so
    build_both sharing/unused_signal_stacks.c -L. -lstacks -Wl,-rpath,"$PWD"
    for sizes in '2048 65536 4096' '65536 2048' r2048; do
        # shellcheck disable=SC2086 # one argument for each size
        behaves_linked_and_preloaded $sizes
        in_both holds '.run | .complete and .samples > 0'
    done
}

needs_papi_overflow() {
    build_both sampling/signal_habits.c
    export TRACE_EVENTS=perf::TASK-CLOCK@1000000
    [[ $(./app unseen 2>&1) != *'There are no samples'* ]] || skip 'PAPI cannot use perf events here'
}

@test "PAPI's signal neither reaches a program that blocks all signals, nor is lost in its mask" {
    needs_papi_overflow
    behaves_linked_and_preloaded masks
    in_both holds '.run.warnings == []' '[.threads[].events["perf::TASK-CLOCK"] > 1e7] == [true, true]'
    behaves unseen
    report
    warnings_are "A thread blocked PAPI's overflow signal"
}

@test "a program that sets an action for PAPI's signal gets none of PAPI's, and a warning says so" {
    needs_papi_overflow
    for way in handlers defaults; do
        behaves_linked_and_preloaded "$way"
        in_both warnings_are "The program uses PAPI's overflow signal itself"
    done
}

@test "the runtime calls none of the program's replacements for libc" {
    build_both sharing/replaced_libc.c -fno-builtin -rdynamic
    behaves_linked_and_preloaded
    in_both holds '.run | .complete and .threads == 2 and .samples > 0'
}

@test "ThreadSanitizer finds no race in a clean program that is preloaded" {
    COMPILER=clang build_plain sharing/thread_outlives_main.c -fsanitize=thread -lm
    TSAN_OPTIONS=atexit_sleep_ms=0 tracewrap run -- ./plain
    report
    holds 'any(.functions[]; .module // "" | startswith("libm."))'
}

@test "the runtime's own string functions give what libc's give" {
    objcopy --prefix-symbols=own_ "$BUILD/obj/runtime/src/common/own_libc.o" own.o
    objcopy --redefine-sym own___vsnprintf=__vsnprintf --redefine-sym own__GLOBAL_OFFSET_TABLE_=_GLOBAL_OFFSET_TABLE_ own.o
    gcc -D_GNU_SOURCE -fno-builtin "$ROOT/tests/support/own_libc_check.c" own.o -o check
    ./check
}

@test "the runtime needs only the listed functions of libc, and holds floats wherever it computes" {
    for check in libc floats; do
        "$ROOT/mk/check_runtime.sh" "$BUILD" "$check"
    done
    mkdir lib
    echo 'char *strdup(const char *); char *f(char *a, double *b) { *b /= 3; return strdup(a); }' |
        gcc -c -x c - -o careless.o
    ar rc lib/libtracewrap.a careless.o
    run -1 "$ROOT/mk/check_runtime.sh" . libc
    contains "$output" 'careless.o: calls strdup'
    run -1 "$ROOT/mk/check_runtime.sh" . floats
    contains "$output" 'careless.o computes with doubles'
}

@test "no sample handler can reach a sleep, fallocate or snprintf" {
    (cd "$ROOT" && mk/check_runtime.sh "$BUILD" handlers)
}

@test "the check of handlers finds all three, if the runtime does not ask where it is" {
    cp -a "$ROOT"/{mk,src,include} .
    sed -i 's/^#define tw_in_handler() .*/#define tw_in_handler() false/' src/output/sys.h
    run -1 mk/check_runtime.sh "$BUILD" handlers
    contains "$output" 'nanosleep in .text.nap'
    contains "$output" 'fallocate in .text.reserve_blocks'
    contains "$output" 'vsnprintf in .text.tw_warn'
}

@test "a file that only samples fill grows, with no fallocate inside a handler" {
    build_plain sampling/only_samples.c
    TRACE_MODE=trace TRACE_EVENTS=realtime@f5000 strace -o calls -e trace=fallocate,pwrite64,rt_sigreturn \
        -E LD_PRELOAD="$BUILD/lib/libtracewrap-preload.so" ./plain 0.3
    awk '/^--- SIGURG/ { inside = 1 } /^rt_sigreturn/ { inside = 0 } inside' calls >in_handlers
    grep -q ^pwrite64 in_handlers
    run -1 grep ^fallocate in_handlers
    report
    is_clean
}
