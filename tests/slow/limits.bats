# The limits that take seconds to reach.

load ../support/common
load ../support/unharmed

@test "functions past the limit go untimed, and are counted" {
    build limits/many_functions.c
    TRACE_BUDGET=unlimited TRACE_MODE=profile ./app
    run -0 tracewrap report
    # The runtime has three labels of its own, beside those of main and known.
    contains "$output" "5,717 calls went untimed, past the limit of 524,288 functions"
}

@test "libraries past the limit are timed without their files" {
    build sharing/plugin.c -shared -fPIC
    mv app plugin.so
    tee ./{1..900}.so <plugin.so >/dev/null
    local directory
    for directory in a b c d e; do
        mkdir $directory
        ln ./{1..900}.so $directory
    done
    build sharing/loads_plugins.c -ldl
    ONE_CALL=1 TRACE_BUDGET=unlimited ./app ./?/*.so
    report_without_paths
    holds 'calls("use") == 4500' \
        '[.functions[] | select(.name == "in_plugin" and .file) | .calls] | add | . > 4080 and . < 4096' \
        '[.functions[].calls] | add == 1 + 3 * 4500' 'warns("More than 4096 libraries")'
}

# Reaching the real limit would take a quarter of an hour of samples, so this builds with a low one.
@test "samples past the limit of places keep their path and time, and are counted" {
    copy_tree
    sed -i 's/TW_MAX_SAMPLE_SITES = 1 << 18/TW_MAX_SAMPLE_SITES = 4/' src/common/limits.h
    touch -r "$ROOT/src/common/limits.h" src/common/limits.h
    grep -rlZ --exclude=limits.h TW_MAX_SAMPLE_SITES src | xargs -0 touch
    make -s least-runtime
    PATH=$PWD/build/bin:$PATH build limits/many_sample_sites.c
    ./app
    report
    holds '.run.sampled_s | near(0.32; 0.25; 0)' 'fn("[unknown code]").sampled_s > 0.15' \
        '[.paths[] | select(.path[-1] == "[unknown code]")] | length > 10'
    warnings_are "samples count as [unknown code], past the limit"
}

@test "threads that wait for a stalled disk do not all take a descriptor at once" {
    local seen allowed
    gcc -D_GNU_SOURCE -I"$ROOT/src" -I"$ROOT/tests" "$PROGRAMS/stalled_turns.c" "$ROOT/src/output/sys.c" -o app
    read -r seen allowed < <(timeout 20 ./app)
    ((seen >= 6 && seen <= allowed)) || fail "$seen threads took a turn, and $allowed should have at most"
}
