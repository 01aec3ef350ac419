#!/usr/bin/env bats
# The report finds each example's bug.
load support/common

@test "word_count: the lock" {
    make -s -f "$ROOT/examples/word_count/Makefile" VPATH="$ROOT/examples/word_count" TRACEWRAP="$BUILD"
    ./word_count
    report
    holds 'any(.findings[]; .kind == "lock" and (.text | contains("table_lock") and contains("count_word")))' \
        'lock("table_lock").acquisitions == 24000'
}

@test "stencil: the rank with too many rows" {
    tcc-wrap mpicc -O2 "$ROOT/examples/stencil/stencil.c" -o stencil
    mpi 4 ./stencil
    report
    holds 'first_finding.text | test("[Rr]ank 3") and contains("relax")'
}

@test "pipeline: the region that sorts" {
    tcc-wrap gcc -O2 "$ROOT/examples/pipeline/pipeline.c" -o pipeline
    ./pipeline
    report
    holds 'first_finding | .kind == "region" and (.text | contains("\"index\""))'
}
