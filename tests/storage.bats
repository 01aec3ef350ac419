#!/usr/bin/env bats
# Disks that are full or refuse, directories that are shared, files that are cut, and clocks.

load support/common
load support/storage

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    build outgrows_its_disk.c
}

use_app() {
    cp "$BATS_FILE_TMPDIR/app" .
    export TRACE_BUDGET=unlimited
}

# on_disk SIZE ARGUMENTS: runs ./app with its output on a disk of that size, and reads it there.
on_disk() {
    mkdir disk
    privately "mount -t tmpfs -o size=$1 none disk
        status=0
        TRACE_OUTPUT=disk ./app $2 >app.out 2>app.err || status=\$?
        echo \$status >status
        for try in {1..500}; do
            pgrep -x tracewrap-copy --ns \$\$ --nslist mnt >/dev/null || break
            sleep 0.02
        done
        df --output=avail -k disk | tail -n 1 >free_kib
        tracewrap report --json disk >report.json 2>report.err || true
        cp -r disk trace.out"
    same "$(cat status) $(cat app.out)" "7 finished"
}

# finishes COMMAND...: the program ends as it should, and its messages are in $stderr.
finishes() {
    stderr=
    run --separate-stderr "$@"
    same "$status $output" "7 finished"
}

one_warning() {
    same "$(wc -l <<<"$1")" 1
    contains "$1" "$2"
}

@test "a timeline that would fill the disk stops short, and leaves room for totals and the program" {
    use_app
    on_disk 4m '1000000 500'
    same "$(cat app.err)" ""
    holds '.run.complete' 'calls("early") == 1000000' 'calls("late") == 4' 'calls("region 499") == 1' \
        'warns("no more room")' '.run.lost_events > 0'
    (($(cat free_kib) > 512))
}

@test "a disk that fills during the run: one warning, the program finishes, the run is readable" {
    use_app
    on_disk 2m '100000 5000 disk/filler'
    one_warning "$(cat app.err)" "No space left on device"
    holds '.run.complete == false' 'calls("early") == 100000' 'warns("No space left on device")' \
        'warns("are missing")'
}

@test "a disk that is too full to start on: one warning, and the program finishes" {
    use_app
    on_disk 8k '1000 10'
    one_warning "$(cat app.err)" "No space left on device. Nothing will be recorded"
}

@test "with scratch storage, the timeline does not take the room for totals in the run's directory" {
    use_app
    TRACE_SCRATCH=scratch on_disk 4m '1000000 500'
    holds '.run.complete' 'calls("early") == 1000000' 'calls("late") == 4' 'calls("region 499") == 1' \
        'warns("no more room")'
    (($(cat free_kib) > 512))
    same "$(ls scratch)" ""
}

@test "with scratch storage and a full disk, the live file is kept and the report says where" {
    use_app
    TRACE_SCRATCH=scratch on_disk 2m '100000 5000 disk/filler'
    one_warning "$(cat app.err)" "No space left on device"
    holds '.run.complete == false' 'warns("No space left")' "warns(\"$(ls "$PWD"/scratch/*.twr)\")"
    cp scratch/*.twr trace.out/app-*/
    report
    holds '.run.complete' 'calls("early") == 100000' 'calls("region 4999") == 1'
}

@test "a file size limit: one warning, no SIGXFSZ, and the run is readable" {
    use_app
    finishes prlimit --fsize=400000 ./app 100000 5000
    one_warning "$stderr" "File too large"
    report
    holds '.run.complete == false' 'calls("early") == 100000' 'warns("File too large")'
}

@test "a file size limit of zero: nothing is recorded, and the program finishes" {
    use_app
    run prlimit --fsize=0 ./app 1000 10
    same "$status" 7
    same "${#lines[@]}" 2
    contains "$output" "File too large. Nothing will be recorded"
}

