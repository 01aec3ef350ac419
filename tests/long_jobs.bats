#!/usr/bin/env bats
# Runs that make many times the timeline that they may keep.
load support/common
load support/mpi
load support/causes
load support/exports

setup_file() {
    export TRACE_BUDGET=unlimited STEPS=$BATS_FILE_TMPDIR/app JOB=$BATS_FILE_TMPDIR/job
    export SLOWDOWN=$BATS_FILE_TMPDIR/slowdown
    cd "$BATS_FILE_TMPDIR" || return
    build long/numbered_steps.c
    tcc-wrap mpicc -O2 -I"$ROOT/tests" "$PROGRAMS/long/late_slowdown.c" -o "$SLOWDOWN"
    TRACE_OUTPUT=$JOB TRACE_MAX_SIZE=64K mpi 2 "$SLOWDOWN" 600 0.1 100 >job.out
}

# Writes the numbers of the steps that the timeline has to ./kept, as a JSON list.
kept_steps() {
    to chrome trace.json
    jq -c '[.traceEvents[] | select(.name == "step" and .ph == "C") | .args.value]' trace.json >kept
}

kept_holds() {
    [[ $(jq "$1" kept) == true ]] || fail "not true: $1" "of: $(<kept)"
}

@test "a run that fits loses nothing, with little room to spare" {
    TRACE_EVENTS=none TRACE_MAX_SIZE=900K "$STEPS" 1 400
    report
    holds '.run | .lost_events == 0 and .warnings == [] and .timeline_bytes > 640000' \
        '.run.coverage | length == 1 and .[0].from_s == 0'
    "$(made replay)" trace.out/*/*.twr
}

@test "a longer one keeps its start, its end and a sample of the rest, within the limit" {
    TRACE_MAX_SIZE=200K "$STEPS" 1 3000
    report
    holds 'calls("detail") == 600000 and .run.timeline_bytes <= 204800' \
        '.run.coverage | length >= 4 and .[0].from_s == 0' \
        '.run.wall_s - .run.coverage[-1].to_s < 1e-3' 'warns("thinned to fit")'
    kept_steps
    kept_holds '.[:4] == [0, 1, 2, 3] and .[-10:] == [range(2990; 3000)] and length < 130'
    kept_holds 'map(select(. > 100 and . < 2900)) | length >= 15 and .[-1] - .[0] > 700'
    # The calls that are kept and the events that are counted as lost make up the whole.
    local kept
    kept=$(jq '[.traceEvents[] | select(.name == "detail")] | length' trace.json)
    holds "$kept + .run.lost_events | . >= 1200000 and . <= 1200000 + 3 * 3000 + 200"
}

@test "a slow step outlives thinning" {
    TRACE_MAX_SIZE=200K "$STEPS" 1 3000 1234
    kept_steps
    kept_holds 'any(. == 1234)'
    to chrome trace.json --min-duration 0.1
    chrome_calls trace.json | jq -e '[.[] | select(.name == "stall")] | length == 1 and .[0].dur >= 300000'
}

# It writes as fast as the busiest real programs, and has the space of a rank among 8,000.
@test "a job that is killed at any moment has its last 100 ms" {
    for seconds in "1.$((100 + RANDOM % 900))" "2.$((RANDOM % 300))"; do
        run -137 timeout -s KILL "$seconds" env TRACE_MAX_SIZE=1900K "$STEPS" 1 0
        report
        holds '.run.complete == false' \
            '.run | .wall_s - .coverage[-1].to_s < 1e-3 and .wall_s - .coverage[-1].from_s > 0.1' \
            '.run.warnings | all(test("damage") | not)'
        kept_steps
        kept_holds "max >= $(value '.counters[0].max') - 1"
    done
}

@test "the ranks of a wide job share the space, unless a size is given" {
    export SLURM_JOB_ID=1 SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_NTASKS=8000 SLURM_STEP_NUM_TASKS=8000
    TRACE_OUTPUT=shared "$STEPS" 8 200
    report shared
    holds '.run | .timeline_bytes * 8000 < 16e9 and .timeline_bytes > 1.7e6 and .lost_events > 0'
    TRACE_OUTPUT=given TRACE_MAX_SIZE=256M "$STEPS" 8 200
    report given
    holds '.run.lost_events == 0'
}

@test "a window is thinned too, and nothing outside it is claimed" {
    TRACE_MAX_SIZE=100K TRACE_WINDOW=0.2:0.8 "$STEPS" 2 2200
    report
    holds '.run.coverage | length > 1 and .[0].from_s >= 0.19 and .[-1].to_s <= 1.01' \
        '.replay | .from_s >= 0.19 and .to_s <= 1.01 and .estimated'
}

@test "a moment without descriptors costs some events, and no space" {
    build long/runs_out_of_descriptors.c
    ./app 2>app.err
    report
    holds 'warns("no more room") | not' '.run.timeline_bytes > 8 * calls("afterwards")'
}

speaks_for_the_whole_run() {
    local late held_up noise
    late=$(measured late_physics) held_up=$(measured held_up)
    may_retry 'a few epochs stand for many steps, and load may fall on those'
    holds '.replay.estimated' 'warns("are estimates")' \
        '[.findings[] | select(.kind == "imbalance")][0] | .estimated and
            (.text | test("^Rank 0 waited .* because rank 1 spent .* more in late_physics"))'
    # On a busy machine the ranks also wait for each other's CPU time, which the epochs have unevenly.
    noise="(($(measured waited_early) - $(measured early_skew)) / 2 | fabs)"
    holds_time "$(blamed collective 1 late_physics) | near($held_up; 0.1; $noise)" \
        "$(on_path late_physics) | near($late; 0.1; 0)" \
        ".what_if | .estimated and (.wall_s - .predicted_wall_s | near($held_up; 0.1; $noise))"
}

@test "a slowdown in the last third is blamed on its rank and function, in full" {
    TRACE_MAX_SIZE=500K mpi 2 "$SLOWDOWN" 450 1 600 >app.out
    report --what-if late_physics=0%
    speaks_for_the_whole_run
    holds '.run.coverage | length >= 4' '.replay | .covered_s < (.to_s - .from_s) / 2'
}

@test "so is one whose steps are longer than any epoch" {
    TRACE_MAX_SIZE=64K mpi 2 "$SLOWDOWN" 45 10 20000 >app.out
    report --what-if late_physics=0%
    speaks_for_the_whole_run
    holds '.replay.share_from_totals > 0.5' "$(blamed collective 1 solve) < 0.2 * $(measured waited_late)"
}

@test "a report shared among ranks gives the same estimates" {
    report "$JOB"
    mpi 3 tracewrap report --json "$JOB" >shared.json
    same "$(jq -c '[.waits, .critical_path]' shared.json)" "$(value '[.waits, .critical_path]')"
}

@test "exports show gaps as gaps" {
    to chrome trace.json --min-duration 0.00005 "$JOB"
    chrome_calls trace.json >calls.json
    # No call overlaps a gap of its thread, and main goes on after each but the last.
    jq -e --slurpfile calls calls.json '[.traceEvents[] | select(.name == "[gap]")] | length >= 6 and
        all(. as $gap | [$calls[0][] | select(.tid == $gap.tid and .name == "main")] |
            all(.ts + .dur <= $gap.ts + 0.01 or .ts >= $gap.ts + $gap.args.length_ns / 1000 - 0.01))' trace.json
    to otf2 archive "$JOB"
    print_otf2 archive/traces.otf2
    same "$(grep -c 'MEASUREMENT_ON_OFF.*OFF$' printed)" "$(grep -c '"\[gap\]"' trace.json)"
    same "$(awk '$1 == "MPI_COLLECTIVE_END" { count[$2]++ } END { for (at in count) all += count[at]; print (count[0] > 20), all - 2 * count[0] }' printed)" '1 0'
}

@test "any number of processes give one and the same estimate from the epochs" {
    local options=(--json --what-if 'late_physics=50%' "$JOB")
    tracewrap report --jobs 1 "${options[@]}" >report.json
    holds '.replay.estimated' '.run.coverage | length > 2'
    tracewrap report --jobs 3 "${options[@]}" | diff report.json -
    "${MPIRUN[@]}" -n 3 tracewrap report "${options[@]}" </dev/null | diff report.json -
}
