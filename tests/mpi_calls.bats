#!/usr/bin/env bats
# What the MPI wrappers record, under Open MPI and under MPICH.
load support/common
load support/mpi

setup_file() {
    SHOW_EVENTS=$(made show_events)
    export SHOW_EVENTS
}

# The compiler's list of what mpi.h declares, which leaves out types of functions.
table_covers_header() {
    local name patterns missing=()
    echo '#include <mpi.h>' >header.c
    "mpicc.$MPI" -aux-info declared -c header.c
    read -ra patterns <<<"$(sed -n 's/^- //p' "$ROOT/src/wrap/mpi/mpi.table" | tr '\n' ' ')"
    grep -oP '^/\*.*?\*/ extern \w+ MPI_\K\w+(?= \()' declared | sort -u >functions
    nm --defined-only "$BUILD/lib/libtracewrap-$MPI.a" | sed -n 's/.* __wrap_MPI_//p' | sort >wrapped
    same "$(comm -13 functions wrapped)" ''
    (($(wc -l <wrapped) > 200))
    local trivial
    trivial="@($(IFS='|' && echo "${patterns[*]}"))?(_c)"
    # shellcheck disable=SC2053 # it is a pattern
    for name in $(comm -23 functions wrapped); do [[ $name == $trivial ]] || missing+=("$name"); done
    same "${missing[*]}" ''
    for name in "${patterns[@]}"; do
        grep -qF "\`$name\`" "$ROOT/docs/limits.md" || missing+=("$name")
    done
    same "${missing[*]}" ''
}
@test "Open MPI: every function of mpi.h is wrapped, or listed as trivial" { use openmpi; table_covers_header; }
@test "MPICH: every function of mpi.h is wrapped, or listed as trivial" { use mpich; table_covers_header; }

every_kind() {
    mpi_build every_kind.c
    launch 3 ./app
    local bytes='[.calls, .bytes_sent, .bytes_received]'
    holds '.run.complete and .run.warnings == []' '[.processes[].rank] | sort == [0, 1, 2]' \
        "at(\"main/persistent/MPI_Startall\") | $bytes == [12, 120, 0]" \
        "at(\"main/persistent/MPI_Waitall\") | $bytes == [15, 0, 120]" \
        "at(\"main/cancelled_and_freed/MPI_Wait\") | $bytes == [3, 0, 0]" \
        "at(\"main/cancelled_and_freed/MPI_Recv\") | $bytes == [3, 0, 60]" \
        '[mpi("MPI_Waitany", "MPI_Waitsome").bytes_received] | add == 21' \
        '[mpi("MPI_Ibcast", "MPI_Alltoallv", "MPI_Gatherv", "MPI_Neighbor_alltoall", "MPI_Put",
            "MPI_File_write_at_all", "MPI_Bsend").bytes_sent] == [7, 18, 12, 30, 600, 1200, 0]' \
        '[mpi("MPI_Mprobe", "MPI_Get", "MPI_File_read_at").bytes_received] == [90, 900, 132]' \
        "mpi(\"MPI_Allreduce\") | $bytes == [3, 24, 0]" 'mpi("MPI_Barrier").calls == 3' \
        '[.mpi.messages[] | select(.from != .to) | [.from, .to, .count, .bytes]] == [[0, 1, 9, 333],
            [0, 2, 2, 54], [1, 0, 1, 4], [1, 2, 9, 333], [2, 0, 9, 333], [2, 1, 1, 4]]' \
        '[.mpi.sizes[] | select(.min_bytes != 32) | [.min_bytes, .max_bytes, .count, .bytes]] ==
            [[2, 3, 3, 9], [4, 7, 3, 12], [8, 15, 12, 120], [16, 31, 6, 150], [128, 255, 3, 600]]'
    [[ $MPI == openmpi ]] || holds "mpi(\"MPI_Sendrecv_c\") | $bytes == [3, 180, 180]" \
        "at(\"main/version_4/MPI_Waitall\") | $bytes == [3, 0, 102]" \
        "at(\"main/version_4/MPI_Start\") | $bytes == [6, 48, 0]"
    events_match
    text=$(tracewrap report --all)
    for part in 'MPI calls by path' 'Message sizes' 'From rank to rank' '0 1 9 333 B'; do
        contains "$text" "$part"
    done
}
@test "Open MPI: requests, communicators, collectives, windows and files are exact" { use openmpi; every_kind; }
@test "MPICH: requests, communicators, collectives, windows and files are exact" { use mpich; every_kind; }

