#!/usr/bin/env bats
# The debugger interface, under the real GDB.
load support/common
load support/jobs

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    gdb -nx -batch -ex run --args true 2>&1 | grep -q 'exited normally' || skip_file "GDB may not run programs here"
    build waits/deadlocks.c -Wl,--gc-sections
    objcopy --strip-debug app deadlocks
    build whole_api.c
}

# debug TARGET... -- COMMAND...
debug() {
    local arguments=()
    while [[ $1 != -- ]]; do arguments+=("$1") && shift; done
    for command in "${@:2}"; do arguments+=(-ex "$command"); done
    run gdb -nx -batch -iex 'set debuginfod enabled off' -x "$(tracewrap config --gdb)" "${arguments[@]}"
}

# Runs the program, and interrupts it 0.2 s after it has deadlocked.
# shellcheck disable=SC2016 # for the shell that GDB starts
HANG=('break alarm' 'run mutex' 'delete' 'python import os, threading
pid = gdb.selected_inferior().pid
threading.Thread(target=os.system, args=[f"for _ in $(seq 600); do tracewrap status 2>&1 | grep -q DEADLOCKED && break; sleep 0.05; done; sleep 0.2; kill -INT {pid}"]).start()' continue)
QUESTIONS=('trace threads' 'thread 1' 'trace stack' 'trace locks')

explains_the_deadlock() {
    contains "$output" 'thread 1 "teller"'
    contains "$output" 's deposit > pthread_mutex_lock from deposit'
    [[ $output =~ \#1\ +[0-9.]+\ s\ \ region\ \"transfer\" ]] || fail "no region in: $output"
    [[ $(tr -s ' \n' ' ' <<<"$output") =~ right\ at\ 0x[0-9a-f]+\ held\ by\ thread\ 1[^:]*:\ pthread_mutex_lock\ from\ deposit\ awaited\ by\ thread\ 0 ]] ||
        fail "no holder in: $output"
}

@test "threads, stack and locks of a live process, without debug information" {
    debug "$BATS_FILE_TMPDIR/deadlocks" -- "${HANG[@]}" "${QUESTIONS[@]}"
    explains_the_deadlock
    [[ $output =~ \#2\ +([0-9.]+)\ s\ \ withdraw ]]
    awk -v seconds="${BASH_REMATCH[1]}" 'BEGIN { exit !(seconds >= 0.2 && seconds < 60) }'
}

@test "the same from a core file" {
    debug "$BATS_FILE_TMPDIR/deadlocks" -- "${HANG[@]}" 'gcore core'
    debug "$BATS_FILE_TMPDIR/deadlocks" core -- "${QUESTIONS[@]}"
    explains_the_deadlock
    rm -r trace.out
    debug "$BATS_FILE_TMPDIR/deadlocks" core -- 'trace threads'
    contains "$output" "needs the run's files"
}

@test "with TRACE_DEBUG, the core file alone is enough" {
    TRACE_DEBUG=Enabled debug "$BATS_FILE_TMPDIR/deadlocks" -- "${HANG[@]}" 'gcore core'
    rm -r trace.out
    debug "$BATS_FILE_TMPDIR/deadlocks" core -- "${QUESTIONS[@]}"
    explains_the_deadlock
}

@test "trace break stops at each entry of that region, and no other" {
    debug "$BATS_FILE_TMPDIR/app" -- 'trace break "step scope"' run 'trace stack' continue continue continue continue
    same "$(grep -c 'Entering region' <<<"$output")" 4
    contains "$output" 's region "step scope" #1'
    contains "$output" "exited normally"
}

@test "the breakpoint functions are called only with TRACE_DEBUG" {
    count=()
    for name in thread_begin thread_end region_begin region_end; do count+=("dprintf trace_bp_$name,\"hit $name\\n\""); done
    debug "$BATS_FILE_TMPDIR/app" -- "${count[@]}" run
    lacks "$output" "hit "
    TRACE_DEBUG=enabled debug "$BATS_FILE_TMPDIR/app" -- "${count[@]}" run
    same "$(grep '^hit' <<<"$output" | sort | uniq -c | xargs)" \
        "6 hit region_begin 6 hit region_end 2 hit thread_begin 2 hit thread_end"
    debug "$BATS_FILE_TMPDIR/app" -- 'break main' run 'trace break phase'
    contains "$output" "only if the program runs with TRACE_DEBUG=enabled"
}

@test "a sample makes no breakpoint count twice" {
    echo '#include <trace.h>
          int main(void) { for (int i = 0; i < 2000; i++) { TRACE_SCOPE("turn"); } }' >turns.c
    tcc-wrap gcc turns.c -o app
    TRACE_DEBUG=enabled debug ./app -- 'break trace_bp_region_begin' 'ignore 1 9999' run 'info breakpoints'
    contains "$output" "already hit 2000 times"
}

@test "samples do not stop a debugging run, and the program says where its support is" {
    build untimed_work.c
    debug ./app -- 'printf "at %s\n", (char *) &trace_debug_support' run
    contains "$output" "at $(tracewrap config --gdb)"
    contains "$output" "exited normally"
    lacks "$output" SIGURG
    report
    holds '.run.samples > 60'
}

@test "OpenMP's constructs have breakpoints and frames, under both runtimes" {
    count=()
    for name in parallel_begin parallel_end task_begin task_end; do count+=("dprintf trace_bp_$name,\"hit $name\\n\""); done
    for COMPILER in gcc clang; do
        export COMPILER
        build openmp/two_tasks.c -fopenmp
        TRACE_DEBUG=enabled debug ./app -- "${count[@]}" run
        same "$(grep '^hit' <<<"$output" | sort | uniq -c | xargs)" \
            "1 hit parallel_begin 1 hit parallel_end 2 hit task_begin 2 hit task_end"
        report
        holds 'at("early/chore").calls == 1'
        TRACE_DEBUG=enabled debug ./app -- 'break trace_bp_task_begin' run 'trace stack' delete 'break trace_bp_parallel_end' continue 'trace threads'
        [[ $output =~ \#0\ .*omp\ task.*\#[0-9].*omp\ parallel ]] || fail "no constructs in: $output"
        lacks "$output" "from 0x"
    done
}

@test "LLVM's own breakpoints for OMPD still work" {
    COMPILER=clang build openmp/two_tasks.c -fopenmp
    OMP_DEBUG=enabled debug ./app -- 'set breakpoint pending on' 'dprintf ompd_bp_parallel_begin,"hit parallel\n"' run
    contains "$output" "hit parallel"
    report
    holds '.openmp[0].instances == 1'
}
