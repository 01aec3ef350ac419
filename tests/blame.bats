#!/usr/bin/env bats
# The causes of waits among threads, from the totals and from the replay, and what a cure would save.
# shellcheck disable=SC2034,SC2016 # build reads COMPILER and HOOKS; jq has variables of its own
load support/common
load support/causes

export OMP_WAIT_POLICY=passive

# delays WAY: runs waits/delays.c, which is built once for each compiler.
delays() {
    local program=$BATS_FILE_TMPDIR/${COMPILER:-gcc}
    may_retry "a thread that wakes late is in the totals' waits, but in no planted time"
    [[ -e $program ]] || { build waits/delays.c -fopenmp && mv app "$program"; }
    echo "$1"
    "$program" "$1" >app.out
    GUILTY=$(measured guilty)
}

# blames KIND [FUNCTION SECONDS]...: the totals say so, and the replay says the same.
blames() {
    local kind=$1 checks=() range
    for ((i = 2; i < $#; i += 2)); do
        checks+=("[.waits[] | select(.kind == \"$kind\" and .cause.path[-1] == \"${!i}\").wait_s] |
            add // 0 | near(${*:i+1:1}; 0.1; 0.04)")
    done
    for range in "" --from=0; do
        echo "report $range"
        report $range
        holds_time "${checks[@]}"
    done
}

# saves SECONDS: were guilty() to take no time.
saves() {
    report --what-if guilty=0%
    holds_time ".what_if | .wall_s - .predicted_wall_s | near($1; 0.05; 0.04)"
}

is_critical() {
    holds_time "$(on_path guilty) | near($GUILTY; 0.05; 0.01)"
}

@test "a mutex that passes through several holders is blamed on each" {
    delays mutex
    local second
    second="$(measured accomplice) / 2"
    blames lock locks_guilty "$(measured waited) - $second" locks_accomplice "$second" shared 0
}

@test "readers and the holders of permits share the blame by how long they held on" {
    delays readers
    blames lock reads_guilty "$(measured waited) - $(measured accomplice) / 2" \
        reads_accomplice "$(measured accomplice) / 2" glance 0
    delays permits
    blames lock takes_guilty "$(measured waited) / 2" takes_accomplice "$(measured waited) / 2"
}

@test "a barrier's wait is divided among its causes, and follows the late thread's own waits" {
    delays barrier
    blames barrier guilty "$GUILTY" accomplice "$(measured accomplice)" shared 0
    saves "$GUILTY"
    delays meeting
    blames condition guilty "$GUILTY" shared 0
    delays relay
    blames barrier guilty "$GUILTY" shared 0
    saves "$GUILTY"
}

@test "a post, and a signal whose mutex stays held" {
    for way in post condition; do
        delays $way
        blames condition guilty "$(measured waited)"
        saves "$GUILTY"
        is_critical
    done
}

follows_regions() {
    delays primary
    blames barrier guilty "$GUILTY - $(measured rival)"
    saves "$GUILTY - $(measured rival)"
    delays critical
    blames lock enters_guilty "$GUILTY"
    saves "$GUILTY"
    delays nesting
    blames barrier guilty "2 * $GUILTY" shared 0
    saves "$GUILTY"
}

follows_tasks() {
    delays tasks
    saves "$GUILTY - $(measured rival)"
    is_critical
    delays dependences
    saves "$GUILTY - $(measured rival)"
    is_critical
    delays backlog
    saves "([$GUILTY, $(measured shared)] | max) - $(measured shared) / 2"
}

@test "libgomp: regions, nested regions and critical sections" {
    follows_regions
}

@test "libomp: regions, nested regions and critical sections" {
    COMPILER=clang follows_regions
}

@test "libgomp: tasks" {
    follows_tasks
}

@test "libomp: tasks" {
    COMPILER=clang follows_tasks
}

@test "the rows of blame grow in step with the paths, and keep each holder's and waiter's sum" {
    build waits/many_lock_paths.c
    TRACE_BUDGET=unlimited ./app 128
    report
    holds 'lock("lock") | (.holders | length) == 128 and .contended == 128' \
        '[.waits[] | select(.kind == "lock")] | length < 128 * 40' \
        'lock("lock").holders as $holders | [.waits[] | select(.kind == "lock")] | group_by(.cause.path) |
            length == 128 and all(.[0].cause.path as $path | map(.wait_s) | add |
                near($holders[] | select(.path == $path).caused_wait_s; 1e-6; 1e-8))' \
        '[.waits[] | select(.kind == "lock").path] | unique | length > 120'
}

@test "locks are told apart by the callers of the helper that made or took them, and by index" {
    local names='[.locks[] | [.acquisitions, (.name | gsub(" \\(lock_names.c:[0-9]+\\)"; ""))]] | sort'
    for way in "gcc -O2 functions" "clang -O2 none" "gcc -O0 none"; do
        read -r COMPILER LEVEL HOOKS <<<"$way"
        build waits/lock_names.c -g
        ./app
        report
        holds "$names"' == [[1, "mutex from open_log via new_lock"],
            [2, "mutex from main via open_table via new_lock"], [3, "mutex from main via open_table via new_lock"],
            [4, "mutex from main via use"], [5, "mutex from main via use"], [6, "row[0]"], [7, "row[3]"],
            [8, "grid[1][2]"], [9, "buckets[4].lock"], [10, "alone"], [11, "queue.head"], [12, "queue.tail"],
            [13, "stripes[40]"], [693, "stripes"]]'
    done
    build waits/lock_names.c # with no types
    ./app
    report
    holds '[lock("row[3]", "grid[5]", "buckets").acquisitions] == [7, 8, 9]'
}
