#!/usr/bin/env bats
# SIGKILL at any moment.

load ../support/common
load ../support/storage

@test "after each of 200 random kills, a run that reached main opens and has every finished call" {
    build counts_its_calls.c
    local kill delay progress status replay
    replay=$(made replay)
    RANDOM=4
    for ((kill = 0; kill < 200; kill++)); do
        rm -rf trace.out progress
        # A third fall in start-up, which takes a millisecond or two.
        printf -v delay 0.%06d $((100 + RANDOM % (kill % 3 ? 30000 : 4000)))
        status=0
        TRACE_BUDGET=unlimited timeout --foreground -s KILL "$delay" ./app progress || status=$?
        same "$status" 137
        progress=$(counted progress)
        status=0
        report 2>report.err || status=$?
        if [[ $progress == *'"in_main": 1'* ]]; then
            ((status == 0)) || fail "kill $kill, after $delay s: $(cat report.err)"
            echo "$progress $(<report.json)" >>runs
            "$replay" trace.out/*/*.twr >/dev/null
        else
            ((status == 0 || status == 2))
        fi
    done
    # A call that was under way counts too.
    jq -s '[range(0; length; 2) as $i | .[$i + 1] + {done: .[$i]}]' runs >report.json
    holds 'length >= 50' 'any(.done.short_task > 1)'
    same "$(value '.[] | select((calls("main") == 1 and .run.complete == false
        and (.run.warnings | length == 1) and warns("did not reach exit")
        and (calls("step") - .done.step | . == 0 or . == 1)
        and (calls("side_step") - .done.side_step | . == 0 or . == 1)
        and calls("short_task") >= .done.short_task
        and (.done.step < 100 or fn("step").inclusive_s > 0)) | not)
        | {done, run, step: calls("step"), side_step: calls("side_step"), short_task: calls("short_task")}')" ""
}
