#!/usr/bin/env bats
# tcc-wrap's command line, and how it answers build systems.
# shellcheck disable=SC2154 # bats sets $stderr

load support/common
load support/small

# answers_as COMPILER ARGUMENT...: the same output, errors and status with and without tcc-wrap.
answers_as() {
    local plain=0 wrapped=0
    "$@" <main.c >plain.out 2>plain.err || plain=$?
    tcc-wrap "$@" <main.c >app.out 2>app.err || wrapped=$?
    diff plain.out app.out
    diff plain.err app.err
    same "$wrapped" "$plain"
}

# refuses MESSAGE ARGUMENT...
refuses() {
    run -2 --separate-stderr tcc-wrap "${@:2}"
    same "$output" ""
    same "${#stderr_lines[@]}" 1
    contains "$stderr" "$1"
}

@test "probes get the compiler's own answers and status" {
    copy_small
    echo 'int main(void) { return nothing; }' >bad.c
    for compiler in gcc clang; do
        for probe in "" --version -v -dumpmachine -dumpversion -print-search-dirs -qversion \
            -print-prog-name=ld "-E main.c" "-M main.c" "-MM main.c" "-S -o - main.c" "-E -x c -" \
            "-dM -E -" "-fsyntax-only main.c" "-c bad.c" "-c missing.c" "-c -fno-such main.c"; do
            # shellcheck disable=SC2086 # several words
            answers_as "$compiler" $probe
        done
    done
}

@test "a source on standard input, or in a pipe, is read once and records" {
    copy_small
    quietly tcc-wrap gcc -I. tally.c -x c - -o app <main.c
    records
    quietly tcc-wrap --trace-headers gcc -I. tally.c -x c <(cat main.c) -o app
    records
}

@test "dependency files are the compiler's own" {
    copy_small
    gcc -MD -MF plain.d -c main.c
    tcc-wrap --trace-headers gcc -MD -MF app.d -c main.c
    diff plain.d app.d
}

@test "response files, and arguments with spaces and quotes, are passed on" {
    copy_small
    mv main.c "my main.c"
    printf '%s\r\n' '-c "my main.c"' '-o main.o @more.rsp' >compile.rsp
    cat >more.rsp <<'END'
"-DGREETING=\"it's  all\""
END
    echo 'main.o tally.c -o app' >link.rsp
    quietly tcc-wrap gcc @compile.rsp
    quietly tcc-wrap gcc @link.rsp
    GREETING="it's  all" records
    quietly tcc-wrap gcc '-DGREETING="a \"b\", c"' "my main.c" tally.c -o "my app"
    GREETING='a "b", c' records "./my app"
}

@test "an install path with spaces works" {
    copy_small
    mkdir "my tools"
    cp -r "$BUILD"/{bin,lib,include} "my tools"
    quietly "my tools/bin/tcc-wrap" gcc -include trace.h main.c tally.c -o app
    records
    eval "cc $("my tools/bin/tracewrap" config --cflags) -include trace.h -c main.c tally.c"
    eval "cc $("my tools/bin/tracewrap" config --ldflags) main.o tally.o -o app"
    records
}

@test "CC=tcc-wrap runs cc" {
    copy_small
    quietly make -s CC=tcc-wrap main.o tally.o
    quietly tcc-wrap main.o tally.o -o app
    records
}

@test "tcc-wrap-NAME runs NAME" {
    copy_small
    ln -s "$BUILD/bin/tcc-wrap" tcc-wrap-clang
    same "$(./tcc-wrap-clang --version)" "$(clang --version)"
    quietly ./tcc-wrap-clang main.c tally.c -o app
    records
}

@test "the wrapper wrapping itself records once" {
    copy_small
    mkdir links
    ln -s "$BUILD/bin/tcc-wrap" links/gcc
    ln -s "$BUILD/bin/tcc-wrap" links/tcc-wrap-gcc
    printf '#!/bin/sh\nexec tcc-wrap gcc "$@"\n' >links/mycc
    chmod +x links/mycc
    for compiler in "tcc-wrap gcc" gcc tcc-wrap-gcc mycc; do
        # shellcheck disable=SC2086 # several words
        PATH=$PWD/links:$PATH quietly tcc-wrap $compiler main.c tally.c -o app
        records
    done
}

@test "ccache, on either side or through links, records once" {
    copy_small
    export CCACHE_DIR=$PWD/cache
    mkdir ours theirs
    ln -s "$BUILD/bin/tcc-wrap" ours/gcc
    ln -s "$(command -v ccache)" theirs/gcc
    ccache gcc -c main.c tally.c
    for compiler in "tcc-wrap ccache gcc" "ccache tcc-wrap gcc" "env PATH=ours:theirs:$PATH gcc"; do
        for source in main.c tally.c; do
            # shellcheck disable=SC2086 # several words
            quietly timeout 60 $compiler -c $source
        done
        # shellcheck disable=SC2086
        quietly timeout 60 $compiler main.o tally.o -o app
        records
    done
}

@test "--trace-hooks=none leaves wrappers and samples" {
    copy_small
    quietly tcc-wrap --trace-hooks=none gcc main.c tally.c -o app
    records_locks
    holds 'calls("tally_add") == 0'
}

@test "--trace-wrap chooses the families" {
    copy_small
    quietly tcc-wrap --trace-wrap=mpi gcc main.c tally.c -o app
    runs_small
    holds '.locks == []' 'calls("tally_add") == 6'
    quietly tcc-wrap '--trace-wrap= MPI , Locks,' gcc main.c tally.c -o app
    records
}

