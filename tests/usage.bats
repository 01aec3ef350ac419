#!/usr/bin/env bats
# The `io` and `heap` families.
# shellcheck disable=SC2016,SC2030,SC2031 # for jq; each test has its own environment

load support/common

# heap FUNCTION: allocations, bytes, at the peak and never freed, under main's call of it.
heap() {
    value '[.heap.paths[] | select(.path[:2] == ["main", "'"$1"'"] and all(.path[]; test("puts|printf") | not))] |
        [map(.allocations), map(.bytes), map(.peak_bytes), map(.unfreed_bytes) | add]'
}

heap_is_right() {
    report
    same "$(heap churn)" '[1000,100000,0,0]'
    same "$(heap leak)" '[1,777,777,777]'
    same "$(heap every_kind)" '[5,302,0,0]'
    same "$(heap grow)" '[2,5010,5000,5000]'
    same "$(heap fill)" '[300000,12000000,12000000,0]'
    same "$(heap after_peak)" '[1,4000000,0,0]'
    same "$(heap in_child)" '[1,55,55,55]'
    holds '.run.warnings == []' '.heap.peak_bytes == ([.heap.paths[].peak_bytes] | add)' \
        '.heap.paths[1] | .path == ["main", "after_peak"] and (.file | endswith("known_heap.cpp"))' \
        ".heap.paths[1].line == $(grep -n 'char.4000000' "$PROGRAMS/usage/known_heap.cpp" | cut -d: -f1)"
}

# io NAME: calls, bytes read and bytes written of the file whose name ends so.
io() {
    value '.io[] | select(.name | endswith("'"$1"'")) | [.calls, .bytes_read, .bytes_written]'
}

io_is_right() {
    report
    same "$(io /raw)" '[11,0,10000]'
    same "$(io /unseen)" '[2,0,7]'
    same "$(io /text)" '[108,820,820]'
    holds '.run.warnings == []' '.io[0] | .name == "[pipes]" and .time_s > 0.1' \
        '.io[0].paths[0] | .path == ["main", "wait_for_pipe"] and (.call | test("read"))' \
        '[.io[].paths[] | select(.path == ["main", "print"]) | .bytes_written] | add == 820'
}

@test "both are off unless asked for" {
    build usage/known_io.c
    ./app
    report
    holds '.io == [] and .heap == null'
    run -2 tracewrap run --wrap io,stack -- ./app
    contains "$output" 'not "stack"'
}

@test "the heap of a program that was not rebuilt, and its text" {
    build_plain usage/known_heap.cpp -g
    same "$(tracewrap run --wrap ' Heap, io' -- ./plain)" 1
    heap_is_right
    run -0 tracewrap report --all
    contains "$output" '300,000 fill (known_heap.cpp:'
    contains "$output" 'never freed'
}

@test "the heap of a rebuilt program: dynamic, preloaded as well, and static" {
    export TRACE_WRAP_FLAGS=--trace-wrap=locks,heap
    build usage/known_heap.cpp
    same "$(./app)" 1
    heap_is_right
    tracewrap run --wrap heap -- ./app
    heap_is_right
    build usage/known_heap.cpp -static
    same "$(./app)" 1
    heap_is_right
}

@test "the files of a program that was not rebuilt, and their text" {
    build_plain usage/known_io.c -g -D_FORTIFY_SOURCE=2 -D_FILE_OFFSET_BITS=64
    same "$(tracewrap run --wrap io -- ./plain)" '  0 0.5'
    io_is_right
    run -0 tracewrap report --all
    contains "$output" 'write in save (known_io.c:18) < main'
}

@test "the files of a rebuilt program: dynamic, preloaded as well, and static" {
    export TRACE_WRAP_FLAGS=--trace-wrap=io
    build usage/known_io.c
    same "$(./app)" '  0 0.5'
    io_is_right
    holds 'at("main/save/write").calls == 10'
    tracewrap run --wrap io -- ./app
    io_is_right
    build usage/known_io.c -static
    same "$(./app)" '  0 0.5'
    io_is_right
}

@test "exceptions, coroutines, children and a program's own malloc behave as without them" {
    local program
    printf '#!/bin/sh\nexec tracewrap run --wrap io,heap -- ./plain\n' >app
    chmod +x app
    for program in control_flow/{exceptions.cpp,coroutines.c,errno_kept.c} sharing/own_malloc.c \
        life_cycle/{children,fork_among_threads,minimum_stack}.c; do
        build_plain "$program"
        runs_as_plain
    done
}
