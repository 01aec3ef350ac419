# The `sampling` group: what samples with stacks cost, their rate, and how well they split time.

# The three shares in percent, and the samples, from lines of "NAME SAMPLES" with a "total".
print_split() {
    awk -v label="$1" -v hz="$2" 'NR == FNR { truth[$1] = $2; cpu += $2; next } { found[$1] += $2 }
        END {
            for (name in truth) {
                error = 100 * (found[name] / found["total"] - truth[name] / cpu)
                worst = error * error > worst * worst ? error : worst
            }
            printf "  %-44s %12.0f %8.3f  %-14.1f %s\n", label, found["samples"] / cpu,
                found["samples"] / cpu / hz, worst, label ~ /^tracewrap/ ? "0.95 to 1.05; 2 points" : ""
        }' truth -
}

group_interruptions() {
    build gaps.{plain,none}
    compare printed 'time lost to short interruptions' percent plain '' ./gaps.plain \
        'tracewrap, 250 Hz' '' 'TRACE_EVENTS=cputime@f250 ./gaps.none' \
        'tracewrap, 300 Hz' '1 more' ./gaps.none \
        'perf record -g, 300 Hz' '' "$PERF -g ./gaps.plain"
}

group_sampling() {
    build duktape.{plain,none}
    local run hz split=(-O2 -g -D_GNU_SOURCE -I"$ROOT/tests" "$ROOT/tests/programs/sampling/split_cpu_time.c")
    run="$SOURCES/mixed.js $(size_for duktape 20 "$SOURCES/mixed.js")"
    # Each against its own binary, since another link moves the code and so its speed.
    compare in_turns 'Duktape with stacks, in turns with no sampling' 'CPU s' \
        'tracewrap, no hooks, no sampling' '' "TRACE_EVENTS=none ./duktape.none $run" \
        'tracewrap, no hooks, 300 Hz' 1.01 "./duktape.none $run" \
        'tracewrap, no hooks, 10 kHz' '' "TRACE_EVENTS=cputime@f10000 ./duktape.none $run"
    compare in_turns 'Duktape with stacks, in turns with plain' 'CPU s' plain '' "./duktape.plain $run" \
        'tracewrap, no hooks, no sampling' '' "TRACE_EVENTS=none ./duktape.none $run" \
        'gperftools, 300 Hz' '' "$GPERFTOOLS ./duktape.plain $run" \
        'perf record -g, 300 Hz' '' "$PERF -g ./duktape.plain $run" \
        'perf record --call-graph dwarf, 300 Hz' '' "$PERF --call-graph dwarf ./duktape.plain $run"

    gcc "${split[@]}" -o split.plain
    tcc-wrap --trace-hooks=none gcc "${split[@]}" -o split.none
    printf '\n%-46s %12s %8s  %-14s %s\n' 'a 70/20/10 split of 5 s' Hz 'of asked' 'worst, points' target
    for hz in 300 1000 10000; do
        rm -rf out && mkdir out
        TRACE_EVENTS=cputime@f$hz ./split.none 5 >truth
        tracewrap report --json out | jq -r '"samples \(.run.samples)", "total \(.run.sampled_s)",
            (.paths[] | "\(.path[1]) \(.sampled_s)")' | print_split "tracewrap, $hz Hz" $hz
        ${PERF/300/$hz} -g ./split.plain 5 >truth
        perf script -i out/perf.data -G -F ip,sym | awk '{ print $2, 1; print "samples 1\ntotal 1" }' |
            print_split "perf record -g, $hz Hz" $hz
        eval "${GPERFTOOLS/300/$hz} ./split.plain 5" 2>last.err >truth
        awk -v hz=$hz -F '[ /]' '/^PROFILE: interrupts/ { n = $(NF - 2) / 5
            printf "  %-44s %12.0f %8.3f\n", "gperftools, " hz " Hz", n, n / hz }' last.err
    done
}
