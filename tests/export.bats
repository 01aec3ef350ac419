#!/usr/bin/env bats
# Each format of `tracewrap export`, read by a program that is not ours and compared with the report.
load support/common
load support/causes
load support/exports

setup_file() {
    record_runs
}

# The report's times leave out tracewrap's own, which a timeline has.
overhead_share() {
    value '0.001 + .run.overhead_percent / 100'
}

@test "chrome: calls nest, with the report's counts and times, and each message is a flow" {
    report "$JOB"
    to chrome out.json "$JOB"
    chrome_calls out.json >calls.json
    same "$(jq -r '.[] | select(.cat != "waiting").name' calls.json | counted)" "$(reported_calls)"
    holds "fn(\"main\").inclusive_s | near($(jq 'map(select(.name == "main").dur) | add / 1e6' calls.json); $(overhead_share); 0.001)" \
        "[.waits[] | select(.kind == \"collective\").wait_s] | add |
            near($(jq 'map(select(.name == "[collective]").dur) | add / 1e6' calls.json); 0.001; 0.001)"
    jq -e '[.traceEvents[] | select(.ph == "s" or .ph == "f")] | group_by(.id) | length == 21 and
        all(map(.ph) == ["s", "f"] and .[0].ts <= .[1].ts and .[0].pid != .[1].pid)' out.json
    same "$(jq '[.traceEvents[] | select(.name == "[send]").args.bytes] | add' out.json)" \
        "$(value '[.mpi.messages[].bytes] | add')"
}

@test "perfetto: protoc reads it, and finds the report's calls and messages" {
    needs protoc
    report "$JOB"
    to perfetto out.pftrace "$JOB"
    protoc -I"$ROOT/tools/tracewrap/export" --decode tw.perfetto.Trace perfetto.proto <out.pftrace >decoded
    same "$(awk '$1 == "event_names" { getline; id = $2; getline; gsub(/"/, ""); names[id] = $2 }
        $2 == "BEGIN" { getline; if (names[$2] !~ /^\[/) print names[$2] }' decoded | counted)" "$(reported_calls)"
    same "$(grep -c 'type: END' decoded)" "$(grep -c 'type: BEGIN' decoded)"
    same "$(grep -c ' flow_ids' decoded) $(grep -c terminating_flow_ids decoded)" '21 21'
}

@test "otf2: otf2-print has no warning, and finds the report's calls, messages and collectives" {
    report "$JOB"
    to otf2 out.otf2 "$JOB"
    print_otf2 out.otf2
    same "$(awk -F'"' '/^ENTER/ { print $2 }' printed | counted)" "$(reported_calls)"
    holds "fn(\"main\").inclusive_s | near($(awk '/"main"/ { sum += $1 == "LEAVE" ? $3 : $1 == "ENTER" ? -$3 : 0 }
        END { printf "%.9f", sum / 1e9 }' printed); $(overhead_share); 0.001)"
    otf2_messages_pair_up
    same "$(otf2_messages | awk '$1 == "MPI_SEND" { count[$2 " " $3]++; bytes[$2 " " $3] += $4 }
        END { for (pair in count) print pair, count[pair], bytes[pair] }' | sort)" \
        "$(value '.mpi.messages[] | "\(.from) \(.to) \(.count) \(.bytes)"')"
    same "$(awk '$1 == "MPI_COLLECTIVE_END" { print $5 }' printed | counted | xargs)" \
        'ALLGATHER, 4 ALLREDUCE, 4 BARRIER, 4 BCAST, 4 CREATE_HANDLE, 4'
    same "$(grep -c 'BCAST, .*Root: 0 ' printed)" 4
}

