# Steps, their slow ones and their changes, and the series of totals. Most runs are profiles, so
# that no answer can come from a timeline.
# shellcheck disable=SC2016 # jq's variables

load support/common

profile() {
    TRACE_MODE=profile ./app "$@" >app.out
    report
}

# The lasting change that the programs plant at step 42, and their slow step.
change='(.steps.changes | max_by(.after_s - .before_s))'
step_17='(.steps.slow[] | select(.step == 17))'

@test "steps are found, with their median, the slow one and the slowdown" {
    build steps/uneven_steps.c
    profile long_call
    holds '.steps | .name == "step" and .count == 60 and .whole_loop == false' \
        ".steps.median_s | near($(measured median); 0.02; 0.004)" \
        '.steps | .p10_s <= .median_s and .p90_s >= 0.033' \
        "$step_17 | .time_s | near($(measured slow))" \
        "$step_17 | .cause.path == [\"main\", \"step\", \"remesh\"] and .cause.thread == 0" \
        "$change | (.step | near(42; 0; 1)) and .cause.path[-1] == \"late_physics\"" \
        'fn("remesh") | .longest_s >= 0.3 and (.longest_s / .inclusive_s | near(1; 0.01; 0))' \
        'fn("physics") | .longest_s >= .inclusive_s / 60 and .longest_s < .inclusive_s / 2' \
        'any(.findings[]; .kind == "slowdown" and (.text | contains("late_physics")))' \
        '"^Step \(.steps.slow[0] | "\(.step) .* \(.cause.path[-1])")" as $slowest |
            any(.findings[]; .kind == "slow_step" and (.text | test($slowest)))'
    contains "$(tracewrap report --all)" '60 steps, each a call of step.'
    contains "$(tracewrap export --format csv --table slow_steps -o -)" $'17,0,'
    tracewrap export --format sqlite -o run.db
    same "$(sqlite3 run.db 'select name, count from steps')" 'step|60'
    tracewrap export --format html -o run.html
    grep -q '60 steps, each a call of step' run.html

    report --step 17
    holds ".run.wall_s | near($(measured slow))" 'fn("remesh").self_s > 0.28' 'warns("series")' \
        'all(.functions[]; .name != "late_physics" or .self_s == 0)'
    report --steps physics
    holds '.steps | .name == "physics" and .count == 60 and all(.slow[]; .time_s < 0.3)'
}

@test "a step that is slow through many calls, or through code without hooks, has its cause" {
    build steps/uneven_steps.c
    profile many_calls
    holds "$step_17 | .cause.path[-1] == \"iterate\""
    profile untimed
    holds "$step_17 | .cause.path[2] == \"unhooked_work\""
}

@test "steps that are long now and then are no slowdown, in a run of more than are kept singly" {
    build steps/long_now_and_then.c
    profile
    report --steps step
    holds '.steps.count == 6000' 'all(.steps.changes[]; .step > 1000)'
}

@test "even steps and steady memory give no finding" {
    may_retry "a machine that stalls for a tenth of a second makes a step slow indeed"
    build steps/uneven_steps.c
    profile even
    holds_time 'all(.findings[]; .kind | IN("slowdown", "slow_step", "memory") | not)'
    build steps/phases.c
    profile reuse
    holds 'all(.findings[]; .kind != "memory")'
    profile fill
    holds '.series.intervals[-1].memory_bytes > 4e7' 'all(.findings[]; .kind != "memory")'
}

@test "growing memory is a finding, with its rate" {
    build steps/phases.c
    profile leak
    holds '.series.intervals[-1].memory_bytes / 1048576 | near(48; 0.2; 0)' \
        ".findings[] | select(.kind == \"memory\") | .text | capture(\"by (?<n>[0-9.]+) MiB a second\").n
            | tonumber | near(48 / $(measured end); 0.4; 0)"
}

@test "the rank that is to blame is named, also where its work lies between steps" {
    tcc-wrap mpicc -O2 -I"$ROOT/tests" "$PROGRAMS/steps/one_late_rank.c" -o app
    for between in '' between; do
        TRACE_MODE=profile mpi 3 ./app $between
        report
        holds '.steps.count == 60' "$step_17 | .cause | .rank == 2 and .path[-1] == \"checkpoint\"" \
            "$change | .cause | .rank == 1 and .path[-1] == \"late_physics\"" \
            'any(.findings[].text; test("late_physics .* on rank 1"))'
    done
}

@test "a worker that takes no steps itself is blamed for holding one up" {
    build steps/one_late_thread.c
    profile
    holds "$step_17 | .thread == 0 and .cause.thread == 2 and .cause.path[-1] == \"refill_cache\""
}

