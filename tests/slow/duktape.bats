#!/usr/bin/env bats
# A real interpreter, built with nothing but tcc-wrap.
load ../support/common

SCRIPT=$ROOT/bench/programs/mixed.js

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    gcc "$ROOT/bench/programs/duktape_shell.c" -lduktape -o plain
    tcc-wrap gcc -O2 -I/usr/share/duktape /usr/share/duktape/duktape.c \
        "$ROOT/bench/programs/duktape_shell.c" -lm -o app
}

@test "Duktape gives the same output, and keeps its call stack through longjmp" {
    ln -s "$BATS_FILE_TMPDIR"/{app,plain} .
    runs_as_plain "$SCRIPT" 30
    report
    holds '.run.complete' 'at("main/duk_destroy_heap").calls == 1' 'warns("coroutines") | not' \
        'any(.functions[]; .retired)' 'warns("The build itself") | not'
}

@test "its hottest functions are perf's" {
    perf record -q -e cpu-clock -o probe.data true || skip "perf may not record here"
    perf record -q -F 999 -e cpu-clock -o perf.data "$BATS_FILE_TMPDIR/app" "$SCRIPT" 100
    report
    "$ROOT/tests/support/beside_perf.sh" perf.data report.json 5 | tee shares
    awk '($2 - $3) ^ 2 > (3 + $2 / 10) ^ 2 { far = 1 } END { exit far || NR != 5 }' shares
}

@test "samples at ever new addresses do not read the unwind tables anew" {
    strace -qq -o probe true || skip "strace may not trace here"
    TRACE_EVENTS=cputime@f250 strace -f -qq -e trace=process_vm_readv -e signal=none -o reads \
        "$BATS_FILE_TMPDIR/app" "$SCRIPT" 60
    report
    holds '.run.samples > 50' "$(wc -l <reads) / .run.samples < 4"
}
