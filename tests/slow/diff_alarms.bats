#!/usr/bin/env bats
# How often tracewrap diff is wrong, over many comparisons.
load ../support/common

@test "twenty comparisons: at most one false alarm, and a 30% regression is always first" {
    build time_steps.c
    alarms=0
    for _ in {1..20}; do
        rm -rf runs
        for run in {1..5}; do
            pids=()
            for side in base:100 same:100 slower:130; do
                TRACE_OUTPUT=runs/${side%:*}.$run ./app "${side#*:}" &
                pids+=($!)
            done
            wait "${pids[@]}"
        done
        tracewrap diff --fail-above 10 --base runs/base.* --new runs/same.* || alarms=$((alarms + 1))
        tracewrap diff --json --base runs/base.* --new runs/slower.* >report.json
        holds '.functions[0].name == "forces"'
    done
    ((alarms <= 1))
}
