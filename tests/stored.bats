#!/usr/bin/env bats
# Runs of every version of the format keep opening. docs/format.md says how to add one.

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

@test "the present version of the format has a stored run" {
    test -d "$ROOT/tests/stored/v$(awk '$2 == "TW_FORMAT_VERSION" { print $3 }' "$ROOT/src/output/format.h")"
}
