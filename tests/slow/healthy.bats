#!/usr/bin/env bats
# A read that races with the writer never invents a deadlock.
load ../support/common
load ../support/jobs

@test "1,000 polls of busy threads find no deadlock" {
    build waits/busy_and_healthy.c
    TRACE_MODE=profile start_job ./app
    wait_for status_holds '.threads | length > 1'
    for ((poll = 0; poll < 1000; poll++)); do
        tracewrap status >>polls
    done
    touch stop
    wait "$JOB"
    grep -q 'held by' polls
}

@test "1,000 polls of busy ranks find no deadlock, even while one is stopped" {
    tcc-wrap mpicc -O2 -I"$ROOT/tests" "$PROGRAMS/waits/mpi_deadlocks.c" -pthread -o app
    TRACE_MODE=profile start_job "${MPIRUN[@]}" -n 3 ./app busy
    wait_for status_holds '[.threads[] | select(.path[1] == "busy")] | length == 3'
    rank=$(value '.processes[1].pid')
    for ((poll = 0; poll < 1000; poll++)); do
        if ((poll % 250 == 0)); then
            kill -STOP "$rank"
            sleep 0.4
        fi
        tracewrap status >>polls
        kill -CONT "$rank"
    done
    touch stop
    wait "$JOB"
    grep -q 'waiting for a message' polls
}
