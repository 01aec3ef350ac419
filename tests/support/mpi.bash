# For tests that run under each MPI. MPI names the one in use: openmpi or mpich.

# use NAME, or skip the test if that MPI is not installed.
use() {
    MPI=$1
    command -v "mpicc.$MPI" >/dev/null || skip "mpicc.$MPI is not installed"
    LAUNCH=("mpirun.$MPI" "${MPIRUN[@]:1}" --mca osc sm)
    [[ $MPI == openmpi ]] ||
        LAUNCH=(env "UCX_TLS=self,posix" mpirun.mpich -launcher fork -hosts 127.0.0.1 -iface lo)
}

# mpi_build PROGRAM [FLAG...] makes ./app from a file in tests/programs/mpi.
mpi_build() {
    tcc-wrap "mpicc.$MPI" -O1 -I"$ROOT/tests" "$PROGRAMS/mpi/$1" "${@:2}" -pthread -o app
}

# launch RANKS PROGRAM... runs a job, and reports on it.
launch() {
    rm -rf trace.out
    "${LAUNCH[@]}" -n "$@" >app.out
    same "$(runs)" 1
    report
}

runs() {
    find trace.out -mindepth 1 -maxdepth 1 -type d | wc -l
}

# Writes what support/show_events.c prints of the run to ./events.
events() {
    "$SHOW_EVENTS" trace.out/*/*.twr >events
}

# Each send has its receive, and all members of each collective give it the same identity.
events_match() {
    events
    awk '$2 == "send" && $4 { open[$1 " " $5 " " $4 " " $6 " " $7]++; sends++ }
        $2 == "received" { open[$5 " " $1 " " $4 " " $6 " " $7]-- }
        $2 == "collective" { members[$4 " " $5] = $6; came[$4 " " $5]++; pending += $7 }
        $2 == "collected" { pending-- }
        $2 == "receives" { receives += $3 }
        END {
            for (key in open) if (open[key]) print "unmatched message", key
            for (key in came) if (came[key] != members[key]) print "unmatched collective", key
            if (pending || receives || !sends) print "pending", pending, receives, "of", sends
        }' events >unmatched
    same "$(<unmatched)" ''
}
