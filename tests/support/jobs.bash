# For tests of jobs that hang. What start_job starts is killed when the test ends.

# start_job COMMAND...
start_job() {
    "$@" >job.out 2>&1 3>&- &
    JOB=$!
}

# status_holds FILTER: whether that is true of `tracewrap status --json` now.
status_holds() {
    tracewrap status --json >report.json 2>/dev/null || (($? == 1)) || return
    [[ $(value "$1") == true ]]
}

# Kills the job's processes, which the run names, and whatever started them.
kill_job() {
    local pids=()
    [[ ${JOB:-} ]] || return 0
    mapfile -t pids < <(tracewrap status --json 2>/dev/null | jq '.processes[] | select(.state == "running").pid')
    kill -9 "${pids[@]}" "$JOB" 2>/dev/null || true
    wait "$JOB" 2>/dev/null || true
    JOB=
    wait_for status_holds 'all(.processes[]; .state != "running")'
}

teardown() {
    kill_job
}

# is_diagnosed TEXT...: status finds one deadlock and says each TEXT, live and after kill -9. Then the
# report leads with it too.
is_diagnosed() {
    local state text
    wait_for status_holds '.deadlocks | length == 1'
    for state in running dead; do
        run -1 tracewrap status
        for text in DEADLOCKED "$state: " "$@"; do
            # shellcheck disable=SC2154 # set by run
            contains "$output" "$text"
        done
        kill_job
    done
    contains "$(tracewrap report | sed '/^What to look at/q')" "$1"
}
