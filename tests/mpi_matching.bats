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
