#!/usr/bin/env bats
# tracewrap filter, and --trace-filter.
# shellcheck disable=SC2154 # bats sets $stderr

load support/common
load support/small

# Nothing is retired for its cost, so whatever goes untimed is the filter's doing.
run_unlimited() {
    rm -rf trace.out
    TRACE_BUDGET=unlimited ./app >app.out
    report
}

# rebuild_from_a_run PROGRAM
rebuild_from_a_run() {
    build "$1"
    run_unlimited
    mv app.out first.out
    tracewrap filter >./filter
    TRACE_WRAP_FLAGS=--trace-filter=filter quietly build "$1"
    run_unlimited
    diff first.out app.out
}

# hooks_in SYMBOL: how many entry hooks ./app has in that function. An inline one calls a stub.
hooks_in() {
    objdump --disassemble="$1" app | awk '/^[0-9a-f]+ <.*>:/ { found = 1 }
        /<__cyg_profile_func_enter/ { n++ }
        /\t(call|bl)[ \t].*\+0x/ {
            stub = "objdump -d app --start-address=0x" $(NF - 1) " --stop-address=$((0x" $(NF - 1) " + 6))"
            n += system(stub " | grep -q __tracewrap_enter") == 0
        }
        END { if (found) print n + 0 }'
}

only_add_particles_is_timed() {
    holds 'called == {"main": 1, "main/add_particles": 3}'
}

@test "a run gives a readable filter of its short, hot functions" {
    build short_similar_names.c
    run_unlimited
    run -0 tracewrap filter
    same "$(awk '!/^#/ && NF { print $1, $2 }' <<<"$output" | sort)" $'function add\nfunction halve'
    contains "$output" --trace-filter=
    contains "$output" "retired at their first call"
    may_retry 'one turn without the CPU takes longer than all these calls'
    holds_time 'fn("halve") | .inclusive_s / .calls < 30e-9'
    grep -E '^function halve +# [0-9,]+ calls, too short to time$' <<<"$output"
}

@test "leaving out add does not lose add_particles" {
    rebuild_from_a_run short_similar_names.c
    only_add_particles_is_timed
    same "$(hooks_in halve)" 0
    same "$(hooks_in add)" 1
    holds 'fn("add").retired'
}

@test "Clang's functions are retired at their first call" {
    COMPILER=clang rebuild_from_a_run short_similar_names.c
    only_add_particles_is_timed
}

@test "fentry's functions are retired at their first call" {
    [[ $(uname -m) == x86_64 ]] || skip "fentry needs x86-64"
    HOOKS=fentry rebuild_from_a_run short_similar_names.c
    only_add_particles_is_timed
}

@test "one overload, operators, templates and lambdas are left out exactly" {
    for compiler in clang gcc; do
        COMPILER=$compiler LEVEL=-O0 rebuild_from_a_run short_overloads.cpp
        holds '[.functions[] | select(.calls > 0 and (.file // "" | endswith(".cpp"))) | [.name, .calls]]
            | sort == [["geo::Vec::at(double) const", 3], ["main", 1]]'
    done
    for symbol in _ZNK3geo3Vec6lengthEv _ZNK3geo3VecixEi _ZN3geo5twiceIiEET_S1_ \
        "$(nm app | grep -o '_ZN12_GLOBAL__N_1L\?6hiddenEi')"; do
        same "$symbol $(hooks_in "$symbol")" "$symbol 0"
    done
}

@test "a C++ name without parameters stands for all its overloads" {
    echo 'geo::Vec::at' >filter
    TRACE_WRAP_FLAGS=--trace-filter=filter build short_overloads.cpp
    run_unlimited
    holds 'calls("geo::Vec::at(double) const") + calls("geo::Vec::at(int) const") == 0' \
        'calls("geo::Vec::length() const") == 20000'
}

@test "Fortran procedures are left out" {
    tcc-wrap gfortran "$PROGRAMS/fortran_module.f90" -o app
    run_unlimited
    tracewrap filter >./filter
    quietly tcc-wrap --trace-filter=filter gfortran "$PROGRAMS/fortran_module.f90" -o app
    run_unlimited
    holds 'calls("physics::step") == 3' 'calls("physics::force") + calls("damping") == 0'
    same "$(hooks_in __physics_MOD_force) $(hooks_in damping_)" "0 0"
}

@test "thousands of names are all left out" {
    seq -f 'a_function_whose_name_is_long_enough_to_fill_a_command_line_%g_' 2500 >filter
    {
        sed 's/.*/void &(void) {}/' filter
        echo 'void kept(void) {} int main(void) { kept();'
        sed 's/$/();/' filter
        echo '}'
    } >many.c
    quietly tcc-wrap --trace-filter=filter gcc many.c -o app
    run_unlimited
    holds 'called == {"main": 1, "main/kept": 1}'
}