@test "functions in headers get hooks with --trace-headers only, also under a directory named like a header" {
    mkdir my.hpc
    echo 'static int in_header(void) { return 0; }' >my.hpc/util.h
    printf '#include "util.h"\nint main(void) { return in_header(); }\n' >my.hpc/app.c
    tcc-wrap gcc my.hpc/app.c -o app
    ./app
    report
    holds 'called == {"main": 1}'
    tcc-wrap --trace-headers gcc my.hpc/app.c -o app
    ./app
    report
    holds 'called == {"main": 1, "main/in_header": 1}'
}

@test "TRACE_WRAP_FLAGS gives options, and the command line overrides them" {
    copy_small
    export TRACE_WRAP_FLAGS=$' --trace-hooks=NONE \t --trace-wrap="mpi, locks"\r\n'
    quietly tcc-wrap gcc main.c tally.c -o app
    records_locks
    holds 'calls("main") == 0'
    quietly tcc-wrap --trace-hooks=functions gcc main.c tally.c -o app
    records
}

@test "--trace-show prints a command that builds the program, and runs nothing" {
    copy_small
    command=$(tcc-wrap --trace-show gcc "-DGREETING=\"it's\"" main.c tally.c -o app)
    [ ! -e app ]
    sh -c "$command"
    GREETING="it's" records
}

@test "a --wrap list is expanded, with patterns and the program's own wrappers" {
    copy_small
    echo 'int __wrap_getpid(void) { return 7; } int getpid(void); int pid(void) { return getpid(); }' >own.c
    quietly tcc-wrap --trace-wrap=none gcc main.c tally.c own.c -o app \
        '-Wl,--wrap=pthread_mutex_lock,MPI_*,getpid,-z,now'
    records
    holds 'calls("pthread_join") == 0'
    contains "$(objdump --disassemble=pid app)" "<__wrap_getpid>"
}

@test "MPI is found by itself, or wrapped by a list" {
    tcc-wrap mpicc "$PROGRAMS/one_barrier.c" -o found
    tcc-wrap --trace-wrap=none mpicc "$PROGRAMS/one_barrier.c" '-Wl,--wrap=pthread_mutex_lock,MPI_*' -o listed
    # shellcheck disable=SC2046 # several words
    tcc-wrap gcc $(mpicc --showme:compile) "$PROGRAMS/one_barrier.c" $(mpicc --showme:link) -o by_hand
    for program in found listed by_hand; do
        mpi 2 ./$program
        report
        holds 'mpi("MPI_Barrier").calls == 2' 'calls("main") == 2'
        rm -r trace.out
    done
}

@test "the user's level of debug information is kept" {
    copy_small
    tcc-wrap gcc -g -c tally.c
    contains "$(readelf --debug-dump=info tally.o)" amount
    # shellcheck disable=SC2046 # several words
    gcc -g $(tracewrap config --cflags) -c tally.c
    contains "$(readelf --debug-dump=info tally.o)" amount
    tcc-wrap gcc -g0 -c tally.c
    same "$(readelf --debug-dump=info tally.o)" ""
}

@test "a compiler that rejects the hook flags gets one warning, wrappers and sampling" {
    copy_small
    cat >oldcc <<'END'
#!/bin/sh
case "$*" in *-finstrument* | *-mfentry*) echo "oldcc: unknown option" >&2; exit 1 ;; esac
exec gcc "$@"
END
    chmod +x oldcc
    for hooks in functions fentry; do
        run -0 tcc-wrap --trace-hooks=$hooks ./oldcc main.c tally.c -o app
        same "$output" "tcc-wrap: warning: oldcc rejects -finstrument-functions; building with wrappers and sampling only"
        records_locks
    done
    printf '#include "support/work.h"\nint main(void) { burn(0.1); }\n' >busy.c
    tcc-wrap ./oldcc -I"$ROOT/tests" busy.c -o busy
    ./busy
    report
    holds '.run.samples > 5' 'calls("main") == 0'
}

@test "--help names every option, and --version both programs" {
    run -0 tcc-wrap --help
    for option in hooks headers filter wrap show; do
        contains "$output" "--trace-$option"
    done
    run -0 tcc-wrap --version
    same "${lines[0]}" "$(cc --version | head -n 1)"
    contains "${lines[-1]}" "tcc-wrap (tracewrap) "
}

@test "a bad option gets one message" {
    refuses "nothing to compile"
    refuses "nothing to compile" --trace-show
    refuses "no option --trace-hook;" --trace-hook=none gcc -c a.c
    refuses '"all": it takes functions|calls|fentry|none' --trace-hooks=all gcc -c a.c
    refuses "--trace-hooks needs a value" --trace-hooks fentry gcc -c a.c
    refuses "--trace-filter needs a value" --trace-filter= gcc -c a.c
    refuses "--trace-show takes no value" --trace-show=yes gcc -c a.c
    refuses 'does not take "lock"' --trace-wrap=mpi,lock gcc -c a.c
    refuses "--wrap=NOPE_* matches none" gcc a.o '-Wl,--wrap=NOPE_*'
    TRACE_WRAP_FLAGS=-O2 refuses "no option -O2 in TRACE_WRAP_FLAGS" gcc -c a.c
    run -127 tcc-wrap no-such-cc -c a.c
    same "$output" "tcc-wrap: cannot run the compiler no-such-cc: No such file or directory"
}
