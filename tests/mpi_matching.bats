#!/usr/bin/env bats
# Which send each receive is paired with, and the waits that follow from that.
load support/common
load support/mpi

# as_delivered SEED THREADS PAUSES
as_delivered() {
    TRACE_BUDGET=unlimited launch 3 ./app "$@"
    rm -f out.db
    tracewrap export --format sqlite -o out.db 2>/dev/null
    sqlite3 -separator ' ' out.db 'SELECT to_rank, region.name FROM messages
        JOIN paths call ON call.id = from_path JOIN paths region ON region.id = call.parent
        ORDER BY to_rank, received_s, messages.rowid' >matched
    (($(wc -l <matched) > 1000))
    diff matched <(grep -hv half delivered.?)
    holds ".replay.unmatched == $(cat delivered.? | grep -c half)"
}

# An OTF2 reader gives the nth send of a channel to its nth receive or request. Prints what it finds
# as ./matched has it.
as_otf2_pairs_them() {
    otf2-print -Werror --show-all "$1" | awk '
        /Type: COMM_LOCATIONS/ { n = split($0, parts, /[<>]/); for (i = 4; i < n; i += 2) rank[parts[i]] = i / 2 - 2 }
        $1 == "ENTER" && $5 ~ /^"m[0-9]+"$/ { region[$2] = substr($5, 2, length($5) - 2) }
        $1 == "MPI_SEND" { key = rank[$2] " " $5 " " $(NF - 4) $(NF - 2); sent[key, ++sends[key]] = region[$2] }
        $1 == "MPI_IRECV_REQUEST" { posted[$NF] = NR }
        $1 == "MPI_RECV" || $1 == "MPI_IRECV" {
            late = 2 * ($1 == "MPI_IRECV")
            key = $5 " " rank[$2] " " $(NF - 4 - late) $(NF - 2 - late)
            at = late ? posted[$NF] : NR
            channel[at] = key; completed[at] = NR; receiver[at] = rank[$2]
        }
        END {
            for (at = 1; at <= NR; at++)
                if (at in channel) print receiver[at], completed[at], sent[channel[at], ++taken[channel[at]]]
        }' | sort -k1,1n -k2,2n | cut -d' ' -f1,3
}

@test "an OTF2 reader pairs the messages of a random program as MPI did" {
    use openmpi
    command -v otf2-print >/dev/null || skip "otf2-print is not installed"
    mpi_build random_messages.c
    as_delivered 2 1 1
    tracewrap export --format otf2 -o out.otf2 2>/dev/null
    diff matched <(as_otf2_pairs_them out.otf2)
}

random_programs() {
    mpi_build random_messages.c
    for seed in ${SEEDS:-1}; do
        as_delivered "$seed" 1 0
        holds '.run.warnings == []'
        as_delivered "$seed" 1 1
        holds '.replay.unmatched > 100' 'warns("the other side was not recorded")'
        as_delivered "$seed" 3 0
    done
}
@test "Open MPI: random programs are matched as MPI delivered, with pauses and threads" { use openmpi; random_programs; }
@test "MPICH: random programs are matched as MPI delivered, with pauses and threads" { use mpich; random_programs; }

# Each function of the program waits in its own way for delay() on rank 1.
ways_to_wait() {
    may_retry "a loop with timed calls is a wait only from its first gap of under 5 ms"
    mpi_build ways_to_wait.c
    TRACE_BUDGET=unlimited launch 2 ./app
    holds '.run.warnings == []' '.replay.unmatched == 0'
    local way ways
    mapfile -t ways < <(awk '$1 ~ /^by_/ { print $1 }' app.out)
    ((${#ways[@]} >= 12))
    for way in "${ways[@]}"; do
        holds_time "[.waits[] | select(.kind == \"late_sender\" and (.path | index(\"$way\")))] |
            (map(.wait_s) | add | near($(measured "$way"); 0.25; 0.005)) and
            any(.cause.path // [] | index(\"delay\"))"
    done
    holds 'all(.waits[]; (.path | index("computing_between_polls") | not) or .wait_s < 0.005)'
}
@test "Open MPI: polls, probes, late wildcards and windows wait for the sender" { use openmpi; ways_to_wait; }
@test "MPICH: polls, probes, late wildcards and windows wait for the sender" { use mpich; ways_to_wait; }

@test "a fresh tag for each message takes bounded memory, and all are matched" {
    use openmpi
    mpi_build fresh_tags.c
    launch 2 ./app
    holds '.run.warnings == []' '.replay.unmatched == 0' "$(measured grown_kib) < 1024" \
        "[.waits[] | select(.path | index(\"second_first\")).wait_s] | add | near($(measured delay); 0.25; 0.005)"
}

@test "MPICH: the status that MPI_Isendrecv leaves is not believed" {
    use mpich
    mpi_build stale_status.c
    launch 2 ./app
    holds '.run.warnings == []' '.replay.unmatched == 0' 'mpi("MPI_Wait").bytes_received == 0'
    same "$(tracewrap export --format csv --table messages -o - | cut -d, -f9,10 | sort | uniq -c | xargs)" \
        '8 28,3 8 8,5 1 bytes,tag'
}
