#!/usr/bin/env bats
# Real build systems, with nothing changed but the compiler variables.

load ../support/common
load ../support/small

GOOGLETEST=/usr/src/googletest/googletest

@test "autoconf and libtool: the same answers, and a library that records" {
    copy_small
    # libtool takes tcc-wrap for TinyCC, by its name, and so spells one flag another way.
    answers() { sed "s/tcc-wrap //g; s/'//g; s/wrapped/plain/g; s/-rdynamic/\\\\\$wl--export-dynamic/" "$1"; }
    mkdir m4 plain wrapped
    touch absent.cpp
    autoreconf --install
    (cd plain && ../configure -C CC=gcc CXX=g++ >log 2>&1)
    cd wrapped
    ../configure -C CC="tcc-wrap gcc" CXX="tcc-wrap g++" >log 2>&1
    for file in log config.h config.cache libtool; do
        diff <(answers ../plain/$file) <(answers $file)
    done
    make -s
    make -s install prefix="$PWD/installed"
    contains "$(readelf -d installed/bin/app)" libtally.so
    LD_LIBRARY_PATH=installed/lib records installed/bin/app
}

@test "Meson: the same answers, and a library that records" {
    copy_small
    answers() { grep -E '^(Checking|Compiler for|Run-time dependency)' "$1"; }
    CC=cc meson setup plain >plain.log
    CC=tcc-wrap meson setup wrapped >wrapped.log
    contains "$(answers wrapped.log)" '"no_such_function" : NO'
    diff <(answers plain.log) <(answers wrapped.log)
    ninja -C wrapped
    records wrapped/app
}

@test "googletest through CMake, as shared libraries: its samples and death tests all pass" {
    local programs=(sample{1,2,3,4,5,6,7,8,9,10}_unittest googletest-death-test-test) listed
    CC="tcc-wrap gcc" CXX="tcc-wrap g++" cmake -G Ninja -S "$GOOGLETEST/.." -B wrapped -DBUILD_SHARED_LIBS=ON \
        -DBUILD_GMOCK=OFF -Dgtest_build_samples=ON -Dgtest_build_tests=ON >cmake.log
    ninja -C wrapped -j2 "${programs[@]}"
    for program in "${programs[@]}"; do
        # One test of sample 9 fails on purpose.
        export GTEST_FILTER=-CustomOutputTest.Fails
        listed=$(TRACE_MODE=off "wrapped/googletest/$program" --gtest_list_tests | grep -c '^  ')
        TRACE_OUTPUT=$program.run "wrapped/googletest/$program" >verdicts
        same "$(grep -c '^\[ *OK \]' verdicts)" "$listed"
    done
    report sample1_unittest.run
    holds '.run.complete' 'calls("Factorial(int)") == 8' 'calls("testing::Test::Run()") == 6'
    report googletest-death-test-test.run
    holds '.run.processes > 50' 'calls("testing::Test::Run()") > 50'
}
