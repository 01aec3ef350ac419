#!/usr/bin/env bats
# MPI jobs, under the real mpirun.
load support/common

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    for program in mpi_known_traffic mpi_with_threads; do
        tcc-wrap mpicc -O2 -I"$ROOT/tests" "$PROGRAMS/$program.c" -pthread -o $program
    done
}

has_everything() {
    holds '[.processes[].rank] == [0, 1, 2, 3]' '.run.threads >= 12' \
        'at("worker/update_tally").calls == 80' 'lock("tally_lock").acquisitions == 80' \
        'mpi("MPI_Allreduce") | [.calls, .bytes_sent] == [4, 16]' \
        'fn("update_tally").sampled_with_inlined_s | near(0.4; 0.3; 0)'
}

@test "calls, bytes and peers are exact, with MPI's special arguments" {
    mpi 4 "$BATS_FILE_TMPDIR/mpi_known_traffic" >app.out
    same "$(find trace.out -mindepth 1 -maxdepth 1 -type d | wc -l)" 1
    report
    holds '.run.complete and .run.warnings == []' \
        'mpi("MPI_Isend") | [.calls, .bytes_sent] == [20, 16000]' \
        'mpi("MPI_Send") | [.calls, .bytes_sent] == [5, 12]' \
        '[mpi("MPI_Allreduce", "MPI_Bcast", "MPI_Allgather").bytes_sent] == [16, 32, 32]' \
        'at("main/ring/MPI_Waitall").calls == 20' \
        '[.mpi.messages[] | [.from, .to, .count, .bytes]] ==
            [[0, 1, 5, 4000], [1, 2, 5, 4000], [2, 3, 5, 4000], [3, 0, 5, 4000], [3, 1, 1, 12]]' \
        "mpi(\"MPI_Barrier\").time_s | near($(measured barrier))"
    report --rank 3
    holds '[.processes[].rank] == [3]' 'mpi("MPI_Isend").calls == 5'
}

@test "functions, locks, MPI calls and samples in one report" {
    mpi 4 "$BATS_FILE_TMPDIR/mpi_with_threads"
    report
    has_everything
    holds .run.complete
    run -0 tracewrap report --all
    for part in "4 ranks" update_tally tally_lock MPI_Allreduce samples; do
        contains "$output" "$part"
    done
}

@test "the same after kill -9 of the whole job" {
    "${MPIRUN[@]}" -n 4 "$BATS_FILE_TMPDIR/mpi_with_threads" hang >/dev/null 2>&1 3>&- &
    launcher=$!
    for rank in 0 1 2 3; do wait_for test -s pid.$rank; done
    mapfile -t ranks < <(cat pid.*)
    kill -9 "${ranks[@]}" "$launcher"
    wait "$launcher" || true
    ended() { report && [[ $(value 'warns("4 processes did not reach exit")') == true ]]; }
    wait_for ended
    has_everything
    holds '.run.complete | not' 'at("main/hang").calls == 4'
    contains "$(tracewrap report)" INCOMPLETE
}

@test "MPI_Abort keeps its status, and leaves a readable run" {
    run -7 mpi 4 "$BATS_FILE_TMPDIR/mpi_known_traffic" abort
    report
    holds '.run.complete | not' 'mpi("MPI_Isend").calls == 20'
}

@test "a bad setting is told once for the job, not once for each rank" {
    TRACE_BUDGET=lots mpi 4 "$BATS_FILE_TMPDIR/mpi_with_threads" 2>app.err
    same "$(grep -c TRACE_BUDGET app.err)" 1
}
