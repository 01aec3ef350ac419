#!/usr/bin/env bats
# tracewrap status, on MPI jobs under the real mpirun.
load support/common
load support/jobs

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    tcc-wrap mpicc -O2 -I"$ROOT/tests" "$PROGRAMS/waits/mpi_deadlocks.c" -pthread -o app
}

# hang RANKS KIND
hang() {
    start_job "${MPIRUN[@]}" -n "$1" "$BATS_FILE_TMPDIR/app" "$2"
}

@test "two ranks that both receive first" {
    TRACE_MODE=profile hang 2 receive_first
    wait_for status_holds '.deadlocks | length == 1'
    sleep 0.5 # so that the hang is a good part of the run
    is_diagnosed "rank 0 waits in main > receive_first > MPI_Recv for a message from rank 1 with tag 7" \
        "rank 1 waits in main > receive_first > MPI_Recv for a message from rank 0 with tag 7"
    lacks "$(tracewrap report --all)" 'Communicate less'
}

@test "a rank's child is called a process, with mpirun or without" {
    echo '#include <mpi.h>
          #include <sys/wait.h>
          #include <unistd.h>
          __attribute__((noipa)) void leave(void) { _exit(0); }
          int main(void) { if (!fork()) leave(); wait(0); MPI_Init(0, 0); return MPI_Finalize(); }' >child.c
    tcc-wrap mpicc child.c -o app
    OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self ./app
    report
    child=$(value '.processes[] | select(.rank == null).pid')
    run -0 tracewrap status
    contains "$output" "dead: process $child"
    contains "$output" "process $child, thread 0"
    contains "$(tracewrap report --all)" "pid $child:0"

    mpi 1 ./app
    report
    child=$(value '.processes[] | select(.complete | not).pid')
    run -0 tracewrap status
    contains "$output" "dead: process $child"
    contains "$output" "finished: rank 0"
    holds "warns(\"did not reach exit (process $child)\")"
}

@test "two ranks that both send first" {
    hang 2 send_first
    is_diagnosed "MPI_Ssend for rank 1 to receive a message with tag 7"
}

@test "messages with the wrong tag, and a wildcard" {
    hang 2 wrong_tag
    is_diagnosed "MPI_Wait for a message from any rank with tag 2"
}

@test "a rank that skips a collective and finalizes" {
    hang 3 skip_to_finalize
    is_diagnosed "MPI_Allreduce for rank 1, which entered MPI_Finalize in place of this collective"
}

@test "a rank that skips a collective and receives" {
    hang 3 skip_to_receive
    wait_for status_holds '[.threads[] | select(.path[-1] == "MPI_Barrier")] | length == 2'
    is_diagnosed "MPI_Barrier for rank 1 to enter the collective" "2 threads: ranks 0,2, thread 0"
}

@test "a cycle through a mutex and a message" {
    hang 2 lock_and_message
    is_diagnosed "pthread_mutex_lock for buffer_lock, held by rank 0 thread" \
        "listen_for_reply > MPI_Recv for a message from rank 1" "rank 1 waits in"
    status_holds '.deadlocks[0].threads | length == 3'
}

@test "a slow root is no deadlock, though the others wait for each other too" {
    hang 3 slow_root
    wait_for status_holds '[.threads[] | select(.path[-1] | IN("MPI_Bcast", "MPI_Recv")).for_s > 1] == [true, true]'
    run -0 tracewrap status
    contains "$output" "first rank 0, thread 0"
    contains "$output" "waiting for ranks 0,2 to enter the collective"
}
