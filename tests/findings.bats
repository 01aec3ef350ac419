#!/usr/bin/env bats
# Findings that need a real run, and the first screen. unit/replay_findings.c has their gains and order.

load support/common

@test "allocation is one finding, which blames the allocator's caller" {
    build findings/allocates_in_step.c
    ./app
    report
    holds 'any(.findings[]; .kind == "allocation" and .function == "rebuild_cells")' \
        'all(.findings[]; .kind != "function" or (.function | test("malloc|free") | not))' \
        '[.findings[].gain_s] | . == (sort | reverse)' 'all(.findings[]; .advice | length > 0 and length <= 72)'
}

@test "workers that get no work are a finding, and busy ones are not" {
    build findings/one_large_job.c
    ./app
    report
    holds 'any(.findings[]; .kind == "idle_workers" and .function == "serve" and (.text | startswith("Of 3 workers")))'
    ./app each
    report
    holds 'all(.findings[]; .kind != "idle_workers")'
}

@test "a barrier made of a condition blames the late thread, with advice that fits a sleep" {
    build findings/barrier_by_hand.c
    ./app >app.out
    report
    holds 'first_finding | .kind == "barrier" and .function == "save_state" and .ranks == []' \
        'first_finding | .reason == "blocked" and (.advice | contains("sleep or I/O"))' \
        "first_finding.threads == [.threads[] | select(.tid == $(measured late_tid)).thread]" \
        'all(.findings[]; .kind != "idle_workers")'
}

@test "a callee of the cause is given with its time under that cause, not with all its callers'" {
    build findings/shared_helper.c -fopenmp
    ./app
    report
    # shellcheck disable=SC2016 # for jq
    holds 'fn("set_up").inclusive_s as $most | [.findings[].text |
        capture("Under it, spin [^ ]* takes (?<n>[0-9.]+) (?<unit>m?)s") |
        (.n | tonumber) / (if .unit == "m" then 1000 else 1 end)] | length == 1 and .[0] < 1.01 * $most'
}

@test "threads that are late in turn are not blamed for the little that one has more of" {
    build findings/late_in_turn.c -fopenmp
    OMP_WAIT_POLICY=passive ./app
    report
    holds '[.findings[] | select(.text | contains("for each other"))] | length == 1 and .[0].threads == []'
}

@test "many tiny messages are a finding, and the same bytes in large ones are not" {
    tcc-wrap mpicc -O2 -I"$ROOT/tests" "$PROGRAMS/findings/value_by_value.c" -o app
    mpi 1 ./app 1
    report
    holds 'any(.findings[]; .kind == "tiny_messages" and .function == "swap_halo" and
        (.text | contains("524,288 messages of only 8 B")))'
    mpi 1 ./app 4096
    report
    holds 'all(.findings[]; .kind != "tiny_messages")'
}

@test "the first screen keeps to 60 lines, and --all has the rest" {
    build findings/much_to_say.cpp
    ./app 2>/dev/null
    for width in 30 50 80; do
        COLUMNS=$width tracewrap report >screen
        (($(wc -l <screen) <= 60)) || fail "too long at $width columns:" "$(<screen)"
    done
    same "$(grep -E '^(What|Where|How|Next)' screen | cut -d' ' -f1 | xargs)" "What Where How Next"
    contains "$(<screen)" "more: see --all"
    COLUMNS=300 tracewrap report --all --top 100 >all
    report
    same "$(grep -c '^  ! ' all)" "$(value '.run.warnings | length')"
    same "$(grep -c '^ *-> ' all)" "$(value '.findings | length')"

    # Parameters stay only where they tell rows apart.
    grep -E ' load +much_to_say' all
    grep -E ' Rest::operator\(\) +much_to_say' all
    contains "$(<all)" 'Rest::operator() (much_to_say.cpp:'
    grep -F ' store(int) ' all
    grep -F ' store(double) ' all
}

@test "the next commands can be pasted into a shell" {
    build findings/barrier_by_hand.c
    TRACE_OUTPUT="bob's runs" ./app
    tracewrap report "bob's runs" | grep '^  tracewrap ' >next.sh
    same "$(wc -l <next.sh)" 2
    bash -e next.sh >/dev/null
}
