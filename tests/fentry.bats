#!/usr/bin/env bats
# Hooks after inlining: what is particular to them. The control-flow tests run with them too.
# shellcheck disable=SC2034,SC2016 # build reads COMPILER, HOOKS and LEVEL; jq has variables of its own
load support/common

setup_file() {
    [[ $(uname -m) == x86_64 ]] || skip_file "fentry is for x86-64 only"
    export HOOKS=fentry
}

@test "every argument and result survives the first call, later ones, and retirement" {
    for way in "gcc -O0" "gcc -O2" "gcc -O2 -flto" "gcc -O2 -fcf-protection -no-pie" "clang -O2"; do
        read -r COMPILER LEVEL flags <<<"$way"
        read -ra flags <<<"$flags"
        build_plain every_register.c "${flags[@]}"
        build every_register.c "${flags[@]}"
        runs_as_plain
        report
        holds '[calls("integers", "extended", "in_memory", "tail_call", "variadic")] == [1, 1, 1, 1, 2]'
        TRACE_BUDGET=unlimited runs_as_plain often
        report
        holds 'at("main/wide").calls == 200000' '.run.warnings == []'
        runs_as_plain often
        report
        holds 'fn("wide").retired' 'warns("coroutines") | not'
    done
    [ ! -e gmon.out ]
}

@test "the same from a shared library that is bound lazily" {
    gcc -O2 -fPIC -shared -Dmain=run "$PROGRAMS/every_register.c" -o libplain.so
    tcc-wrap --trace-hooks=fentry gcc -O2 -fPIC -shared -Dmain=run "$PROGRAMS/every_register.c" \
        -Wl,-z,lazy -o libtraced.so
    echo 'int run(int, char **); int main(int c, char **v) { return run(c, v); }' >main.c
    gcc main.c ./libplain.so -o plain
    tcc-wrap --trace-hooks=fentry gcc main.c ./libtraced.so -o app
    runs_as_plain
    report
    holds 'at("main/run/with_static_chain/nested").calls == 2' 'calls("variadic") == 2'
    runs_as_plain often
    report
    holds 'fn("variadic").retired'
}

@test "clones, cold parts, twins and tail calls count as their own functions" {
    LEVEL=-O3
    build_plain split_functions.c
    build split_functions.c
    contains "$(nm app)" has_cold_part.cold
    contains "$(nm app)" cloned.constprop
    runs_as_plain 100
    report
    holds 'called == {"main": 1, "main/has_cold_part": 100, "main/has_cold_part/complain": 20,
        "main/cloned": 200, "main/ends_with_jump": 100, "main/jumped_to": 100,
        "main/twin_one": 100, "main/twin_two": 200}'
    runs_as_plain 3000000
    report
    holds 'fn("has_cold_part").retired and fn("cloned").retired' '.run.warnings == []'
}
