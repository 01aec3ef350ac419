# For tests of loops. A program marks a loop's line with a comment that is its name.

# line_of FILE NAME
line_of() {
    grep -nE "(/\* $2 \*/|(//|!) $2)\$" "$PROGRAMS/loops/$1" | cut -d: -f1
}

# loop FILE NAME: a filter for that loop, which fails unless the report has it exactly once.
loop() {
    echo "([.loops[] | select(.line == $(line_of "$@") and (.file | endswith(\"$1\")))] | only(\"$2\"))"
}

# Most of a function's time is in its one loop.
holds_its_function() {
    holds "$(loop loop_shapes.c "$1").sampled_s > 0.8 * fn(\"$2\").sampled_s and fn(\"$2\").sampled_s > 0" \
        "[.loops[] | select(.function == \"$2\")] | length == 1"
}

# The loops of loop_shapes.c, built at -O3 with no hooks in them, are as the source has them.
has_the_shapes() {
    local file=loop_shapes.c
    holds "$(loop $file long) | .vector_share > 0.9 and .vector_bits >= 128 and .end_line == .line + 1" \
        "$(loop $file overlapping) | .vector_share < 0.1 and .verdict == \"scalar\"" \
        "$(loop $file integers) | .vector_share == null and .verdict == \"vectorised\"" \
        "$(loop $file libm) | .calls_libm and .verdict == \"scalar\" and .total_s > 2 * .sampled_s" \
        "$(loop $file inlined) | .function == \"sum_of\" and .depth == 1" \
        "$(loop $file 'around inlined') | .verdict == \"outer\" and .function == \"with_inlined_loop\"" \
        "$(loop $file helper) | .verdict == \"vectorised\" and .function == \"with_helper\"" \
        'all(.loops[]; .unoptimised | not)'
    # In an emulator, a division is cheap beside a call.
    [[ ${EMULATED-} ]] || holds "$(loop $file cold).divides"
    holds_its_function long long_arrays
    holds_its_function overlapping overlapping_arrays
    holds_its_function switch with_switch
    holds_its_function cold with_cold_part
}
