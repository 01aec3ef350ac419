#!/usr/bin/env bats
# `tracewrap report` under a launcher whose other processes never join it.
load ../support/common
load ../support/mpi

@test "a report whose fellows never come is made alone" {
    use mpich
    make -s -C "$ROOT" BUILD="$BUILD" "$BUILD/tests/invent_job"
    mkdir job
    "$BUILD/tests/invent_job" job 4 1000 >/dev/null
    timeout 100 "${LAUNCH[@]}" -n 1 tracewrap report job : -n 1 true </dev/null >shared.txt
    tracewrap report job | diff - shared.txt
}
