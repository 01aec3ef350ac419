# The groups `replay` and `wide`: how the report's own work grows with a job, and how it divides.

# invent NAME RANKS EVENTS [RANKS_PER_HOST]
invent() {
    mkdir -p "runs/$1"
    "$BUILD/tests/invent_job" "runs/$1" "${@:2}" >/dev/null
}

# The part of the reporting processes' CPU time that the busiest took, in percent. It is sampled,
# since a report that `time` had started would not join the others.
busiest_share() {
    rm -f runs/*/.replay
    eval "$PERF $1" >/dev/null 2>last.err &&
        perf script -i out/perf.data -F comm,pid | awk '$1 == "tracewrap" { all++; if (++of[$2] > most) most++ }
            END { print 100 * most / all }'
}

group_replay() (
    local fresh='rm -f runs/*/.replay;' launch=${OPEN_MPI/--bind-to core/--bind-to none}
    local one="$fresh tracewrap report --jobs 1"
    make -s -C "$ROOT" BUILD="$BUILD" "$BUILD/tests/invent_job"
    rm -rf runs
    invent narrow 410 5000000
    invent short 4096 5000000
    invent hosts 4096 5000000 64
    invent large 4096 50000000
    ulimit -n 1024
    ROUNDS=5 compare seconds 'ten times the ranks, in one process' seconds \
        '410 ranks, 5 million events' '' "$one runs/narrow" \
        '4,096 ranks, 5 million events' 'at most 12' "$one runs/short" \
        '  on 64 hosts whose clocks drift' '' "$one runs/hosts"
    ROUNDS=3 compare seconds 'ten times the events, in one process' seconds \
        '4,096 ranks, 5 million events' '' "$one runs/short" \
        '4,096 ranks, 50 million events' 'at most 12' "$one runs/large"
    ROUNDS=3 compare seconds 'the largest, divided' seconds 'one process' '' "$one runs/large" \
        'two child processes' 0.6 "$fresh tracewrap report --jobs 2 runs/large" \
        'two MPI processes' 0.6 "$fresh $launch -n 2 tracewrap report runs/large"
    ROUNDS=1 compare busiest_share 'the busiest of 8 MPI processes' '% of CPU' \
        '4,096 ranks, 50 million events' 20 "$launch -n 8 tracewrap report runs/large"
    compare seconds 'the largest, a second time' seconds 'one process' '' 'tracewrap report runs/large'
    rm -r runs
)

group_wide() (
    make -s -C "$ROOT" BUILD="$BUILD" "$BUILD/tests/invent_job"
    rm -rf runs
    invent wide 100000 20000000
    ulimit -n 1024
    ROUNDS=1 compare peak_kib 'peak resident memory of a report' KiB \
        '100,000 ranks, 20 million events' '4 GiB' 'tracewrap report --jobs 1 runs/wide'
    ROUNDS=3 compare seconds 'loading its totals' seconds \
        'one process' '' 'tracewrap report --tree --jobs 1 runs/wide' \
        'two processes' 0.6 'tracewrap report --tree --jobs 2 runs/wide'
    rm -r runs
)
