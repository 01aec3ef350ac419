#!/usr/bin/env bats
# `tracewrap report` under a launcher whose other processes never join it.
load ../support/common
load ../support/mpi

@test "a report whose other ranks never start is made alone" {
    use mpich
    mkdir job
    "$(made invent_job)" job 4 1000 >/dev/null
    # The launcher may count it a failure that MPI was begun and never finished, and say so.
    run --separate-stderr timeout 100 "${LAUNCH[@]}" -n 1 tracewrap report job : -n 1 true </dev/null
    ((status <= 1))
    tracewrap report job >alone.txt
    head -n "$(wc -l <alone.txt)" <<<"$output" | diff alone.txt -
}
