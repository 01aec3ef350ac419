# For the tests of sample sources.

# needs_event NAME: skips the test, with the reason, unless that event of the kernel's works here.
needs_event() {
    local events
    events=$(tracewrap events)
    [[ $events == *" $1@"* ]] || skip "$(grep " $1 " <<<"$events" | tr -s ' ')"
}

# sandboxed COMMAND...: with no permission for perf events.
sandboxed() {
    [[ -x sandbox ]] || gcc -D_GNU_SOURCE -I"$ROOT/tests" "$PROGRAMS/sampling/sandbox.c" -o sandbox
    ./sandbox "$@"
}

# sampled_below PATTERN: a filter for the sampled time of all paths that match.
sampled_below() {
    echo "([.paths[] | select(.path | join(\"/\") | test(\"$1\")) | .sampled_s] | add)"
}