moves_less_than_asked() {
    mpi_build moves_less_than_asked.c -w
    launch 2 ./app
    holds '[.mpi.calls[].bytes_received] | add == 12' \
        '[mpi("MPI_Neighbor_alltoall", "MPI_Neighbor_alltoallv").bytes_sent] == [10, 11]' \
        '[.mpi.collectives[] | select(.last_rank != null).name] == ["MPI_Allgather"]'
    events
    same "$(awk '$2 == "received" { print $6 ":" $7 }' events | xargs)" '0:0 1:3 2:0 3:3 4:0 5:3 6:0 7:3'
    same "$(awk '$2 == "receives" { open += $3 } END { print open + 0 }' events)" 0
}
@test "Open MPI: truncated messages, empty blocks and a grid's edges" { use openmpi; moves_less_than_asked; }
@test "MPICH: truncated messages, empty blocks and a grid's edges" { use mpich; moves_less_than_asked; }

@test "MPICH: a job with sessions and no MPI_Init has its peers" {
    use mpich
    mpi_build sessions_only.c
    launch 2 ./app
    holds '.run.warnings == []' '[.mpi.messages[] | [.from, .to, .bytes]] == [[1, 0, 12]]'
    events_match
}

from_fortran() {
    for binding in 77 90 2008; do
        tcc-wrap "mpif90.$MPI" -g -DBINDING=$binding -fallow-argument-mismatch -w \
            "$PROGRAMS/mpi/special_arguments.F90" -o app
        launch 2 ./app
        holds '.run.complete and .run.warnings == []' \
            '[.mpi.calls[] | {key: .name[4:], value: [.calls, .bytes_sent, .bytes_received]}] |
                from_entries == {Init: [2, 0, 0], Comm_split: [2, 0, 0], Irecv: [2, 0, 0],
                Isend: [2, 40, 0], Waitall: [2, 0, 40], Type_create_hindexed: [2, 0, 0],
                Type_commit: [2, 0, 0], Send: [1, 12, 0], Recv: [1, 0, 12], Ssend: [2, 0, 0],
                Allreduce: [2, 8, 0], Allgather: [2, 16, 0], File_open: [2, 0, 0],
                File_close: [2, 0, 0], Finalize: [2, 0, 0], Type_free: [2, 0, 0], Barrier: [0, 0, 0]}' \
            '[.mpi.messages[] | [.from, .to, .bytes]] == [[0, 1, 32], [1, 0, 20]]' \
            'any(.paths[]; .path[-2:] == ["exchange", "MPI_Waitall"] and .calls == 2)' \
            'calls("innermost") == 2' '.marks == [{name: "done", count: 2}]' \
            '.counters[0] | [.count, .min, .max] == [6, 0.5, 8]' 'any(.threads[]; .name == "solver")'
        events_match
        rm named
    done
}
@test "Open MPI: mpif.h, use mpi and use mpi_f08 count each call once" { use openmpi; from_fortran; }
@test "MPICH: mpif.h, use mpi and use mpi_f08 count each call once" { use mpich; from_fortran; }

threads_at_once() {
    mpi_build threads_at_once.c
    launch 2 ./app
    holds '[.mpi.messages[] | [.count, .bytes]] == [[3003, 12024], [3003, 12024]]' \
        '[mpi("MPI_Waitall", "MPI_Wait").bytes_received] == [24000, 48]'
    events_match
}
@test "Open MPI: MPI_THREAD_MULTIPLE" { use openmpi; threads_at_once; }
@test "MPICH: MPI_THREAD_MULTIPLE" { use mpich; threads_at_once; }

