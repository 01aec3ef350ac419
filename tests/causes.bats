#!/usr/bin/env bats
# The causes of waits, the critical path and predictions, on real programs with planted delays.
load support/common
load support/mpi
load support/causes

# planted MPI RANKS ARGUMENT...
planted() {
    use "$1"
    local program=$BATS_FILE_TMPDIR/$MPI
    [[ -e $program ]] || tcc-wrap "mpicc.$MPI" -O2 -I"$ROOT/tests" "$PROGRAMS/mpi_planted_delays.c" -o "$program"
    launch "$2" "$program" "${@:3}"
}

blames_planted_delays() {
    planted "$1" 2 collective
    holds "$(extra collective 1 planted) | $(within "$(measured late)")" \
        "$(blamed collective 1 planted) | near($(measured waited); 0.1; $(measured late) - $(measured waited) | fabs + 0.05)" \
        "$(on_path planted) | $(within "$(measured late)")" \
        'first_finding.text | test("^Rank 0 waited .* in MPI_Allreduce because rank 1 spent .* more in planted")' \
        '.run.warnings == [] and .replay.whole and .replay.unmatched == 0 and .replay.clocks == 1'
    planted "$1" 2 receiver
    holds "$(extra late_receiver 1 planted) | $(within "$(measured late)")"
    planted "$1" 2 requests
    holds "$(extra late_sender 1 planted) | $(within "$(measured late)")"
}

blames_from_fortran() {
    use "$1"
    tcc-wrap "mpif90.$MPI" -O0 "$PROGRAMS/mpi_planted_delays.f90" -o app
    launch 2 ./app
    holds "$(extra collective 1 compute_forces) | $(within "$(measured late_1)")" \
        "$(extra late_sender 0 pack_halo) | $(within "$(measured late_0)")"
}

@test "Open MPI: planted delays are blamed on their rank and function" {
    blames_planted_delays openmpi
}

@test "MPICH: planted delays are blamed on their rank and function" {
    blames_planted_delays mpich
}

@test "a program with no hooks and no source has its delay blamed on a function, not on main" {
    use openmpi
    mpicc.openmpi -O2 -DTRACE_DISABLE -I"$ROOT/tests" -I"$ROOT/include" "$PROGRAMS/mpi_planted_delays.c" -o plain
    launch 2 tracewrap run -- ./plain unhooked
    holds 'first_finding.text | contains("more in unhooked")'
}

@test "Open MPI: and from Fortran" {
    blames_from_fortran openmpi
}

@test "MPICH: and from Fortran" {
    blames_from_fortran mpich
}

@test "a wait is traced back through ranks that were waiting themselves" {
    planted openmpi 4 chain
    holds "$(extra late_sender 0 planted) | $(within "3 * $(measured late)")" \
        '[waits[] | select(.rank == 3 and .kind == "late_sender")][0] |
            .path[-1] == "MPI_Recv" and .cause.rank == 0 and .cause.path == ["main", "chain", "planted"]'
    run -0 tracewrap report --all
    contains "$output" "Ranks 1-3 waited"
    contains "$output" "The critical path"
}

@test "samples name a cause that has no hooks" {
    planted openmpi 2 unhooked
    holds "$(blamed collective 1 unhooked) / fn(\"unhooked\").estimated_inclusive_s | near(1; 0.2; 0)" \
        'first_finding.text | contains("more in unhooked")'
}

@test "ranks whose monotonic clocks differ" {
    planted openmpi 2 requests
    unshare --time --fork --monotonic 5000 true || skip "time namespaces are not permitted here"
    launch 1 "$BATS_FILE_TMPDIR/$MPI" requests : \
        -n 1 unshare --time --fork --monotonic 5000 "$BATS_FILE_TMPDIR/$MPI" requests
    holds "$(extra late_sender 1 planted) | $(within "$(measured late)")" \
        '.replay | .unmatched == 0 and .clock_error_s < 0.01' '.run.warnings == []'
}

