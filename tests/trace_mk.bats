#!/usr/bin/env bats
# trace.mk, in Makefiles of many styles.
# shellcheck disable=SC2016 # the dollars are make's

load support/common
load support/small

INCLUDE="include $BUILD/share/tracewrap/trace.mk"
RULES=('app: main.o tally.o' $'\t$(CC) $(LDFLAGS) $^ $(LDLIBS) -o $@')
HELLO="-DGREETING='\"hello\"'"

# makefile LINE...
makefile() {
    copy_small
    rm -f app ./*.o ./*.so
    printf '%s\n' "$@" >Makefile
}

# at_bottom CHECK LINE...: builds with MAKE_WITH as make's arguments, and then runs CHECK.
at_bottom() {
    makefile "${@:2}" "$INCLUDE"
    quietly make -s -j2 "${MAKE_WITH[@]}"
    $1
}

at_top_and_bottom() {
    local first=$INCLUDE
    INCLUDE="" at_bottom "$1" "$first" "${@:2}"
    at_bottom "$@"
}

says_hello() {
    GREETING=hello records
}

@test "the Makefile's own flags and default goal are kept" {
    at_top_and_bottom says_hello "CFLAGS = -Werror $HELLO" 'LDFLAGS := -no-pie' "${RULES[@]}" 'other: ; false'
    contains "$(readelf -h app)" EXEC
}

@test "flags that are appended or defaulted are kept" {
    at_top_and_bottom says_hello 'CFLAGS ?= -O1' "CFLAGS += $HELLO" "${RULES[@]}"
}

@test "flags on the command line are kept" {
    MAKE_WITH=("CFLAGS=$HELLO" LDFLAGS=-no-pie LDLIBS=-lm)
    at_top_and_bottom says_hello 'CFLAGS = -no-such-flag' "${RULES[@]}"
}

@test "flags in the environment are kept" {
    CFLAGS=$HELLO at_top_and_bottom says_hello 'CFLAGS += -O1' "${RULES[@]}"
}

@test "flags that the Makefile overrides are kept" {
    MAKE_WITH=(CFLAGS=-O1)
    at_top_and_bottom says_hello "override CFLAGS += $HELLO" "${RULES[@]}"
}

@test "flags added for a target or a pattern are kept" {
    for scope in app main.o %.o; do
        at_top_and_bottom says_hello "${RULES[@]}" "$scope: CFLAGS += $HELLO"
    done
}

@test "flags set anew for a target or a pattern are kept" {
    for scope in app main.o %.o; do
        at_bottom says_hello "${RULES[@]}" "$scope: CFLAGS = $HELLO"
    done
    at_bottom records "${RULES[@]}" 'app: LDFLAGS := -no-pie'
}

@test "the command line still wins over a target's flags, and conditions see it unchanged" {
    MAKE_WITH=(CC=gcc "CFLAGS=$HELLO")
    at_top_and_bottom says_hello 'ifeq ($(CC),gcc)' "${RULES[@]}" endif 'main.o: CFLAGS += -no-such-flag'
    MAKE_WITH=(-e)
    CFLAGS=$HELLO at_bottom says_hello 'CFLAGS = -no-such-flag' "${RULES[@]}"
}

@test "recipes that link with CFLAGS alone record, with Clang's -Werror too" {
    for compiler in gcc clang; do
        at_bottom records "CC = $compiler" 'CFLAGS = -Werror' 'all:' $'\t$(CC) $(CFLAGS) -c tally.c' \
            $'\t$(CC) $(CFLAGS) main.c tally.o -o app'
    done
}

@test "TRACE_CFLAGS, TRACE_LDFLAGS and TRACE_LDLIBS serve other recipes" {
    at_bottom records 'app:' $'\tgcc $(TRACE_CFLAGS) -c main.c tally.c' \
        $'\tgcc $(TRACE_LDFLAGS) main.o tally.o $(TRACE_LDLIBS) -o $@'
}

@test "TRACE=0 builds a plain program, even one that uses trace.h" {
    cp "$PROGRAMS/every_trace_call.c" app.c
    printf '%s\n' 'app:' "$INCLUDE" >Makefile
    quietly make -s TRACE=0
    same "$(./app)" 7
    [ ! -e trace.out ]
    lacks "$(nm app)" cyg_profile
}

@test "TRACE_WRAP_FLAGS is taken from the Makefile or the environment, and a bad one stops the build" {
    unhooked() {
        records_locks
        holds 'calls("main") == 0'
    }
    at_top_and_bottom unhooked 'TRACE_WRAP_FLAGS = --trace-hooks=none' "${RULES[@]}"
    TRACE_WRAP_FLAGS=--trace-hooks=none at_bottom unhooked "${RULES[@]}"
    run -2 make -B TRACE_WRAP_FLAGS=--trace-hooks=all
    contains "$output" '--trace-hooks does not take "all"'
}

@test "hooks after inlining survive -flto" {
    MAKE_WITH=(TRACE_WRAP_FLAGS=--trace-hooks=fentry)
    [[ $(uname -m) == x86_64 ]] || skip "fentry needs x86-64"
    at_bottom records 'CFLAGS = -O2 -flto' 'LDFLAGS = -O2 -flto' "${RULES[@]}"
}

@test "the Makefile's level of debug information is kept" {
    makefile 'CFLAGS = -g3' "${RULES[@]}" "$INCLUDE"
    make -s tally.o
    contains "$(readelf -S tally.o)" .debug_macro
}

@test "an install path with spaces works" {
    mkdir "my tools"
    cp -r "$BUILD"/{bin,lib,include,share} "my tools"
    INCLUDE='include my\ tools/share/tracewrap/trace.mk' at_top_and_bottom records "${RULES[@]}"
}

@test "a shared library gets stubs, and records into the program's run" {
    at_bottom records 'CFLAGS = -fPIC' 'app: main.o libtally.so' \
        $'\t$(CC) $(LDFLAGS) $< ./libtally.so $(LDLIBS) -o $@' 'libtally.so: tally.o' \
        $'\t$(CC) -shared -Wl,-z,defs $(LDFLAGS) $^ $(LDLIBS) -o $@'
    lacks "$(nm libtally.so)" tw_entries
    contains "$(nm app)" tw_entries
}

@test "a sub-make, a second include and CC=tcc-wrap together record once" {
    makefile "$INCLUDE" 'export CFLAGS LDFLAGS' 'all: ; $(MAKE) CC=tcc-wrap app' "${RULES[@]}" "$INCLUDE"
    quietly make -s
    records
}

@test "C++ and Fortran build through make's own rules" {
    echo 'int f(int n) { return n; } int main() { return f(0); }' >app.cpp
    printf '      call step\n      end\n      subroutine step\n      end\n' >old.f
    printf '%s\n' 'all: app old' "$INCLUDE" >Makefile
    quietly make -s FC=gfortran
    ./app
    report
    holds 'called == {"main": 1, "main/f(int)": 1}'
    TRACE_OUTPUT=old.out ./old
    report old.out
    holds 'calls("step") == 1'
}

@test "an inline function without an external definition links" {
    cp "$PROGRAMS/inline_without_symbol.c" app.c
    printf '%s\n' 'CFLAGS = -O2' 'app: app.o' "$INCLUDE" >Makefile
    quietly make -s
    same "$(./app)" 3
    report
    holds 'at("main/add_particles").calls == 1'
}

@test "mpicc gets the MPI wrappers, as CC or as MPICC" {
    cp "$PROGRAMS/one_barrier.c" app.c
    for variable in CC MPICC; do
        printf '%s\n' "$variable = mpicc" 'app: app.c' \
            $'\t'"\$($variable)"' $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@' "$INCLUDE" >Makefile
        quietly make -s -B
        TRACE_OUTPUT=$variable.run mpi 1 ./app
        report $variable.run
        holds 'at("main/MPI_Barrier").calls == 1'
    done
}

@test "a serial program links beside CC=mpicc" {
    at_bottom records 'CC = mpicc' "${RULES[0]}" $'\tgcc $(LDFLAGS) $^ $(LDLIBS) -o $@'
}

@test "a bare export works, and CC keeps its exact value" {
    at_top_and_bottom records export "${RULES[@]}" $'\ttest "$(CC)" = cc'
}

@test "the word_count example builds through it" {
    cp "$ROOT"/examples/word_count/{Makefile,word_count.c} .
    quietly make -s TRACEWRAP="$BUILD"
    contains "$(./word_count)" "24000 words"
    report
    holds 'lock("table_lock").acquisitions == 24000' 'calls("read_document") == 4'
}