@test "otf2: a rank's location group has its number, also beside a process that is no rank" {
    invent_job run 2 100
    cp "$NAMED"/*/*.twr run/other.twr
    to otf2 out.otf2 run 2>notes
    print_otf2 out.otf2
    same "$(awk '$1 == "LOCATION_GROUP" && $4 == "\"rank" { print $2, $5 }' printed | xargs)" '0 0 1 1'
    same "$(sed -nE 's/^LOCATION .*Group: "rank ([0-9]+) [^<]*<([0-9]+)>/\1 \2/p' printed | xargs)" '0 0 1 1'
    same "$(grep -c '^LOCATION_GROUP' printed)" 3
    otf2_messages_pair_up
}

@test "otf2: where calls touch and clocks drift, each message and collective is inside its call" {
    invent_job run 4 30000 2
    to otf2 out run
    print_otf2 out/traces.otf2
    otf2_messages_pair_up
    same "$(awk '$1 == "ENTER" { open[$2] = $5 } $1 == "LEAVE" { open[$2] = "" }
        $1 ~ /^MPI_/ { print $1, open[$2] }' printed | counted | xargs)" \
        'MPI_COLLECTIVE_BEGIN MPI_Allreduce 2308 MPI_COLLECTIVE_END MPI_Allreduce 2308 MPI_RECV MPI_Recv 2304 MPI_SEND MPI_Send 2304'
    to chrome out.json --to 20ms run
    chrome_calls out.json >/dev/null
}

@test "otf2: non-blocking collectives and derived communicators are valid too" {
    tcc-wrap mpicc -O1 -I"$ROOT/tests" "$PROGRAMS/mpi/every_kind.c" -o app
    mpi 3 --mca osc sm ./app >app.out
    report
    to otf2 out.otf2
    print_otf2 out.otf2
    otf2_messages_pair_up
    same "$(grep -c ^NON_BLOCKING_COLLECTIVE_REQUEST printed) $(grep -c ^NON_BLOCKING_COLLECTIVE_COMPLETE printed)" '3 3'
    # The program pauses, which splits main in two.
    same "$(awk -F'"' '/^ENTER/ { print $2 }' printed | counted)" "$(reported_calls | sed 's/^main 3$/main 6/')"
}

# pprof_column TYPE UNIT COLUMN prints {"name": number, ...} of out.pb.gz.
pprof_column() {
    HOME=$PWD go tool pprof -top -nodefraction=0 -nodecount=100000 -sample_index="$1" -unit="$2" out.pb.gz 2>warnings |
        awk -v column="$3" 'rows { n = $column + 0; sub(/^ *([^ ]+ +)([^ ]+ +)([^ ]+ +)([^ ]+ +)([^ ]+ +)/, "");
            printf "%.0f %s\n", n, $0 } $1 == "flat" { rows = 1 }' |
        jq -Rnc '[inputs | capture("(?<value>[^ ]+) (?<key>.*)") | .value |= tonumber] | from_entries'
    same "$(<warnings)" ''
}

# agrees COLUMN KEY SCALE: that object has the report's figure for every name.
agrees() {
    holds "$1 as \$read | (\$read | length > 2) and (.functions | group_by(.name) |
        all(((map(.$2) | add) * $3 - (\$read[.[0].name] // 0) | fabs) <= ($3 / 1e7)))"
}

@test "pprof and folded: every function has the report's figures, the untimed ones too" {
    needs go
    tcc-wrap gcc -O2 -g -pthread "$ROOT/examples/word_count/word_count.c" -o app
    ./app >app.out
    report
    holds '.run.samples > 0'
    to pprof out.pb.gz
    agrees "$(pprof_column calls count 1)" calls 1
    agrees "$(pprof_column cpu ns 1)" sampled_s 1e9
    agrees "$(pprof_column measured ns 1)" self_s 1e9
    agrees "$(pprof_column time ns 1)" estimated_self_s 1e9
    holds "fn(\"read_document\").estimated_inclusive_s | near($(pprof_column time ns 4 | jq .read_document) / 1e9; 0; 1e-6)"

    to folded out.txt
    holds "[.functions[].estimated_self_s] | add | near($(awk '{ sum += $NF } END { print sum }' out.txt) / 1e6; 0; 1e-6)" \
        "at(\"main/pthread_join\").estimated_self_s | near($(sed -n 's/^main;pthread_join //p' out.txt) / 1e6; 0; 2e-6)"
}

@test "pprof keeps overloads apart" {
    needs go
    build short_overloads.cpp -g
    ./app >app.out
    report
    to pprof out.pb.gz
    agrees "$(pprof_column calls count 1)" calls 1
}

@test "sqlite: the tables have the report's figures, and the timeline adds up to them" {
    needs sqlite3
    report "$JOB"
    to sqlite out.db "$JOB"
    ask() { sqlite3 -separator ' ' out.db "$1"; }
    same "$(ask 'PRAGMA integrity_check; PRAGMA foreign_key_check')" ok
    holds "$(sqlite3 -json out.db 'SELECT name, calls, line, self_s, inclusive_s, sampled_s, estimated_self_s,
        estimated_inclusive_s FROM functions ORDER BY id') as \$rows | [\$rows, .functions] | transpose |
        all(.[0] as \$row | .[1] | .name == \$row.name and .calls == \$row.calls and .line == \$row.line and
            ([to_entries[] | select((.key | endswith(\"_s\")) and \$row[.key]) | .value - \$row[.key] | fabs < 1e-9] |
                length == 5 and all))" \
        "[.findings[].text] == ($(sqlite3 -json out.db 'SELECT text FROM findings') | map(.text))" \
        "[.waits[].wait_s] | add | near($(ask 'SELECT sum(wait_s) FROM waits'); 0; 1e-9)" \
        "[.waits[].wait_s] | add | near($(ask 'SELECT sum(end_s - begin_s) FROM stalls'); 0.001; 0.001)"
    same "$(ask 'SELECT name FROM calls' | counted)" "$(reported_calls)"
    same "$(ask 'SELECT id FROM paths WHERE calls != (SELECT count(*) FROM calls WHERE path = paths.id)')" ''
    same "$(ask 'SELECT from_rank, to_rank, count(*), sum(bytes) FROM messages GROUP BY 1, 2')" \
        "$(value '.mpi.messages[] | "\(.from) \(.to) \(.count) \(.bytes)"')"
    same "$(ask 'SELECT * FROM traffic')" "$(ask 'SELECT from_rank, to_rank, count(*), sum(bytes) FROM messages GROUP BY 1, 2')"
    same "$(ask "SELECT count(*), max(begin_s) <= min(end_s) FROM collectives WHERE name = 'MPI_Barrier'
        GROUP BY communicator, sequence")" '4 1'
}

@test "csv: each table is the database's, and the manual has its columns" {
    needs sqlite3
    to sqlite out.db "$JOB"
    for table in $(sqlite3 out.db .tables); do
        to csv table.csv --table "$table" "$JOB"
        same "$(sqlite3 out.db 'DROP TABLE IF EXISTS copy' '.import --csv table.csv copy' 'SELECT count(*) FROM copy' 2>&1)" \
            "$(sqlite3 out.db "SELECT count(*) FROM $table")"
        same "$(head -n 1 table.csv)" "$(sqlite3 out.db "SELECT group_concat(name) FROM pragma_table_info('$table')")"
        row=$(grep -E "^\|[^|]*\| \`$table\` \|" "$ROOT/docs/json.md" | cut -d'|' -f5 | tr . _)
        for column in $(head -n 1 table.csv | tr , ' '); do contains "$row" "\`$column\`"; done
    done
    report "$JOB"
    to csv out.csv "$JOB"
    same "$(sqlite3 -separator ' ' '' '.import --csv out.csv t' "SELECT name, calls FROM t WHERE calls != '0'" | sort)" "$(reported_calls)"
    holds "[.functions[].self_s] | add | near($(sqlite3 '' '.import --csv out.csv t' 'SELECT sum(self_s) FROM t'); 0; 1e-9)"
}

@test "names stay text in every format" {
    needs sqlite3
    local expected name
    expected=$(names_as_json)
    to chrome out.json "$NAMED"
    for phase in '.cat == "region" and .ph == "B"' '.ph == "i"' '.ph == "C"'; do
        same "$(jq -c "[.traceEvents[] | select($phase).name]" out.json)" "$expected"
    done
    run -1 env LC_ALL=C grep -aP '[^ -\x7f]' out.json

    to sqlite out.db "$NAMED"
    same "$(sqlite3 -json out.db "SELECT name FROM readings WHERE kind = 'counter' ORDER BY value" | jq -c 'map(.name)')" "$expected"

    to csv out.csv --table readings "$NAMED"
    sqlite3 -json '' '.import --csv out.csv t' "SELECT name FROM t WHERE kind = 'mark'" >cells.json
    jq -e 'all(.name | test("^\\s*[-=+@]") | not)' cells.json
    same "$(jq -c "map(.name | ltrimstr(\"'\"))" cells.json)" "$expected"
    script -qec "tracewrap export --format csv -o - '$NAMED' 2>/dev/null" /dev/null | tr -d '\r' >shown
    contains "$(<shown)" '"?[31mred?"'

    to folded out.txt "$NAMED"
    run -1 env LC_ALL=C grep -avP '^main(;[^;\x00-\x1f\x7f]+)* \d+$' out.txt

    to otf2 out.otf2 "$NAMED"
    print_otf2 out.otf2
    same "$(grep -ac ^METRIC' ' printed) $(grep -ac ^PARAMETER_STRING printed)" "${#NAMES[@]} ${#NAMES[@]}"
    needs go
    to pprof out.pb.gz "$NAMED"
    HOME=$PWD go tool pprof -raw out.pb.gz >raw
    for name in "${NAMES[@]}"; do
        [[ $(<printed) == *"Region: \"$name\""* && $(<raw) == *" $name "* ]] || fail "lost: $name"
    done
}

@test "--rank keeps one rank, with the whole run's clock and the peers of its messages" {
    to chrome all.json "$JOB"
    to chrome one.json --rank 1 "$JOB"
    jq -e --slurpfile all all.json '.traceEvents[0] as $first | ($first.args.name | startswith("rank 1 ")) and
        .traceEvents == [$all[0].traceEvents[] | select(.pid == $first.pid and .ph != "s" and .ph != "f")]' one.json
    report --rank 1 "$JOB"
    to otf2 out.otf2 --rank 1 "$JOB"
    print_otf2 out.otf2
    same "$(awk -F'"' '/^ENTER/ { print $2 }' printed | counted)" "$(reported_calls)"
    same "$(grep -c ^MPI_SEND printed) $(grep -c ^MPI_RECV printed)" '5 6'
    same "$(to csv - --rank 1 "$JOB" | awk -F, 'NR > 1 && $9 { gsub(/"/, ""); print $2, $9 }' | sort)" "$(reported_calls)"
    same "$(to csv - --table messages --rank 1 "$JOB" | tail -n +2)" \
        "$(to csv - --table messages "$JOB" | awk -F, '$2 == 1')"
    contains "$(to sqlite out.db --rank 1 "$JOB" 2>&1)" 'the database has no single messages'
    for format in chrome csv; do
        run -2 to $format none --rank 4 "$JOB"
        contains "$output" 'has no rank 4'
    done
}

@test "--from and --to cut calls at the edges, and the totals are the report's for that time" {
    local from to
    to chrome all.json "$JOB"
    read -r from to < <(chrome_calls all.json | jq -r '(map(select(.name == "MPI_Isend").ts) | sort[9] + 0.5),
        (map(select(.name == "MPI_Barrier").ts) | max - 1000) | "\(.)us"' | xargs)
    report --from "$from" --to "$to" "$JOB"
    to chrome part.json --from "$from" --to "$to" "$JOB"
    chrome_calls part.json >calls.json
    jq -e "all(.traceEvents[]; .ph == \"M\" or (.ts >= ${from%us} - 0.001 and .ts <= ${to%us} + 0.001))" part.json
    holds "fn(\"main\").inclusive_s | near($(jq 'map(select(.name == "main").dur) | add / 1e6' calls.json); 0.001; 0.001)" \
        "[.functions[].estimated_self_s] | add |
            near($(to folded - --from "$from" --to "$to" "$JOB" | awk '{ sum += $NF } END { print sum }') / 1e6; 0; 1e-6)" \
        "[.mpi.messages[].count] | add == $(to csv - --table messages --from "$from" --to "$to" "$JOB" | wc -l) - 1"
    to otf2 out.otf2 --from "$from" --to "$to" "$JOB"
    print_otf2 out.otf2
    otf2_messages_pair_up
    run -2 to chrome none --from 1h "$JOB"
    contains "$output" 'leave nothing'
}

@test "--min-duration keeps exactly the calls that are long enough" {
    to chrome all.json "$JOB"
    for microseconds in 20 100000; do
        to chrome long.json --min-duration ${microseconds}us "$JOB"
        same "$(chrome_calls long.json)" "$(chrome_calls all.json | jq -c "map(select(.dur > $microseconds - 0.0005))")"
        to otf2 out.otf2 --min-duration ${microseconds}us "$JOB"
        print_otf2 out.otf2
        otf2_messages_pair_up
    done
    (($(wc -c <long.json) < $(wc -c <all.json) / 3))
}

@test "threads' waits nest in their calls, with OpenMP too" {
    build waits/late_at_barrier.c
    tcc-wrap gcc -O2 -fopenmp -I"$ROOT/tests" "$PROGRAMS/openmp/planted_waits.c" -o team
    for program in ./app './team barrier'; do
        $program >app.out
        to chrome out.json
        chrome_calls out.json >calls.json
        jq -e 'any(.name == "[barrier]" and .args.for_thread >= 0)' calls.json
        to otf2 out.otf2
        print_otf2 out.otf2
        same "$(grep -c ^ENTER printed)" "$(jq 'map(select(.cat != "waiting")) | length' calls.json)"
    done
}
