# For tests that build tests/projects/small: main.c, and a library, tally.c.

copy_small() {
    cp "$ROOT"/tests/projects/small/* .
}

# records [PROGRAM]: it prints its total, and each of its calls is in the report exactly once.
records() {
    records_locks "$@"
    holds 'calls("main") == 1' 'at("worker/tally_add").calls == 5' 'at("main/tally_add").calls == 1'
}

records_locks() {
    runs_small "$@"
    holds 'lock("tally_lock").acquisitions == 6'
}

runs_small() {
    local printed
    rm -rf trace.out
    printed=$("${1:-./app}" 2>&1)
    same "$printed" "${GREETING:-total} 42"
    report
    holds '.run.complete' '.run.processes == 1' '.run.threads == 2'
}

# quietly COMMAND...: it succeeds and prints nothing.
quietly() {
    local printed
    printed=$("$@" 2>&1) || fail "failed: $*" "$printed"
    same "$printed" ""
}
