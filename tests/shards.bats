#!/usr/bin/env bats
# A run that is loaded in shards has the report that it has in one piece. shared_report.bats has the
# wide runs that are divided without being asked.
# shellcheck disable=SC2016 # for jq
load support/common
load support/devices
load support/jobs
load support/mpi

# alike RUN SHARDS [FROM_S TO_S]: but for rounding, which no number of processes changes.
# The report is left in report.json.
alike() {
    local tool
    tool=$(made report_in_shards)
    "$tool" "$1" 1 1 "${@:3}" >whole.json
    "$tool" "$1" "$2" 1 "${@:3}" >shards.json
    "$tool" "$1" "$2" 3 "${@:3}" | grep -v silent_s | cmp - <(grep -v silent_s shards.json)
    jq -n input shards.json >report.json
    same "$(jq -nc --slurpfile whole whole.json --slurpfile shards shards.json '
        def differences($a; $b; $path):
            if $a == $b or ($path | endswith("/silent_s")) then empty
            elif [$a, $b | type] == ["number", "number"] then
                select(($a - $b | fabs) > 1e-9 * (1 + ($a | fabs))) | [$path, $a, $b]
            elif ($a | type) == ($b | type) and ($a | type | IN("array", "object")) and ($a | keys) == ($b | keys) then
                ($a | keys[]) as $key | differences($a[$key]; $b[$key]; "\($path)/\($key)")
            else [$path, $a, $b] end;
        limit(10; differences($whole; $shards; ""))')" ''
}

# Adds the newest run's files to ./mixed, twice, so that each row is made by one shard and added to
# by another.
mix_in() {
    local file
    mkdir -p mixed/modules
    cp trace.out/*/modules/* mixed/modules
    for file in trace.out/*/*.twr; do
        cp "$file" "mixed/$1-first-${file##*/}"
        cp "$file" "mixed/$1-second-${file##*/}"
    done
    rm -r trace.out
}

@test "the tables of different programs are merged: samples, locks, OpenMP, files, the heap, a hang" {
    export TRACE_BUDGET=unlimited
    build whole_api.c
    ./app >app.out
    mix_in values
    echo '#include "support/work.h"
          int main(void) { burn(0.2); }' >spins.c
    tcc-wrap gcc -O2 -I"$ROOT/tests" spins.c -o app
    TRACE_EVENTS=cputime,page-faults@1 ./app >app.out
    mix_in samples
    build waits/held_lock.c
    ./app mutex >app.out
    mix_in locks
    build openmp/planted_waits.c -fopenmp
    ./app barrier >app.out
    mix_in openmp
    TRACE_WRAP_FLAGS=--trace-wrap=io build usage/known_io.c
    ./app >app.out
    mix_in files
    TRACE_WRAP_FLAGS=--trace-wrap=heap build usage/known_heap.cpp
    ./app >app.out
    mix_in heap
    build waits/deadlocks.c
    start_job ./app mutex
    wait_for status_holds '.deadlocks | length == 1'
    kill_job
    mix_in hang
    local files=(mixed/*.twr)
    alike mixed ${#files[@]}
    holds '[.locks, .waits, .openmp, .io, .heap.paths, .metrics, .loops, .counters, .marks] | all(length > 0)'
    same "$(jq -s '.[1].deadlocks | length' shards.json)" 2
    alike mixed 3
}

@test "so are devices" {
    mkdir job
    INVENT_DEVICES=1 "$(made invent_job)" job 6 20000 2 >/dev/null
    alike job 4
    holds '(.devices | length) == 6 and (.kernels | length) == 1'
    alike job 6 0.1 0.3
}

@test "slow steps and slowdowns have their causes on ranks of other shards" {
    use mpich
    mpi_build ../steps/one_late_rank.c
    launch 3 ./app
    alike trace.out 3
    holds '.steps.slow[] | select(.step == 17).cause | .rank == 2 and .path[-1] == "checkpoint"' \
        'any(.steps.changes[].cause; .rank == 1 and .path[-1] == "late_physics")' '.series.intervals != []'
    alike trace.out 2 0.2 0.9
}

@test "waits are estimated alike from a thinned timeline" {
    use mpich
    mpi_build ../long/late_slowdown.c
    TRACE_MAX_SIZE=64K launch 2 ./app 600 0.1 100
    alike trace.out 2
    holds 'warns("thinned")' '.waits != []'
}

@test "steps that threads share out are counted over all shards" {
    echo '#include "support/work.h"
          KEEP void handle(int size) { nap(0.001 * size); }
          int main(int argc, char **) { for (int i = 0; i < 10 * argc; i++) handle(argc); }' >serve.cpp
    tcc-wrap g++ -O2 -I"$ROOT/tests" serve.cpp -o app
    ./app
    mix_in few
    ./app more
    mix_in many
    alike mixed 4
    holds '.steps | .count == 60 and .median_s > 0'
}