@test "past TRACE_MAX_SIZE totals go on, and the report gives the spans of the timeline" {
    use_app
    finishes env TRACE_MAX_SIZE=100K ./app 1000000 10
    same "$stderr" ""
    report
    holds '.run.complete' 'calls("early") == 1000000' 'calls("late") == 4' \
        '.run.timeline_bytes | . > 90000 and . <= 102400' '.run.lost_events > 1900000' \
        'warns("reached TRACE_MAX_SIZE")' '.run.coverage | length > 1'
    (($(stat -c %s trace.out/*/*.twr) < 400000))
}

@test "a timeline of samples alone stays within its size too" {
    use_app
    finishes env TRACE_MODE=sampling TRACE_MAX_SIZE=256 TRACE_EVENTS=cputime@f1000 ./app 200000000 0
    report
    holds 'warns("reached TRACE_MAX_SIZE")' '.run.timeline_bytes <= 256' '.run.samples > 20'
}

@test "a read-only directory: one warning, and the program finishes" {
    use_app
    mkdir disk
    privately 'mount -t tmpfs -o ro none disk
        TRACE_OUTPUT=disk/runs ./app 1000 10 >app.out 2>app.err || echo $? >status'
    same "$(cat status) $(cat app.out)" "7 finished"
    one_warning "$(cat app.err)" "cannot write to disk/runs: Read-only file system"
}

@test "a missing directory is made, and one that cannot be gives one warning" {
    use_app
    finishes env TRACE_OUTPUT=not/there/yet ./app 1000 10
    report not/there/yet
    holds 'calls("early") == 1000'
    finishes env TRACE_OUTPUT=app/runs ./app 1000 10
    one_warning "$stderr" "cannot write to app/runs: Not a directory"
    mkdir gone
    finishes bash -c "cd gone && rmdir ../gone && exec '$PWD/app' 1000 10"
    one_warning "$stderr" "No such file or directory"
}

@test "scratch storage that cannot be used: one warning, and the run is recorded without it" {
    use_app
    finishes env TRACE_SCRATCH=app/scratch ./app 1000 10
    one_warning "$stderr" "as TRACE_SCRATCH: Not a directory"
    report
    holds '.run.complete' 'calls("early") == 1000' '.run.processes == 1'
}

@test "two jobs of many ranks, started at once in one directory, get a run each" {
    use_app
    local name calls run jobs
    for name in "" same; do
        jobs=()
        for calls in 1000 3000; do
            mkdir -p "session$calls"
            TMPDIR=$PWD/session$calls TRACE_RUN_NAME=$name TRACE_OUTPUT=runs$name/new \
                mpi 8 sh -c "./app $calls 0; test \$? = 7" >/dev/null </dev/null 3>&- &
            jobs+=($!)
        done
        wait "${jobs[0]}"
        wait "${jobs[1]}"
        same "$(for run in "runs$name"/new/*; do
            report "$run"
            value '[calls("early"), [.processes[].rank], .run.complete]'
        done | sort | xargs)" "[24000,[0,1,2,3,4,5,6,7],true] [8000,[0,1,2,3,4,5,6,7],true]"
    done
}

@test "programs started at once under one TRACE_RUN_NAME never mix or overwrite" {
    use_app
    local run
    seq 12 | TRACE_RUN_NAME=nightly xargs -P 12 -I{} sh -c './app {} 0 || test $? = 7' >/dev/null
    same "$(for run in trace.out/*; do
        report "$run"
        value 'calls("early")'
    done | sort -n | xargs)" "$(seq 12 | xargs)"
    same "$(find trace.out -mindepth 1 -maxdepth 1 | wc -l)" 12
}

@test "a rank's file that is missing, cut or foreign: the rest is reported, with a warning" {
    use_app
    mpi 4 sh -c './app 1000 0; test $? = 7' >/dev/null
    report
    local files
    mapfile -t files < <(value '.processes[] | "\(.host)-\(.pid).twr"')
    cd trace.out/app-*
    rm "${files[1]}"
    truncate -s 20000 "${files[2]}"
    yes | head -c 5000 >"${files[3]}"
    mkfifo pipe.twr
    cd ../..
    report
    holds '.run.complete == false' '[.processes[].rank] == [0, 2]' 'calls("early") == 2000' \
        'warns("2 of 4 ranks are missing (rank 1, 3)")' 'warns("rank 2 is cut short")' \
        "warns(\"${files[3]} was left out\")" 'warns("pipe.twr was left out")'
}

@test "a file with a block of zeros or noise in it is reported as damaged" {
    use_app
    finishes ./app 10 100
    local file source at
    file=$(echo trace.out/*/*.twr)
    at=$(grep -abo 'region 20' "$file" | cut -d: -f1) # which was written after all of `early`
    cp "$file" whole
    for source in /dev/zero app; do
        cp whole "$file"
        dd if="$source" of="$file" bs=64 seek=$((at / 64)) count=128 conv=notrunc status=none
        report
        holds '.run.complete == false' 'warns("is damaged")' 'calls("early") == 10'
    done
}

@test "a newest run that has lost its header is not passed over for an older one" {
    use_app
    finishes env TRACE_RUN_NAME=older ./app 10 0
    sleep 0.05
    finishes env TRACE_RUN_NAME=newer ./app 20 0
    truncate -s 100 trace.out/newer/*.twr
    run tracewrap report
    same "$status" 2
    contains "$output" "trace.out/newer"
}

@test "a counter that the kernel does not trust is not used, and times are right" {
    build gets_rebuilt.c
    echo hpet >untrusted
    privately 'mount --bind untrusted /sys/devices/system/clocksource/clocksource0/current_clocksource
        ./app >app.out'
    contains "$(tracewrap report)" "the kernel's clock source (hpet), not from the CPU's counter"
    report
    holds '.run.slow_clock == "hpet"'
    holds "fn(\"first_work\") | .calls == 3 and (.inclusive_s | near($(measured work)))"
}
