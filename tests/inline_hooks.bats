#!/usr/bin/env bats
# Hooks that GCC inlines, through the plugin or the header: what is particular to them. Every other
# test runs with whichever of the two this build has.
# shellcheck disable=SC2034,SC2119,SC2120 # build reads HOOKS; same_tree gives the builders their flags
load support/common

# From here on, tcc-wrap is that of an installation which has only the header.
remove_plugin() {
    [[ -e $BUILD/lib/tracewrap/inline_hooks.so ]] || return 0
    mkdir -p prefix/bin
    cp "$BUILD/bin/tcc-wrap" prefix/bin
    cp -rs "$BUILD"/{lib,include} prefix
    rm prefix/lib/tracewrap/inline_hooks.so
    PATH=$PWD/prefix/bin:$PATH
}

needs_plugin() {
    [[ $(tcc-wrap --trace-show "$1" -c "$2") == *-fplugin* ]] || skip "needs GCC's plugin headers"
}

# Whether the code of ./app's main calls a hook in the ordinary way.
calls_hooks() {
    "${EMULATED:+$EMULATED-linux-gnu-}objdump" --disassemble=main "app${EMULATED:+.elf}" >code
    grep -q '>:$' code || fail "there is no such function"
    grep -q '<__cyg_profile_func_enter' code
}

has_inline_hooks() {
    if calls_hooks; then fail "the hooks are ordinary calls"; fi
}

# Every timed path with its calls, and every timed function with its place.
tree() {
    TRACE_BUDGET=unlimited ./app >/dev/null
    report
    holds '.run.warnings == []'
    value "(.paths[] | select(.calls > 0) | [.path, .calls]),
        (.functions[] | select(.calls > 0) | [${PLACE:-.name, .file, .line}, .calls])" | sort
}

build_shared_names() {
    build inline_hooks/shared_names.c -DOTHER -c "$@"
    mv app other.o
    build inline_hooks/shared_names.c other.o "$@"
}

build_overloads() {
    build inline_hooks/overloads.cpp "$@"
}

# same_tree BUILDER FLAGS...: with each set of flags, the tree is the one that ordinary calls give.
same_tree() {
    local flags
    HOOKS=calls "$1"
    calls_hooks
    tree >expected
    for flags in "${@:2}"; do
        read -ra flags <<<"$flags"
        "$1" "${flags[@]}"
        has_inline_hooks
        tree | diff expected -
    done
}

@test "the plugin gives the tree of ordinary calls, in C and C++" {
    needs_plugin gcc a.c
    same_tree build_shared_names -O0 "-O3 -flto" "-Os -fPIC -ffunction-sections -Wl,--gc-sections"
    holds '[.functions[] | select(.name == "helper")] | length == 2'
    same_tree build_overloads -O2 "-O3 -flto"
}

@test "so does the header" {
    remove_plugin
    same_tree build_shared_names "-Og -std=c11 -pedantic -Werror -DFORCED=" "-O3 -DFORCED=" "-fPIC -fno-plt"
    holds '[.functions[] | select(.name == "helper")] | length == 2'
    # GCC 15 keeps no place for a static C++ function of which only hooks are left.
    PLACE=.name same_tree build_overloads "-fPIC -fno-plt" -O3
    build_overloads -flto
    PLACE=.name tree | diff expected -
}

@test "so does the plugin in Fortran" {
    type -P gfortran || skip "needs gfortran"
    needs_plugin gfortran a.f90
    tcc-wrap --trace-hooks=calls gfortran -O2 "$PROGRAMS/inline_hooks/procedures.f90" -o app
    tree >expected
    tcc-wrap gfortran -O2 "$PROGRAMS/inline_hooks/procedures.f90" -o app
    has_inline_hooks
    tree | diff expected -
    holds 'calls("square") == 5'
}

@test "every register survives the first call, later ones, and retirement" {
    HOOKS=none build inline_hooks/live_registers.c
    TRACE_BUDGET=unlimited ./app
    report
    holds 'calls("hooked") == 300000'
    TRACE_BUDGET=0 ./app
    report
    holds 'fn("hooked") | .retired and .calls < 300000'
}

@test "so do a leaf function's variables and comparisons, also if the link has other flags" {
    build_plain inline_hooks/leaf_functions.c
    for way in : remove_plugin; do
        $way
        flags=(-flto)
        [[ $(tcc-wrap --trace-show gcc -c a.c) == *-fplugin* ]] || flags=()
        build inline_hooks/leaf_functions.c "${flags[@]}" -c
        mv app leaf.o
        tcc-wrap gcc -O2 -flto leaf.o -o app
        has_inline_hooks
        runs_as_plain
        report
        holds 'fn("larger").retired'
    done
}

@test "where the header could be wrong or break the build, hooks stay calls" {
    remove_plugin
    for start in '__attribute__((optimize("O0")))' '_Pragma("GCC optimize(\"O0\")")' \
        '__attribute__((target("general-regs-only")))' \
        'int g(void) { int f(void) { return 1; } return f(); }'; do
        echo "$start" >macro.h
        printf '#include "macro.h"\nint f(void) { return 0; } int main(void) { return f(); }\n' >main.c
        tcc-wrap gcc -O2 main.c -o app
        calls_hooks
    done
    : >macro.h
    for flag in -O0 -fno-asynchronous-unwind-tables -finstrument-functions; do
        tcc-wrap gcc -O2 "$flag" main.c -o app
        calls_hooks
    done
    tcc-wrap gcc -O2 main.c -o app
    has_inline_hooks
}

@test "a precompiled header is still used" {
    printf '#include "big.h"\nint main(void) { return ZERO; }\n' >main.c
    for way in : remove_plugin; do
        $way
        echo '#define ZERO 0' >big.h
        tcc-wrap gcc -O2 big.h -o big.h.gch
        echo '#error not precompiled' >big.h
        tcc-wrap gcc -O2 -Werror=invalid-pch main.c -o app
        ./app
        report
        holds 'calls("main") == 1'
    done
}

@test "a stripped program's timed functions keep their names" {
    build_shared_names
    tree >/dev/null
    value 'called | with_entries(select(.key | contains("qsort") | not))' >expected
    for what in --strip-debug --strip-all; do
        strip "$what" app
        ./app
        report
        holds "called | contains($(<expected))" 'calls("by_value") > 0'
    done
}

@test "objects link without the runtime, and such a library is recorded in a program that has it" {
    tcc-wrap gcc -O2 -DOTHER -fPIC -c "$PROGRAMS/inline_hooks/shared_names.c" -o other.o
    gcc -shared -Wl,-z,defs other.o -o libother.so
    build inline_hooks/shared_names.c -c
    mv app main.o
    gcc main.o ./libother.so -o app
    ./app
    [ ! -e trace.out ]
    gcc main.o ./libother.so "$BUILD/lib/libtracewrap.a" -pthread -o app
    ./app
    report
    holds 'at("main/other/helper").calls == 2'
}

@test "arguments on the stack of an earlier call do not move an inlined function's frame" {
    build inline_hooks/stack_arguments.c
    ./app
    report
    holds '.run.warnings == []' 'at("main/inlined/inner").calls == 100'
}