@test "a loop of polls is counted in full, and is one call on the timeline" {
    use mpich
    mpi_build polls_for_late_rank.c
    launch 2 ./app
    holds "mpi(\"MPI_Test\") | .calls == $(measured polls) and .bytes_received == 4"
    events_match
    # A poll stays if it is the first event in a chunk.
    (($(grep -c 'enter .* MPI_Test' events) <= 3))
    same "$(grep -c '^0 enter' events)" "$(grep -c '^0 exit' events)"
}

@test "the rank that comes last, and each function over ranks, without a timeline" {
    use openmpi
    mpi_build polls_for_late_rank.c
    TRACE_MODE=profile launch 2 ./app
    holds '.run.timeline_bytes_per_minute == 0' \
        ".mpi.collectives[] | select(.name == \"MPI_Allreduce\") | [.members, .calls, .last_rank] ==
            [2, 2, 1] and (.wait_s | near($(measured sum_0) - $(measured sum_1)))" \
        "fn(\"dawdle\").over_ranks | .max_rank == 1 and .min_s == 0 and
            (.max_s | near($(measured dawdle))) and (.mean_s | near($(measured dawdle) / 2))"
    run -0 tracewrap report --all
    contains "$output" 'last rank'
    contains "$output" '1 dawdle'
    report --rank 0
    holds 'all(.mpi.collectives[]; .last_rank == null)'
}

@test "a hung job's files say what each rank waits for, without a timeline" {
    use openmpi
    mpi_build hangs.c
    TRACE_MODE=profile "${LAUNCH[@]}" -n 3 ./app >/dev/null 2>&1 3>&- &
    launcher=$!
    stuck() {
        events 2>/dev/null && grep -q '^0 awaits 1 1 -2 5' events && grep -q '^1 awaits 0' events &&
            grep -q '^2 running 1' events && grep -q '^2 awaits 2' events
    }
    wait_for stuck
    kill "$launcher"
    wait "$launcher" || true
    events
    pair=$(awk '$1 == 1 && / of 2 1$/ { print $3 }' events)
    same "$(grep ' awaits ' events | sort -sk1,1)" "0 awaits 1 1 -2 5
1 awaits 1 1 2 -2
1 awaits 0 1 0 6
2 awaits 2 $pair -1 1"
    for line in "1 communicator $pair begun 1 of 2 1" "2 communicator $pair begun 2 of 2 1" \
        '0 communicator 1 begun 1 of 0 1 2' '0 running 0 2 1' '1 running 0 0 1' '2 running 1 0 1' \
        '1 receives 1'; do
        grep -qx "$line" events
    done
}

@test "TRACE_WINDOW limits the timeline, and not the totals" {
    build three_phases.c
    TRACE_WINDOW=' 0.35 : 0.2s ' ./app
    report
    events
    holds '.run.warnings == []' 'calls("early") > 0 and calls("late") > 0' \
        '.run.timeline_bytes_per_minute | . > 16 * 300 and . < 2000 * 300'
    same "$(awk 'NR == 1 { first = $3 } END { printf "%.2f %.2f", first, $3 }' events)" '0.35 0.55'
    same "$(head -n 2 events | grep -c resume)" 2
    same "$(grep -cE 'enter|resume' events)" "$(grep -c exit events)"
    contains "$(tracewrap report --all)" 'The timeline grows by'
    TRACE_WINDOW=100:1 ./app
    report
    holds 'warns("TRACE_WINDOW starts at 100")' '.run.timeline_bytes == 0'
    for bad in 5 5: 5:0 -1:2 1:2:3; do
        TRACE_WINDOW=$bad run -2 tracewrap config --check
        contains "$output" START:DURATION
    done
}
