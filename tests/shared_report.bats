#!/usr/bin/env bats
# `tracewrap report` in several processes: its own children, or those of MPI's launchers.
# shellcheck disable=SC2016 # the ranks' shells expand these
load support/common
load support/mpi

setup_file() {
    export JOB=$BATS_FILE_TMPDIR/job WIDE=$BATS_FILE_TMPDIR/wide
    mkdir "$JOB" "$WIDE"
    "$(made invent_job)" "$WIDE" 260 100000 64 >/dev/null
    "$(made invent_job)" "$JOB" 12 1400000 4 >/dev/null
}

# shared PROCESSES ARGUMENT...
shared() {
    rm -f "$JOB/.replay"
    timeout 100 "${LAUNCH[@]}" -n "$1" tracewrap report "${@:2}" </dev/null
}

# agrees 'PROCESSES...' ARGUMENT...: so many print what one prints without a launcher.
agrees() {
    local processes
    rm -f "$JOB/.replay"
    tracewrap report --jobs 1 "${@:2}" >alone.txt
    for processes in $1; do
        shared "$processes" "${@:2}" >shared.txt 2>errors.txt
        diff alone.txt shared.txt
        lacks "$(<errors.txt)" tracewrap:
    done
}

reports_on_an_invented_job() {
    agrees '1 2 4' --all "$JOB"
    contains "$(<shared.txt)" 'because rank 6 spent'
    agrees 3 --json "$JOB"
    agrees 2 --json --from 0.5 --to 2 --what-if compute_forces=50% "$JOB"
    agrees 3 --json --from 0.01 --to 0.04 "$WIDE"
}

@test "Open MPI: any number of processes print one and the same report" {
    use openmpi
    reports_on_an_invented_job
}

@test "MPICH: any number of processes print one and the same report" {
    use mpich
    reports_on_an_invented_job
}

@test "the same for a real job that was killed, and with a file cut short" {
    use mpich
    tcc-wrap mpicc.mpich -O1 -D_GNU_SOURCE -I"$ROOT/tests" "$PROGRAMS/mpi_with_threads.c" -pthread -o app
    "${LAUNCH[@]}" -n 4 ./app >/dev/null
    agrees '1 2 3' --json
    agrees '2 3'
    rm -rf trace.out pid.*

    "${LAUNCH[@]}" -n 4 ./app hang >/dev/null 2>&1 3>&- &
    launcher=$!
    for rank in 0 1 2 3; do wait_for test -s pid.$rank; done
    mapfile -t ranks < <(cat pid.*)
    kill -9 "${ranks[@]}" || true # the launcher may be quicker with the last
    wait "$launcher" || true
    ended() { report && [[ $(value 'warns("4 processes did not reach exit")') == true ]]; }
    wait_for ended
    agrees '2 3' --json
    agrees '2 3'
    contains "$(<shared.txt)" INCOMPLETE

    cp -r "$JOB" cut
    for file in cut/*.twr; do truncate -s $(($(stat -c %s "$file") / 2)) "$file"; done
    agrees 3 cut
    contains "$(<shared.txt)" 'A timeline ends early'
}

# readers COMMAND...: how many processes read events, and the largest part of them that one read.
readers() {
    rm -f "$JOB/.replay"
    strace -ff -qq -y -s 0 -e trace=pread64 -o calls "$@" >shared.txt </dev/null
    awk '/twr>/ { read[FILENAME] += $NF; all += $NF }
        END { for (pid in read) { count++; if (read[pid] > most) most = read[pid] }
              print "[" count ", " most / all "]" }' calls.*
    rm calls.*
}

@test "no process reads all the events" {
    use mpich
    command -v strace >/dev/null || skip 'strace is not installed'
    readers tracewrap report --jobs 1 --json "$JOB" | jq -e '. == [1, 1]'
    mv shared.txt alone.txt
    readers tracewrap report --jobs 3 --json "$JOB" | jq -e '.[0] >= 3 and .[1] < 0.3'
    diff alone.txt shared.txt
    readers "${LAUNCH[@]}" -n 5 tracewrap report --json "$JOB" | jq -e '.[0] >= 4 and .[1] < 0.4'
    diff alone.txt shared.txt
}

# openers COMMAND...: the most files of the run that one process opened.
openers() {
    strace -ff -qq -e trace=openat -o calls "$@" >shared.txt </dev/null
    awk -F '"' '/twr"/ && !seen[FILENAME, $2]++ && ++files[FILENAME] > most { most++ }
        END { print most }' calls.*
    rm calls.*
}

@test "no process loads all the totals of a wide run" {
    use mpich
    command -v strace >/dev/null || skip 'strace is not installed'
    same "$(openers tracewrap report --jobs 1 --tree "$WIDE")" 260
    mv shared.txt alone.txt
    (($(openers tracewrap report --jobs 4 --tree "$WIDE") <= 130))
    diff alone.txt shared.txt
    (($(openers "${LAUNCH[@]}" -n 4 tracewrap report --tree "$WIDE") <= 130))
    diff alone.txt shared.txt
}

@test "the work of a child that is killed, or cannot start, is done by its parent" {
    command -v strace >/dev/null || skip 'strace is not installed'
    for run in "$JOB" "$WIDE"; do
        rm -f "$JOB/.replay"
        tracewrap report --jobs 1 --json "$run" >alone.txt
        for fault in prctl:signal=KILL clone:error=EAGAIN; do
            rm -f "$JOB/.replay"
            strace -f -o calls -e "trace=${fault%:*}" -e "inject=$fault" \
                tracewrap report --jobs 2 --json "$run" >shared.txt
            grep -q 'INJECTED\|killed by SIGKILL' calls
            diff alone.txt shared.txt
        done
    done
}

@test "a real job comes out the same in slices as in one piece" {
    use mpich
    mpi_build random_messages.c
    TRACE_EVENTS=none TRACE_BUDGET=unlimited launch 3 ./app 1 1 0
    "$(made compare_slices)" trace.out 2 5 16 | jq -se 'any(.cut) and all(.waits_s > 0 and
        .waits_differ_s + .critical_differs_s < 1e-9 and .unmatched == [0, 0])'
}

@test "an error is told once, with its status" {
    for mpi in openmpi mpich; do
        use $mpi
        run -2 shared 3 missing
        same "$(grep -c '^tracewrap: ' <<<"$output")" 1
        run -2 shared 2 --no-such-option
        same "$(grep -c '^tracewrap: ' <<<"$output")" 1
    done
}

@test "a report that one rank starts waits for nobody" {
    tracewrap report "$JOB" >alone.txt
    for mpi in openmpi mpich; do
        use $mpi
        # As a child, and in the place of the shell, whose last command it is.
        for rest in '; true' ''; do
            rm -f child.txt
            timeout 18 "${LAUNCH[@]}" -n 2 bash -c '[[ $PMI_RANK$OMPI_COMM_WORLD_RANK == 0 ]] || exit 0
                exec >child.txt; tracewrap report "$JOB"'"$rest" </dev/null
            diff alone.txt child.txt
        done
    done
}

@test "without a plug-in the first process reports alone, and says so" {
    use mpich
    lacks "$(ldd "$BUILD/bin/tracewrap")" libmpi
    mkdir bin
    cp "$BUILD/bin/tracewrap" bin
    PATH=$PWD/bin:$PATH shared 3 "$JOB" >shared.txt 2>errors.txt
    tracewrap report "$JOB" | diff - shared.txt
    same "$(grep -c 'works alone' errors.txt)" 1
}
