# For tests of `tracewrap export`. Each reads a format into lines that can be compared.

NAMES=('say "hi", \ twice' '<script>alert(1)</script>' '=SUM(A1)' '+1' '-1' '@cell' ' =1' "'); DROP TABLE run; --"
    '%s%n%999d' 'a;b 12' 'Ωμέγα 計算 مرحبا' $'two\nlines\r' $'\e[31mred\a' $'c1\xc2\x9b2J\x7f')

# Records $JOB, four ranks with known messages, and $NAMED, whose regions, marks and counters have NAMES.
record_runs() {
    export JOB=$BATS_FILE_TMPDIR/job NAMED=$BATS_FILE_TMPDIR/named
    cd "$BATS_FILE_TMPDIR" || return
    tcc-wrap mpicc -O1 -g -I"$ROOT/tests" "$PROGRAMS/mpi_known_traffic.c" -o traffic
    TRACE_OUTPUT=$JOB mpi 4 ./traffic >/dev/null
    build hostile_names.c -g
    TRACE_OUTPUT=$NAMED ./app "${NAMES[@]}"
}

needs() {
    command -v "$1" >/dev/null || skip "$1 is not installed"
}

# to FORMAT PATH [ARGUMENT...]
to() {
    tracewrap export --format "$1" -o "$2" "${@:3}"
}

# "NAME CALLS" for each timed function of report.json.
reported_calls() {
    value '[.functions[] | select(.calls > 0)] | group_by(.name)[] | "\(.[0].name) \(map(.calls) | add)"' | sort
}

# The same, from a name on each line.
counted() {
    sort | uniq -c | sed -E 's/^ *([0-9]+) (.*)/\2 \1/' | sort
}

# Prints a JSON list of a trace's calls, and fails unless each thread's are in order and nest.
chrome_calls() {
    jq -c 'reduce (.traceEvents[] | select(.ph == "B" or .ph == "E")) as $event ({calls: []};
            "\($event.pid) \($event.tid)" as $thread
            | if $event.ts < (.now[$thread] // 0) then error("out of order: \($event)") else . end
            | .now[$thread] = $event.ts
            | if $event.ph == "B" then .open[$thread] += [$event]
              elif .open[$thread][-1].name != $event.name then error("crossed: \($event)")
              else .calls += [.open[$thread][-1] | .dur = $event.ts - .ts] | del(.open[$thread][-1]) end)
        | if any(.open[]; length > 0) then error("left open") else .calls end' "$1"
}

# Writes an archive's definitions and events to ./printed, and fails on any warning.
print_otf2() {
    needs otf2-print
    otf2-print -Werror --show-all "$1" >printed 2>warnings
    same "$(<warnings)" ''
    run -1 grep -a INVALID printed
}

# The messages of ./printed, as "EVENT FROM TO BYTES COMMUNICATOR TAG". An event has a location, and
# the first group lists those of the ranks.
otf2_messages() {
    awk '/Type: COMM_LOCATIONS/ { n = split($0, parts, /[<>]/); for (i = 4; i < n; i += 2) rank[parts[i]] = i / 2 - 2 }
        $1 == "MPI_SEND" { print $1, rank[$2], $5, $NF, $(NF - 4), $(NF - 2) }
        $1 == "MPI_RECV" { print $1, $5, rank[$2], $NF, $(NF - 4), $(NF - 2) }' printed
}

# Each receive has an earlier send, and each send a receive.
otf2_messages_pair_up() {
    same "$(otf2_messages | awk '{ change = $1 == "MPI_SEND" ? 1 : -1; $1 = "" }
        (open[$0] += change) < 0 { print "not sent:" $0 }
        END { for (key in open) if (open[key]) print "not received:" key }')" ''
}

# jq would take some of them for options.
names_as_json() {
    jq -nc '$ARGS.positional | map(.[1:])' --args "${NAMES[@]/#/x}"
}
