# Past each limit in docs/limits.md, the runtime folds or drops, and the report says so.
# control_flow.bats has depth, paths and the number of names, and slow/limits.bats the largest.

load support/common
load support/unharmed

@test "a long name is cut" {
    unharmed limits/long_names.c
    holds '[calls("a" * 1023, "b" * 1023)] == [1, 1]' '.threads[0].name == "b" * 47'
    warnings_are "was cut to 1023 bytes" "was cut to 47 bytes"
}

@test "regions past the limit of open ones are ignored, along with their pops" {
    unharmed limits/open_regions.c
    holds 'calls("nested") == 4096 and at("main/after").calls == 1'
    warnings_are '"nested" was ignored, since 4096 regions were open' "deeper than 256 frames" \
        "Regions ignored on thread 0: 904."
}

@test "warnings past the limit are dropped" {
    unharmed limits/many_warnings.c
    holds '.run.warnings | length == 34' 'warns("Warnings dropped: 68.")' \
        'warns("mistake 31") and warns("more warnings than are kept")'
}

@test "a thread that can have no timer is timed but not sampled" {
    unharmed limits/many_timers.c
    holds 'fn("work").inclusive_s > 0.019 and .threads[1].sampled_s == 0'
    warnings_are "Some threads have no cputime samples"
}

@test "a sampling rate past the limit is refused" {
    build limits/many_sample_sites.c
    TRACE_EVENTS=cputime@f10001 run -0 ./app
    contains "$output" TRACE_EVENTS
    report
    holds '.run.samples > 0'
    warnings_are TRACE_EVENTS
}

@test "the timeline stays within TRACE_MAX_SIZE, and totals go on" {
    build sharing/closes_descriptors.c
    TRACE_MAX_SIZE=64K TRACE_BUDGET=unlimited ./app
    report
    holds 'calls("afterwards") == 400000 and .run.lost_events > 700000' \
        '.run.timeline_bytes <= 2 * 65536 and warns("reached TRACE_MAX_SIZE")'
}
