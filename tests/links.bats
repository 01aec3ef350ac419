#!/usr/bin/env bats
# Kinds of link, and sources that hooks could break. Each must build, and record its calls.
# shellcheck disable=SC2046,SC2086 # flags are several words

load support/common
load support/small

WAYS=("--trace-hooks=functions gcc" "--trace-hooks=fentry gcc" clang)
[[ $(uname -m) == x86_64 ]] || unset 'WAYS[1]'

# links_with FLAG...: under each compiler and kind of hooks, compiled and linked in separate steps.
links_with() {
    copy_small
    for way in "${WAYS[@]}"; do
        echo "$way"
        quietly tcc-wrap $way -O2 -Wall -Wextra -Werror ${COMPILE_WITH:-} -c main.c tally.c
        quietly tcc-wrap $way -O2 -Werror "$@" main.o tally.o -pthread -o app
        records
    done
}

# library_links_with FLAG...: the same, with tally.c as a shared library.
library_links_with() {
    copy_small
    for way in "${WAYS[@]}"; do
        echo "$way"
        quietly tcc-wrap $way -O2 -Werror -fPIC -shared -Wl,-z,defs "$@" tally.c -o libtally.so
        quietly tcc-wrap $way -O2 -Werror "$@" main.c -L. -ltally -Wl,-rpath,"$PWD" -o app
        records
    done
}

@test "-flto" { COMPILE_WITH=-flto links_with -flto; }
@test "-static" { links_with -static; }
@test "-static-pie" { links_with -static-pie; }
@test "-static with mold" { links_with -static -fuse-ld=mold; }
@test "-no-pie" { COMPILE_WITH=-fno-pie links_with -no-pie; }
@test "--gc-sections" { COMPILE_WITH="-ffunction-sections -fdata-sections" links_with -Wl,--gc-sections; }
@test "-shared with -z defs and -fvisibility=hidden" { library_links_with -fvisibility=hidden; }
@test "-shared with -flto and --as-needed" { library_links_with -flto -Wl,--as-needed; }
@test "gold" { library_links_with -fuse-ld=gold -Wl,--gc-sections; }
@test "lld" { library_links_with -fuse-ld=lld -Wl,--gc-sections; }
@test "mold" { library_links_with -fuse-ld=mold -Wl,--gc-sections; }

@test "a version script that hides everything else" {
    echo '{ global: tally_add; local: *; };' >exports
    library_links_with -Wl,--version-script=exports,--exclude-libs,ALL
}

@test "-r gives an object without the runtime, which then links" {
    copy_small
    quietly tcc-wrap gcc -r main.c tally.c -o both.o
    lacks "$(nm both.o)" trace_push
    quietly tcc-wrap gcc both.o -o app
    records
}

@test "callers of the old condition variables keep them, also with gold" {
    [[ $(uname -m) == x86_64 ]] || skip 'the old version is that of x86-64'
    build_plain preload/old_conditions.c
    build preload/old_conditions.c
    runs_as_plain
    contains "$(build preload/old_conditions.c -fuse-ld=gold 2>&1)" "old_conditions.c uses those of glibc before"
    runs_as_plain
    rm app
    gcc -c "$PROGRAMS/preload/old_conditions.c" -o app.o
    make -s -f "$(tracewrap config --mk)" app LDFLAGS=-fuse-ld=gold
    runs_as_plain
}

# own_allocator FLAG...: with the heap's wrappers, the program still uses the allocator that it links.
own_allocator() {
    tcc-wrap --trace-wrap=heap gcc main.c -L. -Wl,-rpath,"$PWD" "$@" -o app 2>link.err
    same "$(./app)" mine
    report
}

@test "the heap's wrappers leave a program its own allocator, however that is linked" {
    gcc -O2 -fno-builtin -fPIC -c "$PROGRAMS/least_allocator.c"
    ar rc libleast.a least_allocator.o
    gcc -shared least_allocator.o -o libleast.so
    printf '#include <stdlib.h>\nint main(void) { void *volatile block = malloc(4242); return !block; }' >main.c
    for flags in "-static -lleast" "-Wl,--as-needed -lleast" "-fuse-ld=lld -Wl,--as-needed ./libleast.so"; do
        own_allocator $flags
        same "$(<link.err)" ""
        holds '.heap.allocations >= 1'
    done
    own_allocator libleast.a
    contains "$(<link.err)" "the heap functions that libleast.a defines will not be measured"
}