@test "one slow step among millions has its number, and ten times the steps take no more room" {
    build steps/million_requests.c
    TRACE_EVENTS='' profile 300000
    local short
    short=$(cat trace.out/*/*.twr | wc -c)
    rm -r trace.out
    TRACE_EVENTS='' profile 3000000
    holds '.steps | .name == "request" and .count == 3000000 and .median_s < 2e-5' \
        ".steps.slow[] | select(.step == 2000000) | .cause.path[-1] == \"compact\" and (.time_s | near($(measured slow)))"
    (($(cat trace.out/*/*.twr | wc -c) <= short + 128 * 1024))
    report --step 1234567
    holds 'warns("The times of step 1234567 alone were not kept")'
}

@test "with a timeline, any step is found by counting" {
    build steps/million_requests.c
    ./app 3000 >app.out
    report --steps request --step 1234
    holds 'calls("request") == 1' 'calls("compact") == 0' '.run.warnings == []'
}

@test "a loop whose calls share its time has a turn for its step" {
    build steps/loop_without_step.c
    profile
    holds '.steps | .whole_loop and .count == 50 and .median_s >= 0.015' \
        '[.steps.slow[] | select(.cause.path[-1] == "neighbours" and .time_s > 0.12) | .step] | . == [17] or . == [18]'
}

@test "steps that do not exist are refused by name" {
    build steps/phases.c
    profile
    holds '.steps == null'
    run -2 tracewrap report --step 3
    contains "$output" 'name one with --steps'
    run -2 tracewrap report --steps nothing
    contains "$output" 'no function or region called "nothing"'
    run -2 tracewrap report --steps first --step 1
    contains "$output" 'from 0 to 0'
}

@test "the series places long calls, sampled code, a pause and counters, in a killed run too" {
    build steps/phases.c
    TRACE_MODE=profile ./app die >app.out || true
    report
    # The intervals that lie well inside a phase. The program's clock starts a little late.
    local offset inside
    offset=$(value '.run.wall_s - fn("main").inclusive_s - '"$(measured resume) + $(measured pause)")
    inside="def inside(\$from; \$to): [.series.intervals[] | select(.from_s > \$from + $offset + 0.02
        and .to_s < \$to + $offset - 0.02)] | if length > 0 then . else error(\"no interval\") end;
        def only_in(\$name): all(.[]; .functions[0].name == \$name and (.work_s / (.to_s - .from_s) | near(1; 0.05; 0)));"
    holds "$inside inside(0; $(measured unhooked)) | only_in(\"first\")" \
        "$inside inside($(measured interrupted); $(measured pause)) | only_in(\"interrupted\")" \
        "$inside inside($(measured pause); $(measured resume)) | all(.work_s < 1e-4)" \
        "$inside inside($(measured resume); $(measured last)) | only_in(\"interrupted\")" \
        '[.series.intervals[].counters[].mean] == [1, 2]' \
        'all(.series.intervals[]; .work_s + .wait_s <= 1.01 * (.to_s - .from_s) + 1e-5)' \
        '([.series.intervals[].work_s] | add) / fn("main").estimated_inclusive_s | near(1; 0.02; 0)' \
        "fn(\"interrupted\").longest_s | near($(measured last) - $(measured interrupted) - $(measured resume) + $(measured pause))"

    report --from "$(value "$offset + $(measured unhooked)")" --to "$(value "$offset + $(measured interrupted)")"
    holds 'warns("come from the series")' 'fn("unhooked").estimated_inclusive_s > 0.5 * .run.wall_s' \
        'fn("first").self_s < 0.25 * .run.wall_s' 'fn("last").estimated_inclusive_s == 0'
}

@test "the events of a slow step outlive thinning" {
    build steps/million_requests.c
    TRACE_MAX_SIZE=1M ./app 1500000 >app.out
    report --step 1000000
    holds 'calls("compact") == 1' 'warns("come from the series") | not'
    report --from 0
    holds 'warns("come from the series")' 'calls("request") == 1500000'
}

@test "hundreds of threads that reach an interval's end together take little room" {
    build steps/many_request_threads.c
    profile
    holds '.steps.name == "handle"' \
        '([.series.intervals[].functions[] | select(.name == "handle").time_s] | add) / fn("handle").self_s | near(1; 0.02; 0)'
    (($(cat trace.out/*/*.twr | wc -c) < 400 * 48 * 1024))
}

@test "calls that are not alike are not steps, unless they are named" {
    build steps/reentered_loop.c
    profile
    holds '.steps == null'
    report --steps interpret
    holds '.steps.count == 400'
}
