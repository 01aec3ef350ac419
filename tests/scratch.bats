#!/usr/bin/env bats
# Jobs that a batch system ends, with and without the write path for network file systems.

load support/common
load support/storage

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    build counts_its_calls.c
}

teardown() {
    [[ -z ${job:-} ]] || { kill -KILL "$job" && wait "$job"; } 2>/dev/null || true
    [[ -z ${copier:-} ]] || wait_for has_ended "$copier"
}

has_done() {
    (($(counted progress | jq .step) >= $1))
}

# The process that has this test's live file open.
find_copier() {
    local pid
    for pid in $(pgrep -x tracewrap-copy); do
        [[ -z $(find "/proc/$pid/fd" -lname "$PWD/scratch/*" 2>/dev/null) ]] || copier=$pid
    done
    [[ -n $copier ]]
}

has_ended() {
    [[ $(ps -o stat= -p "$1") != [^Z]* ]]
}

start_job() {
    TRACE_BUDGET=unlimited "$BATS_FILE_TMPDIR/app" progress "$1" >app.out 3>&- &
    job=$! copier=
    wait_for has_done 1000
    [[ -z ${TRACE_SCRATCH:-} ]] || wait_for find_copier
}

# ends_by SIGNAL
ends_by() {
    local status=0
    wait "$job" || status=$?
    job=
    same "$status" $((128 + $(kill -l "$1")))
    [[ -z $copier ]] || wait_for has_ended "$copier"
}

has_every_call() {
    report
    holds "calls(\"step\") - $(counted progress).step | . == 0 or . == 1" '.run.complete == false' \
        'warns("did not reach exit")' '.run.warnings | length == 1'
}

@test "a run through scratch storage is whole at exit, and leaves nothing there" {
    build gets_rebuilt.c
    TRACE_SCRATCH=scratch ./app >app.out
    report
    holds '.run.complete' '.run.warnings == []' 'calls("first_work") == 3'
    wait_for rmdir scratch
}

@test "a run through scratch storage can be read while it goes on" {
    TRACE_SCRATCH=scratch start_job paced
    is_copied() {
        report && [[ $(value 'calls("step") >= 1000') == true ]]
    }
    wait_for is_copied
    holds 'warns("still running")' '.run.warnings | length == 1'
}

start_sleeper() {
    build busy_then_asleep.c
    TRACE_SCRATCH=scratch TRACE_BUDGET=unlimited ./app >app.out 3>&- &
    job=$! copier=
    wait_for find_copier
}

has_left_scratch() {
    [[ -s app.out ]] && (($(du -k scratch | cut -f1) < 2048))
}

@test "a process that sleeps sends nothing, and its copied timeline leaves scratch storage" {
    start_sleeper
    wait_for has_left_scratch
    (($(du -k trace.out/app-*/*.twr | cut -f1) > 7000))
    sleep 1.2
    local changed
    changed=$(stat -c %y trace.out/app-*/*.twr)
    sleep 2.2
    same "$(stat -c %y trace.out/app-*/*.twr)" "$changed"
    kill -KILL "$job"
    ends_by KILL
    (($("$(made replay)" trace.out/app-*/*.twr) > 2000000))
}

@test "killed, and the scratch directory wiped at once: nothing is lost" {
    TRACE_SCRATCH=scratch start_job paced
    kill -KILL "$job"
    rm -rf scratch
    ends_by KILL
    has_every_call
}

@test "killed with the copying process, and the scratch directory wiped: only the last seconds are lost" {
    TRACE_SCRATCH=scratch start_job paced
    local earlier
    sleep 0.5
    earlier=$(counted progress)
    sleep 3
    kill -KILL "$copier" "$job"
    rm -rf scratch
    ends_by KILL
    report
    holds "calls(\"step\") | . >= $earlier.step and . <= $(counted progress).step + 1" \
        '.run.complete == false' 'warns("did not reach exit")'
}

@test "SIGTERM ends the program: nothing is lost" {
    start_job paced
    kill -TERM "$job"
    ends_by TERM
    has_every_call
}

@test "SIGTERM, a checkpoint, then SIGKILL: nothing is lost" {
    start_job checkpoint
    kill -TERM "$job"
    wait_for test -s app.out
    kill -KILL "$job"
    ends_by KILL
    has_every_call
    holds 'calls("last_words") == 1'
}

@test "SIGTERM, a checkpoint, then SIGKILL to the whole job and scratch wiped: nothing is lost" {
    TRACE_SCRATCH=scratch start_job checkpoint
    kill -TERM "$copier" "$job"
    wait_for test -s app.out
    sleep 0.6
    kill -KILL "$copier" "$job"
    rm -rf scratch
    ends_by KILL
    has_every_call
    holds 'calls("last_words") == 1'
}

# on_file_system MAGIC: prints whether a run goes through scratch storage, if statfs() gives that type.
on_file_system() {
    local bytes=${1:6:2}${1:4:2}${1:2:2}${1:0:2}
    rm -rf trace.out
    strace -o /dev/null -e inject=statfs:poke_exit=@arg2="$bytes" \
        -E LD_PRELOAD="$BUILD/lib/libtracewrap-preload.so" /bin/true
    if grep -qa scratch= trace.out/*/*.twr; then echo scratch; else echo direct; fi
}

@test "every file system but the known local ones is written through scratch storage" {
    local -A shared=([WekaFS]=18031977 [GFS2]=01161970 [OCFS2]=7461636f [kAFS]=6b414653 [Lustre]=0bd00bd0 [new]=12345678)
    for name in "${!shared[@]}"; do
        same "$name $(on_file_system "${shared[$name]}")" "$name scratch"
    done
    same "$(on_file_system 0000ef53) $(on_file_system 58465342)" 'direct direct'
}