@test "a filter reads the same with CRLF, a BOM, comments, blank lines and other spellings" {
    copy_small
    shown() { tcc-wrap --trace-filter=filter --trace-show gcc main.c tally.c -o app; }
    printf 'function worker\nfile tally.c\n' >filter
    expected=$(shown)
    contains "$expected" exclude-function-list=worker
    for text in '\xef\xbb\xbffunction worker\r\nfile tally.c\r\n' 'worker\rtally.c' \
        '# why\n\n \t\n  FUNCTION\tworker  # hot\n\nFile: ./tally.c \n#function main' \
        'function "worker"\nfile "tally.c"\n'; do
        printf '%b' "$text" >filter
        same "$(shown)" "$expected"
    done
}

@test "a C function may be written with parentheses" {
    printf 'add()\nfunction halve ()\n' >filter
    TRACE_WRAP_FLAGS=--trace-filter=filter build short_similar_names.c
    run_unlimited
    only_add_particles_is_timed
}

@test "a file or a directory is left out, and not one with a name like it" {
    copy_small
    mkdir lib
    mv tally.c lib
    mv main.c my_tally.c
    for entry in tally.c "file lib/" "file $PWD/lib/tally.c"; do
        echo "$entry" >filter
        for compiler in gcc clang; do
            tcc-wrap --trace-filter=filter $compiler -I. -c my_tally.c
            tcc-wrap --trace-filter=filter $compiler -I. -c lib/tally.c
            tcc-wrap --trace-filter=filter $compiler my_tally.o tally.o -o app
            records_locks
            holds 'calls("worker") == 1' 'calls("tally_add") == 0'
        done
    done
}

@test "a header is left out, and not one with a name like it" {
    mkdir include
    echo 'static int unwanted(void) { return 0; }' >include/util.h
    echo 'static int wanted(void) { return 0; }' >include/myutil.h
    printf '#include "%s"\n' util.h myutil.h >app.c
    echo 'int main(void) { return wanted() + unwanted(); }' >>app.c
    {
        echo util.h
        seq -f 'file some/other/source_%g.c' 10000
    } >filter
    quietly tcc-wrap --trace-headers --trace-filter=filter gcc -Iinclude app.c -o app
    run_unlimited
    holds 'called == {"main": 1, "main/wanted": 1}'
}

@test "a filter works in a shared library, and under -Werror and each linker" {
    copy_small
    echo tally_add >filter
    for linker in bfd gold lld mold; do
        flags=(--trace-filter=filter clang -std=gnu99 -I. -Werror "-fuse-ld=$linker" "-Wl,--gc-sections")
        quietly tcc-wrap "${flags[@]}" -fPIC -shared tally.c -o libtally.so
        quietly tcc-wrap "${flags[@]}" main.c ./libtally.so -o app
        records_locks
        holds 'calls("worker") == 1' 'calls("tally_add") == 0'
    done
}

@test "a filter does not cost the program its branch protection" {
    [[ $(uname -m) == x86_64 ]] || skip "the flag and the note are x86-64's"
    echo tally_add >filter
    echo 'int main(void) { return 0; }' >empty.c
    tcc-wrap --trace-filter=filter gcc empty.c -Wl,-z,cet-report=warning 2>warnings
    contains "$(<warnings)" 'missing IBT' # the start files
    same "$(grep -c 'tcc-wrap-[0-9]*/' warnings)" 0
}

@test "trace.mk takes a filter" {
    cp "$PROGRAMS/short_similar_names.c" app.c
    printf 'add\nhalve\n' >"my filter"
    printf 'CPPFLAGS = -I%s/tests\napp: app.o\ninclude %s/share/tracewrap/trace.mk\n' "$ROOT" "$BUILD" >Makefile
    quietly make -s TRACE_WRAP_FLAGS="--trace-filter='my filter'"
    run_unlimited
    only_add_particles_is_timed
    same "$(hooks_in halve)" 0
}

@test "a bad filter gets one message that names the cause" {
    copy_small
    refused() {
        run -2 tcc-wrap --trace-filter="$1" gcc -c main.c
        same "${#lines[@]}" 1
        contains "$output" "$2"
    }
    refused missing "cannot read the filter missing: No such file"
    refused . "is not a text file"
    printf 'add\n\nvec_*\n' >filter
    refused filter "line 3: wildcards are not supported"
    printf 'add, halve\n' >filter
    refused filter "line 1: expected one name on a line"
    printf 'a\0d\0d\0' >filter
    refused filter UTF-16
}
