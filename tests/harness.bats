#!/usr/bin/env bats
# The suite's own rules: what may be retried, and what may be skipped.
load support/common

# outcome LINE...: the summary of a test with that body. Its report says which try this is.
outcome() {
    mkdir -p results
    # shellcheck disable=SC2016
    printf '%s\n' "load '$ROOT/tests/support/common'" '@test "planted" {' \
        'echo "{\"try_s\": $BATS_TEST_TRY_NUMBER, \"functions\": []}" >report.json' "$@" '}' >inner.bats
    "$BATS_ROOT/bin/bats" --tap --timing inner.bats >results/inner.tap 2>&1 || echo "exit $?" >>results/inner.tap
    awk -v allowed_skips="${ALLOWED-}" -f "$ROOT/tests/support/summary.awk" results/inner.tap
}

@test "a check of a time is retried if the test says why, and the summary lists it" {
    run -0 outcome 'may_retry "it is planted"' 'holds_time ".try_s == 2"'
    same "$output" $'retried: inner: planted (it is planted): .try_s == 2\n1 passed, 0 failed'
}

@test "nothing else is retried" {
    run -1 outcome 'holds_time ".try_s == 2"'
    contains "$output" 'No test was retried. 0 passed, 1 failed'
    run -1 outcome 'may_retry "it is planted"' 'holds true ".try_s == 2"'
    contains "$output" 'not true: .try_s == 2'
    contains "$output" 'No test was retried. 0 passed, 1 failed'
    run -1 outcome 'may_retry "it is planted"' "holds_time 'fn(\"absent\").self_s > 0'"
    contains "$output" 'No test was retried. 0 passed, 1 failed'
}

@test "with a list of allowed skips, any other skip fails" {
    echo 'inner: another' >allowed
    ALLOWED=allowed run -1 outcome 'skip "it is planted"'
    contains "$output" 'allowed does not allow this skip'
    echo 'inner: planted' >allowed
    ALLOWED=allowed run -0 outcome 'skip "it is planted"' '}' '@test "other" {' true
    contains "$output" '1 skipped 1 passed, 0 failed'
}
