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
