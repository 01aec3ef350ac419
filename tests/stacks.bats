#!/usr/bin/env bats
# Native stacks in samples, and `report --focus`.

load support/common
load support/sampling

setup_file() {
    [[ -d $ROOT/src/arch/$(uname -m) ]] || skip_file "this processor has no unwinder"
}

stacks_are_whole() {
    local chain checks=()
    may_retry "on a busy CPU samples come late, and one then stands for the time of several"
    for chain in main/through_inlined/inlined/leaf 'main/through_library/.*qsort.*/compare/leaf' \
        main/realigned/leaf 'main/through_signal/.*/handler/leaf' \
        'main/descend/.*frames missing.*/descend/leaf' worker/leaf; do
        holds "$(sampled_below "^$chain") > 0"
        checks+=("$(sampled_below "^$chain") | near(0.1; 0.2; 0.01)")
    done
    holds_time "${checks[@]}"
    holds "$(sampled_below ^main/through_frameless/frameless) > 0" \
        'fn("main").estimated_inclusive_s >= 0.45' 'fn("leaf").estimated_inclusive_s >= 0.5'
}

@test "with no hooks and no frame pointers, samples make the whole call tree" {
    HOOKS=none build sampling/untimed_stacks.c -g -fomit-frame-pointer
    ./app
    report
    stacks_are_whole
    holds 'at("[frames missing]/no_table").sampled_s > 0' \
        'at("[frames missing]/wrong_table").sampled_s > 0' \
        '([.paths[].sampled_s] | add) + ([.functions[] | select(.kind == "overhead") | .sampled_s] | add // 0) - .run.sampled_s | fabs < 1e-6'
}

@test "the same from Clang and lld, and in a static program" {
    COMPILER=clang HOOKS=none build sampling/untimed_stacks.c -g -fuse-ld=lld
    ./app
    report
    stacks_are_whole
    HOOKS=none build sampling/untimed_stacks.c -g -static
    ./app
    report
    stacks_are_whole
}

@test "retired functions keep their callees and their inclusive time" {
    may_retry "on a busy CPU samples come late, and one then stands for the time of several"
    for hooks in functions fentry; do
        HOOKS=$hooks build sampling/retired_callers.c -g
        ./app
        report
        holds 'fn("heavy").retired and fn("shared").retired'
        holds_time "$(sampled_below ^main/heavy) | near(0.3; 0.15; 0.02)" \
            "$(sampled_below ^main/light) | near(0.1; 0.15; 0.02)" \
            'at("main/heavy/shared").estimated_inclusive_s > 0.15' \
            'fn("heavy").estimated_inclusive_s > 0.24'
        holds 'fn("heavy").estimated_inclusive_s + fn("light").estimated_inclusive_s <= fn("main").estimated_inclusive_s + 1e-6'
    done
}

@test "--focus shows callers, callees and hot lines" {
    HOOKS=none build sampling/untimed_stacks.c -g
    ./app
    line=$(grep -n 'the hot line' "$PROGRAMS/sampling/untimed_stacks.c" | cut -d: -f1)
    report --focus ' LEAF '
    holds '.focus | length == 1' '.focus[0].callees[0].name == "burn"' \
        '[.focus[0].callers[].name] | sort == ["compare", "descend", "handler", "inlined", "realigned", "worker"]' \
        ".focus[0].lines[0] | .line == $line and (.total_s | near(0.6)) and .sampled_s < 0.1"
    run -0 tracewrap report --focus leaf
    contains "$output" 'Called from'
    contains "$output" "untimed_stacks.c:$line burn(seconds);"
    run -2 tracewrap report --focus lief
    contains "$output" 'did you mean leaf?'
    run -2 tracewrap report --focus through_
    contains "$output" '4 functions have "through_" in their names'
}

@test "time in the kernel's clock code goes by the name of the call" {
    build sampling/reading_the_clock.c
    ./app
    report
    holds 'first_finding.text | test("^_*clock_gettime.* under main")'
}
