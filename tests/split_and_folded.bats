#!/usr/bin/env bats
# Functions that a compiler or linker splits into several, or folds into one.
# shellcheck disable=SC2154 # bats sets $stderr

load support/common

on_x86() {
    [[ $(uname -m) == x86_64 ]] || skip 'it needs fentry hooks or target_clones, as x86-64 has'
}

names_coroutines() {
    same "$(./app)" 4
    report
    holds 'calls("count(int)") == 1' 'calls("step()") == 4' \
        'at("main/count(int) [coroutine]/step()").calls == 4' \
        'calls("count(int) [coroutine cleanup]") == 1'
}

@test "coroutines get other hooks from GCC, with one note, and keep their tail calls" {
    on_x86
    run -0 --separate-stderr build coroutines.cpp -std=c++20
    same "${#stderr_lines[@]}" 1
    contains "$stderr" "coroutines.cpp has coroutines"
    names_coroutines
    same "$(ulimit -s 1024 && ./app chain)" 0
}

@test "so they do under trace.mk, with their keywords in a header's macros, and a filter knows their names" {
    on_x86
    grep '^#define' "$PROGRAMS/coroutines.cpp" >keywords.h
    grep -v '^#define' "$PROGRAMS/coroutines.cpp" | sed 's/noinline/noipa/' >app.cpp
    echo 'function count(int) [coroutine]' >app.filter
    printf '%s\n' "include $(tracewrap config --mk)" 'CXXFLAGS = -O2 -std=c++20 -include keywords.h' >Makefile
    run -0 --separate-stderr make -s app TRACE_WRAP_FLAGS=--trace-filter=app.filter
    same "${#stderr_lines[@]}" 1
    ./app
    report
    holds 'calls("count(int)") == 1' 'calls("count(int) [coroutine]") == 0' 'calls("step()") == 4'
}

@test "Clang's parts of a coroutine have the same names" {
    COMPILER=clang build coroutines.cpp -std=c++20
    names_coroutines
}

@test "a C++20 source without coroutines keeps its hooks" {
    echo 'static int co_awaited() { return 0; } int main() { return co_awaited(); }' >app.cpp
    same "$(tcc-wrap g++ -O2 -std=c++20 app.cpp -o app 2>&1)" ""
    ./app
    report
    holds '[.functions[] | select(.name | startswith("co_awaited")).calls] == [1]'
}

counts_each() {
    build versions_and_twins.c "$@"
    ./app
    report
    holds 'calls("often") == 5' 'calls("seldom") == 2' 'calls("first_twin") == 1' \
        'calls("second_twin") == 3' '[.functions[] | select(.name == "often").line] == [12]'
}

@test "a function with a version for each processor keeps its name, in every kind of link" {
    on_x86
    counts_each
    counts_each -no-pie -fno-pie -fcf-protection -Wl,-z,ibtplt
    counts_each -static
    HOOKS=fentry counts_each -static-pie
    COMPILER=clang counts_each
}

@test "functions with hooks are not folded" {
    for linker in gold lld mold; do
        counts_each -ffunction-sections -fuse-ld=$linker -Wl,--icf=all
    done
}

@test "folded functions of a program that was not rebuilt are shown under all their names" {
    build_plain versions_and_twins.c -g -fno-ipa-icf -ffunction-sections -fuse-ld=lld -Wl,--icf=all
    tracewrap run -- ./plain long
    report
    holds '[.functions[].name | select(test("twin"))] == ["first_twin or second_twin"]'
}
