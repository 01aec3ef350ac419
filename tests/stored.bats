#!/usr/bin/env bats
# What earlier releases stored and compiled keeps working. docs/architecture.md says how to add a run.

load support/common

@test "a stored run of format 1 opens whole, with its names and numbers" {
    report "$ROOT/tests/stored/v1"
    holds '.run | .complete and .program == "sample" and .processes == 2 and .lost_events == 0' \
        '.run.warnings | length == 1' 'warns("Region \"outer\" was popped")' \
        '[.processes[] | [.rank, .host, .command]] == [[0, "node", "./sample"], [1, "node", "./sample"]]' \
        'called == {"main": 2, "main/MPI_Init": 2, "main/pthread_join": 2, "main/step": 6,
            "main/step/MPI_Sendrecv": 6, "main/outer": 2, "main/outer/crossed": 2, "main/compute": 2,
            "main/rest": 2, "main/MPI_Finalize": 2, "clerk": 2, "clerk/post": 10,
            "clerk/post/pthread_mutex_lock": 10}' \
        'fn("rest") | .file == "/mnt/sample.c" and .line == 32' \
        'fn("rest").inclusive_s | near(0.204179; 0; 1e-6)' \
        'fn("compute").sampled_s | near(0.050195; 0; 1e-6)' '.run.samples == 12' \
        'lock("ledger_lock").acquisitions == 10' \
        '[.mpi.messages[] | [.from, .to, .count, .bytes]] == [[0, 1, 3, 192], [1, 0, 3, 192]]' \
        '.marks[] | .name == "done" and .count == 2' \
        '.counters[] | [.name, .count, .min, .max] == ["residual", 6, 0.125, 0.5]' \
        '[.threads[] | select(.name == "clerk")] | length == 2'
}

@test "a stored run of format 2 opens whole, with its events and its series" {
    report "$ROOT/tests/stored/v2"
    holds '.run | .complete and .processes == 2 and .samples == 58 and (.coverage | length) == 1' \
        '[calls("step", "MPI_Sendrecv", "post", "compute")] == [6, 6, 10, 2]' \
        'fn("rest").inclusive_s | near(0.201818; 0; 1e-6)' 'fn("rest").longest_s | near(0.101720; 0; 1e-6)' \
        '.replay | .whole and .unmatched == 0' '.series.interval_s | near(0.008408; 0; 1e-6)'
}

@test "the present version of the format has a stored run" {
    test -d "$ROOT/tests/stored/v$(awk '$2 == "TW_FORMAT_VERSION" { print $3 }' "$ROOT/src/output/format.h")"
}

# v1.report.json is what release 0.1.0 printed. Keys may be added, and findings may be reworded.
@test "its report has every value that release 0.1.0 gave" {
    env -C "$ROOT/tests/stored" tracewrap report --json v1 >report.json
    # shellcheck disable=SC2016 # jq has variables of its own
    same "$(jq -c --slurpfile now report.json '
        def differences($now; $path):
            if type != ($now | type) or (type == "array" and length != ($now | length)) then [$path, ., $now]
            elif type == "object" or type == "array" then
                keys[] as $key | if $now | has($key) then .[$key] | differences($now[$key]; "\($path).\($key)")
                else [$path, $key, "is gone"] end
            elif type == "number" and (. - $now | fabs) <= 1e-9 * fabs or . == $now then empty
            else [$path, ., $now] end;
        del(.run.version, .findings[].text) | differences($now[0]; "")' "$ROOT/tests/stored/v1.report.json" 2>&1)" ''
}

@test "its tables begin with the columns of release 0.1.0, in CSV and in SQLite" {
    local table columns
    tracewrap export --format sqlite -o run.db "$ROOT/tests/stored/v1"
    while read -r table columns; do
        tracewrap export --format csv --table "$table" -o table.csv "$ROOT/tests/stored/v1"
        [[ $(head -n 1 table.csv | tr -d '\r'), == "$columns",* ]] || fail "$table: $(head -n 1 table.csv)"
        echo "select $columns from $table limit 0;"
    done <"$ROOT/tests/stored/v1.columns" >queries.sql
    sqlite3 -bail run.db <queries.sql
}

@test "objects that release 0.1.0 compiled link and record, with either kind of hooks" {
    [[ $(uname -m) == x86_64 ]] || skip "they are for x86-64"
    for hooks in functions fentry; do
        tcc-wrap --trace-hooks=$hooks gcc "$ROOT/tests/stored/objects/$hooks.o" -pthread -o app
        same "$(./app)" 120
        report
        holds '.run.complete' 'at("worker/scope/add").calls == 4' 'at("main/region/add").calls == 1' \
            'calls("add") == 5' 'lock("sum_lock").acquisitions == 5' 'any(.threads[]; .name == "worker")' \
            '[.marks[].name, (.counters[] | .name, .max)] == ["done", "sum", 120]'
    done
}

@test "a library under the runtime of an earlier release works, and says that it is not recorded" {
    tcc-wrap gcc -shared -fPIC -x c - -o libnew.so <<<'int answer(void) { return 42; }'
    build_plain older_runtime.c -I"$ROOT/src" ./libnew.so
    run -42 ./plain
    contains "$output" 'built with a newer release than the program'
}