@test "a link whose only inputs are libraries" {
    copy_small
    tcc-wrap gcc -c main.c tally.c
    ar rc liball.a main.o tally.o
    for inputs in "-L. -lall" -Wl,--whole-archive,liball.a,--no-whole-archive; do
        quietly tcc-wrap gcc $inputs -o app
        records
    done
}

@test "an instrumented library runs in a plain program" {
    copy_small
    tcc-wrap gcc -fPIC -shared tally.c -o libtally.so
    gcc main.c ./libtally.so -pthread -o app
    same "$(./app 2>&1)" "total 42"
    [ ! -e trace.out ]
}

@test "a library links without start files, and an object with hooks without libc" {
    copy_small
    quietly tcc-wrap gcc -fPIC -shared -nostartfiles -Wl,-z,defs tally.c -o libtally.so
    quietly tcc-wrap gcc main.c ./libtally.so -o app
    records
    echo 'int answer(void) { return 42; }' >bare.c
    echo 'int answer(void); int main(void) { return answer(); }' >user.c
    for way in "${WAYS[@]}"; do
        tcc-wrap $way -fPIC -c bare.c
        quietly tcc-wrap $way -shared -nostdlib -Wl,-z,defs bare.o -o libbare.so
        gcc user.c ./libbare.so -o user
        run -42 ./user
    done
}

@test "static C++ catches its exceptions" {
    echo 'void raise() { throw 3; } int main() { try { raise(); } catch (int n) { return n; } }' >throw.cpp
    for flag in -static -static-libstdc++; do
        quietly tcc-wrap g++ $flag throw.cpp -o app
        run -3 ./app
        report
        holds 'at("main/raise()").calls == 1'
    done
}

@test "an inline function without an external definition links" {
    for style in -std=c99 -DGNU_STYLE; do
        build_plain inline_without_symbol.c $style
        for compiler in gcc clang; do
            COMPILER=$compiler quietly build inline_without_symbol.c $style
            runs_as_plain
            report
            holds 'at("main/add_particles").calls == 1'
        done
    done
}

@test "so does one in a header, with --trace-headers" {
    cp "$PROGRAMS/inline_without_symbol.c" all.h
    echo '#include "all.h"' >app.c
    quietly tcc-wrap --trace-headers gcc -O2 app.c -o app
    same "$(./app)" 3
    report
    holds 'at("main/add_particles").calls == 1'
}

@test "SIMD intrinsics in always_inline functions compile" {
    build_plain inline_needing_constants.c
    quietly build inline_needing_constants.c
    runs_as_plain
    report
    holds 'at("main/third").calls == 1'
}

@test "a naked function runs" {
    [[ $(uname -m) == x86_64 ]] || skip "GCC has naked functions on few machines"
    echo '__attribute__((naked)) void bare(void) { __asm__("ret"); } int main(void) { bare(); }' >app.c
    quietly tcc-wrap gcc -O2 app.c -o app
    ./app
    report
    holds 'calls("main") == 1'
}

@test "a precompiled header is used, and never fails a build" {
    copy_small
    echo '#include <stdio.h>' >all.h
    quietly tcc-wrap gcc -O2 all.h
    flags=(-O2 -Werror -Winvalid-pch -include all.h -o app)
    run -0 tcc-wrap gcc -H "${flags[@]}" main.c tally.c
    contains "$output" '! ./all.h.gch'
    records
    tcc-wrap gcc "${flags[@]}" "$PROGRAMS/inline_without_symbol.c"
    same "$(./app)" 3
}

@test "other inline functions keep their hooks" {
    cat >app.c <<'END'
static inline int one(void) { return __builtin_constant_p("inline {") >= 0; }
static inline __attribute__((always_inline)) int two(void) { return one() + one(); }
int main(void) { return two() - 2; }
END
    quietly tcc-wrap gcc -O2 app.c -o app
    ./app
    report
    holds 'called == {"main": 1, "main/two": 1, "main/two/one": 2}'
}

@test "a program's own trace.h and trace_ functions are used" {
    mkdir include
    echo 'int trace_init(void), trace_push(int), trace_start(void), tw_connect(void);' >include/trace.h
    cat >own.c <<'END'
int trace_init(void) { return 1; }
int trace_push(int n) { return n; }
int trace_start(void) { return 4; }
int tw_connect(void) { return 8; }
END
    cat >app.c <<'END'
#include <trace.h>
int main(void) { return trace_init() + trace_push(2) + trace_start() + tw_connect(); }
END
    tcc-wrap gcc -fPIC -c own.c
    ar rc libown.a own.o
    tcc-wrap gcc -shared own.o -o libown.so
    for own in own.o libown.a ./libown.so; do
        quietly tcc-wrap gcc -isystem include app.c $own -o app
        run -15 ./app
        report
        holds 'at("main/trace_push").calls == 1' 'at("main/tw_connect").calls == 1'
    done
}

