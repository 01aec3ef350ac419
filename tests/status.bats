#!/usr/bin/env bats
# tracewrap status, on threads that are deadlocked, slow or busy.
load support/common
load support/jobs

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    build waits/deadlocks.c
}

hang() {
    start_job "$BATS_FILE_TMPDIR/app" "$1"
}

@test "two mutexes in opposite order" {
    hang mutex
    is_diagnosed "thread 0 waits in main > withdraw > transfer > pthread_mutex_lock for right, held by thread 1 since deposit (deadlocks.c:$(grep -n "teller's hold" "$PROGRAMS/waits/deadlocks.c" | cut -d: -f1))" \
        "thread 1 waits in deposit > pthread_mutex_lock for left, held by thread 0"
    status_holds '[.deadlocks[0].threads[].thread] == [0, 1] and
        (.threads[1] | .rank == null and .pid > 0 and .path == ["deposit", "pthread_mutex_lock"] and
            (.waiting_for | startswith("left")))'
}

@test "a lock and a join, with no timeline" {
    TRACE_MODE=profile hang join
    is_diagnosed "pthread_join for the end of thread 1"
}

@test "a reader that blocks a writer" {
    hang rwlock
    is_diagnosed "pthread_rwlock_wrlock for table, held by thread 1"
}

@test "a slow holder and a wait with a time limit are no deadlock, and their time runs on" {
    for kind in slow timed; do
        rm -rf trace.out
        hang $kind
        wait_for status_holds '.threads[0] | .for_s > 0.3 and (.waiting_for // "" | startswith("right"))'
        run -0 tracewrap status
        report
        holds 'warns("still running")' 'lock("right").wait_s > 0.3'
        kill_job
        run -0 tracewrap status
        contains "$(tracewrap report | sed '/^What to look at/q')" "Where it stood"
    done
}

@test "the odd one out of 1,000 comes first, on one screen" {
    hang crowd
    wait_for status_holds '[.threads[] | select(.waiting_for)] | length == 1000'
    run -0 tracewrap status
    ((${#lines[@]} < 12))
    contains "$output" "first thread 0, for"
    contains "$output" "in main > audit 1,000 threads: threads 1-1000"
    contains "$output" "waiting for left, held by thread 0 since audit"
}

@test "a finished run shows no threads, and --watch ends with its job" {
    build planted_times.c
    start_job ./app
    wait_for status_holds '.processes | length == 1'
    run -0 tracewrap status --watch
    contains "$output" "running: process $JOB"
    contains "${lines[-1]}" "finished: process $JOB"
    status_holds '.threads == [] and .deadlocks == []'
}

@test "through scratch storage, it says that it may be stale, and waits before it says deadlock" {
    TRACE_SCRATCH=scratch hang mutex
    wait_for status_holds '[.threads[].waiting_for] | length == 2 and all'
    holds '.deadlocks == [] or all(.threads[]; .for_s >= 3)'
    contains "$(tracewrap status)" "may be some seconds stale"
    wait_for status_holds '.deadlocks | length == 1'
}

@test "of a process on another host, it says that it cannot know" {
    unshare --map-root-user --uts true || skip "namespaces are not permitted here"
    build whole_api.c
    run -137 unshare --map-root-user --uts sh -c 'hostname elsewhere && ./app flush; exit $?'
    run -0 tracewrap status
    contains "$output" "unknown: process"
    contains "$output" "another host"
}

@test "without the wrapper for unlocking, no lock is said to be held" {
    gcc -D_GNU_SOURCE -I"$ROOT/tests" -I"$BUILD/include" -finstrument-functions "$PROGRAMS/waits/deadlocks.c" \
        -Wl,--wrap=pthread_mutex_lock "$BUILD/lib/libtracewrap.a" -pthread -o app
    start_job ./app mutex
    wait_for status_holds '[.threads[].waiting_for] == ["right", "left"]'
    run -0 tracewrap status
    contains "$output" "pthread_mutex_unlock is not wrapped"
}
