# Jumps, exceptions, changes of stack, recursion and regions.
# tests/slow/compilers.bats repeats these with the other compilers, levels and hooks.

load support/common
load support/unharmed

jumps_are_followed() {
    tree_is 'main 1' 'main/attempt 300' 'main/attempt/after 300' 'main/attempt/outer 300' \
        'main/attempt/outer/middle 300' 'main/attempt/outer/middle/inner 300'
    holds 'fn("attempt").self_s > 0.059'
    is_clean
}

@test "longjmp, _longjmp and siglongjmp close the frames that they skip" {
    unharmed control_flow/longjmp_over_frames.c
    jumps_are_followed
}

@test "so does the longjmp of _FORTIFY_SOURCE" {
    build_both control_flow/longjmp_over_frames.c -D_FORTIFY_SOURCE=2 -w
    behaves
    report
    jumps_are_followed
}

@test "a jump within a recursion lands on the right level, whether or not a wrapper sees it" {
    local two=main/descend/descend unseen
    build_both control_flow/longjmp_in_recursion.c -ldl
    for unseen in "" longjmp; do
        behaves $unseen
        report
        tree_is 'main 1' 'main/after 1' 'main/descend 10' 'main/descend/after 10' "$two 10" \
            "$two/landed 10" "$two/descend 10" "$two/descend/descend 10" \
            "$two/descend/descend/descend 10" "$two/descend/descend/descend/descend 10"
        is_clean
    done
}

@test "an exception closes the frames that it passes" {
    unharmed control_flow/exceptions.cpp
    sed -i 's/()"/"/g; s/(int)"/"/g' report.json
    tree_is 'main 1' 'main/after 100' 'main/rethrower 100' 'main/rethrower/noticed 100' \
        'main/rethrower/guarded 100' 'main/rethrower/guarded/thrower 100' \
        'main/rethrower/guarded/Guard::~Guard 100' 'main/rethrower/guarded/Guard::~Guard/cleanup 100'
    is_clean
}

@test "coroutines have exact counts, few paths and a warning" {
    unharmed control_flow/coroutines.c
    holds '[calls("body", "step", "yield", "between")] == [3, 6000, 6000, 6000]' \
        'at("main/between").calls == 6000 and (called | length) < 20' \
        '.run.complete and warns("swapcontext")'
}

@test "coroutines that never return from a call get the warning too" {
    unharmed control_flow/coroutines.c flat
    holds '[calls("body", "step", "between")] == [3, 6000, 6000]' \
        'at("main/between").calls == 6000 and (called | length) < 20'
    warnings_are swapcontext
}

@test "a handler on an alternate stack is a callee of what it interrupted" {
    unharmed control_flow/alternate_stack.c
    tree_is 'main 1' 'main/join_thread/pthread_join 2' 'work 2' 'work/after 20' 'work/interrupted 20' \
        'work/interrupted/after 10' 'work/interrupted/handler 20' 'work/interrupted/handler/in_handler 20'
    is_clean
}

only_true_paths() {
    holds 'called | keys | all(test("^main(/after|(/branch(/leaf)?)?(/handler(/in_handler)?)?)$"))' \
        'at("main/after").calls == 1 and .run.complete'
    warnings_are "signal handler interrupted"
}

@test "a handler that interrupts hooks leaves the tree whole, and its lost calls are counted" {
    unharmed control_flow/handler_interrupts_hook.c
    only_true_paths
    holds "[at(\"main/branch\", \"main/branch/leaf\").calls] == [$(<counts), $(<counts)]" \
        'calls("handler") == calls("in_handler")' 'calls("handler") + .run.lost_events / 4 == 300'
}

@test "a handler that jumps out of hooks does not end the recording" {
    unharmed control_flow/handler_interrupts_hook.c jump
    only_true_paths
    holds "calls(\"leaf\") - $(<counts) | . >= 0 and . <= 300"
}

recovered() {
    holds '[at("work/after", "work/descend", "work/finally").calls] == [1000, 1001, 1]' \
        '[0.019, fn("sway", "descend").inclusive_s, fn("work").inclusive_s - 0.049] | . == sort'
    warnings_are "went deeper than 256 frames"
}

@test "a program can recover from a stack overflow inside a hook" {
    build_both control_flow/stack_overflow.c
    # With a budget there are reviews, during which signals are blocked.
    TRACE_BUDGET=100 behaves
    report
    recovered
}

@test "a handler can jump out of hooks at the edge of folding" {
    unharmed control_flow/stack_overflow.c timer
    recovered
}

@test "a handler can jump out of hooks that are adding paths" {
    build_both control_flow/jump_while_tree_grows.c
    TRACE_BUDGET=unlimited behaves
    report_without_paths
    holds 'calls("after") == 500'
    is_clean
}

@test "recursion 100,000 deep is folded, with exact totals" {
    unharmed control_flow/deep_recursion.c
    holds '[calls("descend", "bottom")] == [100000, 1] and at("work/after").calls == 1' \
        '[at("[folded]/descend", "[folded]/bottom").calls] == [100000 - 255, 1]' \
        '[.paths[] | select(.calls > 0).path | length] | max == 256' \
        '[fn("bottom", "descend", "work").inclusive_s] | .[0] > 0.049 and . == sort'
    warnings_are "99,746 calls went deeper than 256 frames"
}

@test "a function can be retired at the bottom of that recursion" {
    build_both control_flow/deep_recursion.c
    behaves hot
    report
    holds 'fn("hot").retired and calls("bottom") == 1 and at("work/after").calls == 1'
    warnings_are "went deeper than 256 frames"
}

@test "endless distinct paths are folded, with exact totals in bounded memory" {
    build_both control_flow/endless_paths.c
    TRACE_BUDGET=unlimited TRACE_MODE=profile behaves_supervised 20
    report_without_paths
    holds '[calls("left", "right")] == [1048575, 1048575]' "$(measured megabytes) < 64" \
        'fn("left").inclusive_s <= fn("main").inclusive_s'
    warnings_are "past 262,144 paths"
}

@test "unbalanced and crossed regions are named in warnings" {
    unharmed control_flow/unbalanced_regions.c
    tree_is 'main 1' 'main/open_and_return 1' 'main/open_and_return/first 1' 'main/first/second 1' \
        'main/first/second/in_both 1' 'main/second/in_second 1' 'main/outside 1' 'main/forgotten 1'
    warnings_are 'trace_pop(NULL) was ignored' '"first" was popped while "second"' \
        'trace_pop("stranger") was ignored' '"forgotten" was never popped'
}

# bats test_tags=scale
@test "a million region names take bounded memory" {
    build_both control_flow/million_region_names.c
    TRACE_MODE=profile behaves_supervised
    report_without_paths
    holds "$(measured megabytes) < 24" 'calls("[other names]") == 1000000 - 16384 and calls("request 16383") == 1' \
        'calls("after") == 1 and .run.complete'
    warnings_are '"request 16384" and later ones'
}

@test "errno is kept, even while the runtime's own calls fail" {
    build_both control_flow/errno_kept.c
    behaves
    same "$(<app.out)" kept
    report
    holds 'calls("everything") == 2 and .run.complete'
    TRACE_BUDGET=unlimited run -0 --separate-stderr ./app without-descriptors
    same "$output" kept
}