@test "the archives define no name that a program could be using" {
    names=$(nm -g --defined-only "$BUILD"/lib/libtracewrap*.a | awk 'NF == 3 && $2 !~ /^[WV]$/ { print $3 }')
    contains "$names" __cyg_profile_func_enter
    same "$(grep -Ev '\.rt$|^__' <<<"$names" || true)" ""
}

@test "flags typed by hand link, with any subset of the --wrap flags" {
    copy_small
    gcc -finstrument-functions -c main.c tally.c
    gcc main.o tally.o -Wl,--wrap=pthread_mutex_lock "$BUILD/lib/libtracewrap.a" -pthread -o app
    records
    wraps=$(tracewrap config --ldflags | grep -o -- '--wrap=[^, ]*')
    for subset in "" $(grep -E "_(trylock|unlock|timedlock|join)" <<<"$wraps") "$(paste -sd, <<<"$wraps")"; do
        quietly gcc main.o tally.o ${subset:+-Wl,$subset} "$BUILD/lib/libtracewrap.a" -pthread -o app
        runs_small
        holds 'calls("tally_add") == 6'
    done
}

@test "tracewrap config gives flags for each compiler" {
    copy_small
    for CC in gcc clang; do
        export CC
        quietly $CC -Werror -O2 -flto $(tracewrap config --cflags) -c main.c tally.c
        quietly $CC -Werror -O2 -flto $(tracewrap config --ldflags) main.o tally.o $(tracewrap config --libs) -o app
        records
    done
    mpicc $(tracewrap config --mpi --cflags) $(tracewrap config --mpi --ldflags) \
        "$PROGRAMS/one_barrier.c" $(tracewrap config --mpi --libs) -o app
    mpi 1 ./app
    report
    holds 'at("main/MPI_Barrier").calls == 1'
    CC="no-such-cc -O2" run -2 tracewrap config --cflags
    same "$output" "tracewrap: cannot find the compiler no-such-cc -O2"
}

STRICT_COMPILERS=("gcc -std=c99" "clang -std=c99" "g++ -x c++ -std=c++98" "clang++ -x c++ -std=c++20")
STRICT=(-pedantic-errors -Wall -Wextra -Wshadow -Wconversion -Wundef -Werror)

@test "trace.h is strict C99 and C++" {
    for compiler in "${STRICT_COMPILERS[@]}"; do
        quietly tcc-wrap --trace-hooks=none $compiler "${STRICT[@]}" "$PROGRAMS/every_trace_call.c" -o app
        same "$(./app)" 7
        report
        holds 'at("setup").calls == 1' 'at("outer/inner").calls == 1'
    done
}

@test "-DTRACE_DISABLE needs no library, and leaves no variable unused" {
    for compiler in "${STRICT_COMPILERS[@]}"; do
        quietly $compiler "${STRICT[@]}" -DTRACE_DISABLE -I"$BUILD/include" "$PROGRAMS/every_trace_call.c" -o app
        same "$(./app)" 7
        lacks "$(nm app)" " trace_"
    done
}

@test "gfortran's procedures are named module::procedure" {
    gfortran "$PROGRAMS/fortran_module.f90" -o plain
    for way in "${WAYS[@]}"; do
        [[ $way == *gcc ]] || continue
        quietly tcc-wrap ${way/gcc/gfortran} -Wall -Werror "$PROGRAMS/fortran_module.f90" -o app
        TRACE_BUDGET=unlimited runs_as_plain
        report
        holds 'calls("physics::step") == 3' 'calls("physics::force") == 15000' 'calls("damping") == 15000'
    done
}

@test "a program links against a plain library that calls MPI, as mpicxx's own does" {
    echo '#include <mpi.h>
          int meet(void) { return MPI_Barrier(MPI_COMM_WORLD); }' >meet.c
    mpicc -fPIC -shared meet.c -o libmeet.so
    quietly tcc-wrap mpicxx -x c++ "$PROGRAMS/one_barrier.c" -x none -Wl,--no-as-needed ./libmeet.so -o app
    mpi 1 ./app
    report
    holds 'at("main/MPI_Barrier").calls == 1'
}