@test "a job that was killed, and one with a rank's file missing" {
    use openmpi
    tcc-wrap mpicc.openmpi -O2 -I"$ROOT/tests" "$PROGRAMS/mpi_planted_delays.c" -o app
    "${LAUNCH[@]}" -n 3 ./app collective die >app.out 2>app.err || true
    report
    holds '.run.complete | not' "$(extra collective 2 planted) | $(within "2 * $(measured late)")"
    rm trace.out/*/*-"$(value '.processes[0].pid')".twr
    report
    holds 'warns("files of 1 of 3 ranks are missing") and warns("the other side is not in the run")' \
        "$(extra collective 2 planted) | $(within "$(measured late)")"
}

@test "without a timeline, the totals still name the slow rank" {
    TRACE_MODE=profile planted openmpi 2 collective
    holds '.replay == null and .critical_path == []' \
        'first_finding.text | test("[Rr]ank 1") and contains("planted")' \
        '.efficiency.load_balance | near(0.57; 0.15; 0)'
    run -2 tracewrap report --what-if planted=50%
    contains "$output" "needs a timeline"
    report --from 0.1
    holds 'warns("come from the series")' 'fn("planted").inclusive_s > 0'
}

@test "threads: the critical path, and what would and would not help" {
    build waits/critical_path.c
    ./app >app.out
    report
    for stage in set_up hold update finish; do
        holds "$(on_path $stage) | near($(measured $stage); 0.05; 0.01)"
    done
    holds "$(on_path side) + $(on_path tidy) == 0" \
        '([.critical_path[].time_s] | add) / .run.wall_s | near(1; 0.03; 0)'
    saved='.what_if | .wall_s - .predicted_wall_s'
    report --what-if side=0%
    holds "$saved | near(0; 0; 0.002)"
    report --what-if ' update = 0 % '
    holds "$saved | near($(measured update) - $(measured side); 0.1; 0.02)"
    report --what-if hold=50% --what-if set_up=200%
    holds "$saved | near($(measured hold) / 2 - $(measured set_up); 0; 0.02)"
    contains "$(tracewrap report --what-if hold=50%)" "If hold took 50% as long, the run would take"
}

@test "--from and --to give the tables of that part" {
    build waits/critical_path.c
    ./app >app.out
    report
    from=$(value "$(measured set_up) + $(measured hold) + $(measured update) / 3")
    report --from "$from" --to "$(value "($from + 0.1) * 1000")ms"
    holds '.run.wall_s | near(0.1; 0; 1e-6)' 'fn("update").inclusive_s | near(0.1; 0; 1e-4)' \
        'fn("set_up").inclusive_s == 0 and calls("set_up") == 0' \
        "$(on_path update) | near(0.1; 0; 1e-4)" '.locks == [] and warns("no table of locks")' \
        '.findings != [] and all(.findings[]; .text | contains("This is from"))' \
        'any(.waits[]; .kind == "join" and .cause.path[-1] == "update")'
}

@test "mistakes in the options are explained" {
    build waits/two_busy_threads.c
    ./app
    while IFS='|' read -r options message; do
        read -ra words <<<"$options"
        run -2 tracewrap report "${words[@]}"
        contains "$output" "$message"
    done <<'END'
--what-if main|such as solve=50%
--what-if main=50|such as solve=50%
--what-if main=-5%|such as solve=50%
--what-if =5%|such as solve=50%
--what-if nothing=5%|no function or region called "nothing"
--what-if main=5% --thread 0|needs the whole run
--from soon|such as 1.5
--to nan|such as 1.5
--from 2 --to 1|later than --from
--from 1h|leave nothing
END
}

@test "threads that share a CPU are named" {
    build waits/two_busy_threads.c
    cpu=$(taskset -pc $$ | sed 's/.*: //; s/[-,].*//')
    taskset -c "$cpu" ./app
    report
    holds '[.placement[].kind] == ["shared_cpus"]' \
        ".placement[0].text | contains(\"2 busy threads\") and contains(\"share 1 CPU ($cpu)\")"
    contains "$(tracewrap report --tree)" "Threads had no CPU for"
}

@test "ranks that share a CPU keep their running time, and the finding says that they share it" {
    tcc-wrap mpicc -O2 -D_GNU_SOURCE -I"$ROOT/tests" "$PROGRAMS/mpi/short_turns.c" -o app
    cpu=$(taskset -pc $$ | sed 's/.*: //; s/[-,].*//')
    mpi 4 taskset -c "$cpu" ./app >app.out
    report
    holds "[.threads[].running_s] | add | near($(measured running); 0.3; 0)" \
        '.findings[0] | .kind == "no_cpu" and (.text | contains("ranks 0-3 share 1 CPU"))'
}

@test "a large run's results are kept, and never trusted when stale or damaged" {
    invent_job run 8 1500000 4
    tracewrap report --json run >first.json
    kept=$(stat -c %i run/.replay)
    same_report() { tracewrap report --json run | cmp - first.json; }
    same_report
    same "$(stat -c %i run/.replay)" "$kept"

    cp run/.replay whole
    printf 'damage' | dd of=run/.replay bs=1 seek=100 conv=notrunc status=none
    same_report
    cmp run/.replay whole
    truncate -s 200 run/.replay
    same_report
    rm run/.replay && mkdir run/.replay # cannot be replaced, even by root
    same_report
    same "$(find run -name '.replay.*')" ''
    rmdir run/.replay && cp whole run/.replay

    truncate -s 1M run/rank-4.twr
    report run
    holds "$(blamed collective 4 compute_forces) < $(measured late) * 7 / 2" 'warns("ends early")'
}

@test "more ranks than files may be open" {
    invent_job run 100 100000 10
    ulimit -n 32
    report run
    holds '.replay | .clocks == 10 and .unmatched == 0' '.run.warnings == []' \
        "$(blamed collective 50 compute_forces) | near(98 * $(measured late); 0.02; 0)"
}

follows_the_team() {
    build waits/uneven_team.c -fopenmp
    OMP_WAIT_POLICY=passive ./app >app.out
    report --what-if heavy=0% --what-if serial=50%
    holds "$(on_path serial) | $(within "$(measured serial)")" \
        "$(on_path heavy) | $(within "$(measured heavy)")" "$(on_path light) == 0" \
        ".what_if | .wall_s - .predicted_wall_s |
            $(within "$(measured heavy) - $(measured light) + $(measured serial) / 2")"
    local whole
    whole=$(value '.openmp[0].barrier_s')
    report --from 0
    holds ".openmp[0].barrier_s | near($whole; 0.05; 0.01)"
}

@test "libgomp: the critical path runs through parallel regions" {
    follows_the_team
}

@test "libomp: the critical path runs through parallel regions" {
    COMPILER=clang follows_the_team
}
