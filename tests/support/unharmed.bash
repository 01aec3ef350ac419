# For tests that compare a program with its plain build, and its report with a known answer.

# build_both PROGRAM [FLAG...]
build_both() {
    build_plain "$@"
    build "$@"
}

# behaves [ARGUMENT...]: ./app runs as ./plain does, and the program's own checks hold.
behaves() {
    rm -rf trace.out
    runs_as_plain "$@"
    same "$(cat plain.err)" ""
}

# unharmed PROGRAM [ARGUMENT...] does both with every call timed, and reads the report.
unharmed() {
    build_both "$1"
    TRACE_BUDGET=unlimited behaves "${@:2}"
    report
}

# tree_is 'PATH CALLS'...: these are all the paths that were called, but for the lock that libgcc
# takes at the start of a static program.
tree_is() {
    diff <(printf '%s\n' "$@" | sort) \
        <(value 'called | to_entries[] | select(.key | startswith("__register_frame_info") | not) | "\(.key) \(.value)"' | sort)
}

# The run is whole, and the report has no reservations.
is_clean() {
    holds '.run | .complete and .warnings == [] and .lost_events == 0'
}

# warnings_are TEXT...: there is one warning for each, which contains it, and no other.
warnings_are() {
    local text warnings
    warnings=$(value '.run.warnings[]')
    same "$(grep -c . <<<"$warnings")" $# || fail "$warnings"
    for text; do
        contains "$warnings" "$text"
    done
}

# For runs with so many paths that printing them would take most of the test's time.
report_without_paths() {
    tracewrap report --json | sed '/^"paths": /{s/.*/"paths": []}/;q}' >report.json
}

# behaves_supervised [ARGUMENT...]: ./app and ./plain also agree on a core dump. How they ended is
# in app.out, and so is `measured megabytes`, the peak of resident memory.
behaves_supervised() {
    [[ -x supervisor ]] || gcc -D_GNU_SOURCE -I"$ROOT/tests" "$PROGRAMS/life_cycle/supervisor.c" -o supervisor
    rm -rf trace.out
    ./supervisor ./plain "$@" >plain.out 2>&1
    ./supervisor ./app "$@" >app.out 2>&1
    diff -I '^megabytes' plain.out app.out
}
