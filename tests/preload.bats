#!/usr/bin/env bats
# Programs that were not rebuilt: `tracewrap run`, and LD_PRELOAD.

load support/common
load support/mpi

LOCKS=preload/counted_locks.c

refuses() {
    run -2 tracewrap run "${@:2}"
    contains "$output" "$1"
    [[ ! -e trace.out ]]
}

@test "an unmodified program has main, samples and locks, both ways in" {
    build_plain $LOCKS -g
    local way
    for way in '' "$BUILD/lib/libtracewrap-preload.so"; do
        if [[ $way ]]; then LD_PRELOAD=$way ./plain; else tracewrap run -- ./plain; fi >app.out
        same "$(<app.out)" 'done'
        report
        holds '.run.complete and .run.threads == 2 and .run.warnings == []' 'calls("main") == 1' \
            'at("main/compute").sampled_s > 0.05' 'lock("tally_lock").acquisitions == 2000'
    done
}

@test "a stripped program's main has its name" {
    build_plain $LOCKS -s
    tracewrap run ./plain
    report
    holds 'fn("main") | .calls == 1 and .inclusive_s > 0.09'
}

@test "a program, or a library, that was built with tracewrap is measured once" {
    build $LOCKS
    tracewrap run -- ./app
    report
    holds '.run.processes == 1 and .run.threads == 2' 'calls("main") == 1' 'calls("compute") == 1' \
        'lock("tally_lock").acquisitions == 2000'
    build $LOCKS -DLIBRARY -shared -fPIC
    mv app libcount.so
    build_plain $LOCKS -DPROGRAM ./libcount.so
    tracewrap run --mode trace -- ./plain
    report
    holds 'calls("count") == 2' 'lock("tally_lock").acquisitions == 2000'
}

@test "streams, arguments, status and signals pass through" {
    # shellcheck disable=SC2016 # for awk
    run -7 --separate-stderr tracewrap run awk -v 'w=a b' '{ print $1, w; print "e" > "/dev/stderr"; exit 7 }' <<<in
    # shellcheck disable=SC2154 # run sets it
    same "$output/$stderr" 'in a b/e'
    rm -r trace.out
    tracewrap run -- sleep 60 3>&- &
    local pid=$! status=0
    wait_for report
    kill -TERM $pid
    wait $pid || status=$?
    same $status 143
    report
    holds '.run.complete | not' ".processes[0].pid == $pid"
}

@test "a script's programs share a run, without the shell and its small tools" {
    build_plain $LOCKS
    printf '#!/bin/bash\ndirname a/b | cat\n./plain\nenv timeout 100 ./plain\n' >job
    chmod +x job
    tracewrap run -o there --name job -- ./job
    same "$(ls there)" job
    report there
    holds '.run.complete' '[.processes[].command | select(test("bash|env|timeout"))] == []' \
        '.run.processes < 4' 'calls("pthread_mutex_lock") == 4000'
}

@test "what cannot be measured is refused before anything starts" {
    build_plain $LOCKS -static
    touch notes
    refuses 'is linked statically' -- ./plain
    refuses 'write ./plain' -- plain
    refuses 'there is no program "no-such-program" in PATH' -- no-such-program
    refuses 'No such file' -- ./missing
    refuses 'Permission denied' -- ./notes
    refuses 'is not a file' -- /tmp
    refuses 'name a program' --
    refuses '--colour is not an option' --colour -- true
    refuses '--mode takes trace, profile' --mode fast -- true
    refuses '--events takes' --events cputime@often -- true
}

@test "it works from a path with spaces" {
    mkdir -p 'my tools'/{bin,lib}
    cp "$BUILD/bin/tracewrap" 'my tools/bin'
    cp "$BUILD/lib/libtracewrap-preload.so" 'my tools/lib'
    run -0 'my tools/bin/tracewrap' run -- true
    same "$output" ''
    report
    holds 'calls("main") == 1'
}

@test "each caller gets the condition variables that it was linked with" {
    [[ $(uname -m) == x86_64 ]] || skip 'the old version is that of x86-64'
    build_plain preload/old_conditions.c
    run -0 tracewrap run -- ./plain
    same "$output" "$(./plain)"
    report
    holds 'calls("pthread_cond_timedwait") == 1'
}

@test "jumps, children, signals and special locks behave as without it" {
    local program
    printf '#!/bin/sh\nexec tracewrap run -- ./plain\n' >app
    chmod +x app
    for program in control_flow/{longjmp_over_frames,errno_kept}.c sharing/{special_locks,own_malloc}.c \
        life_cycle/{children,thread_exit_and_cancel}.c; do
        build_plain "$program"
        runs_as_plain
    done
}

@test "OpenMP is measured with libgomp and with libomp" {
    for compiler in gcc clang; do
        COMPILER=$compiler build_plain preload/parallel_sum.c -g -fopenmp
        same "$(tracewrap run -- ./plain)" 6
        report
        holds '.openmp | map([.instances, .threads]) == [[3, 2]]' 'calls("pthread_mutex_lock") == 0'
    done
}

both_orders() {
    use "$1"
    "mpicc.$MPI" -DLIBRARY -shared -fPIC "$PROGRAMS/preload/loads_mpi_later.c" -o library.so
    build_plain preload/loads_mpi_later.c -ldl
    launch 2 tracewrap run -- ./plain
    same "$(<app.out)" $'2 ranks\n2 ranks'
    holds '.run.complete and .run.warnings == []' 'mpi("MPI_Allreduce").calls == 10'
    "mpicc.$MPI" "$PROGRAMS/one_barrier.c" -o plain
    LAUNCH=(tracewrap run -- "${LAUNCH[@]}")
    launch 2 ./plain
    holds '.run.complete and .run.warnings == []' '[.processes[].rank] | sort == [0, 1]' \
        'mpi("MPI_Barrier").calls == 2' '.locks == []'
    tcc-wrap "mpicc.$MPI" "$PROGRAMS/one_barrier.c" -o app
    launch 2 ./app
    holds '.run.processes == 2' 'mpi("MPI_Barrier").calls == 2'
}

@test "Open MPI: inside and outside mpirun, loaded later, and linked in already" {
    both_orders openmpi
}

@test "MPICH: inside and outside mpirun, loaded later, and linked in already" {
    both_orders mpich
}
