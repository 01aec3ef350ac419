#!/usr/bin/env bats
# An installation, and the ways in which other tools find it. slow/packages.bats has `make install`.
load support/common
load support/installed

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    "$ROOT/mk/install.sh" install "" first "$BUILD"
    export PREFIX=$PWD/moved
    mv first "$PREFIX"
}

@test "a tree that was moved, to a path with a space, works" {
    cp -a "$PREFIX" "my tools"
    use "$PWD/my tools"
    threaded_job
    job_that_was_not_rebuilt
    contains "$(tcc-wrap --trace-show mpicc app.c)" "my tools/lib/libtracewrap-"
    lacks "$(tcc-wrap --trace-show mpicc app.c; tracewrap config)" "$BUILD"
}

@test "other packages' headers in the prefix stay out of sight" {
    cp -a "$PREFIX" crowded
    touch crowded/include/neighbour.h
    crowded/bin/tcc-wrap gcc -c -x c - <<<'#include <trace.h>'
    run -1 crowded/bin/tcc-wrap gcc -c -x c - <<<'#include <neighbour.h>'
}

@test "DESTDIR is not part of what is installed, and uninstalling leaves only what was there" {
    mkdir -p stage/opt/bin
    touch stage/opt/bin/neighbour
    "$ROOT/mk/install.sh" install stage /opt/ "$BUILD"
    for file in libtracewrap.a libtracewrap-preload.so; do
        same "$(strings stage/opt/lib/$file | grep _gdb.py)" /opt/share/tracewrap/tracewrap_gdb.py
    done
    "$ROOT/mk/install.sh" uninstall stage /opt
    same "$(find stage -type f -o -name '*tracewrap*')" stage/opt/bin/neighbour
    run -2 "$ROOT/mk/install.sh" uninstall stage /opt
    contains "$output" "not installed in stage/opt"
}

@test "a prefix may start with ~, and one that cannot be written gets a message" {
    # shellcheck disable=SC2088 # as some shells leave it
    HOME=$PWD "$ROOT/mk/install.sh" install "" "~/sw" "$BUILD"
    [[ -x sw/bin/tcc-wrap ]]
    touch file
    run -2 "$ROOT/mk/install.sh" install "" file/sw "$BUILD"
    contains "$output" "Cannot write to $PWD/file/sw"
}

@test "pkg-config gives flags for threads and for MPI" {
    use "$PREFIX"
    same "tracewrap $(pkg-config --modversion tracewrap)" "$(tracewrap --version)"
    # shellcheck disable=SC2046 # several words
    gcc -O2 "$ROOT/examples/word_count/word_count.c" $(pkg-config --cflags --libs tracewrap) -o app
    ./app
    found_the_lock
    # shellcheck disable=SC2046 # several words
    mpicc.openmpi -O2 "$ROOT/examples/stencil/stencil.c" $(pkg-config --cflags --libs tracewrap-openmpi) -o app
    mpi 1 ./app
    report
    holds 'any(.mpi.calls[]; .name == "MPI_Allreduce" and .calls == 150)' 'calls("relax") == 150'
}

@test "CMake instruments targets with one call, follows a filter, and can leave tracewrap out" {
    use "$PREFIX"
    cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.11)
project(words C)
find_package(tracewrap 0.1 REQUIRED)
add_library(words STATIC "$ROOT/examples/word_count/word_count.c")
add_executable(app regions.c)
target_link_libraries(app words pthread)
tracewrap_instrument(app words OPTIONS --trace-filter=app.filter)
END
    printf '#include <trace.h>\nvoid unused(void);\nvoid unused(void) { trace_mark("x"); }\n' >regions.c
    touch app.filter
    cmake -B out >/dev/null
    cmake --build out
    out/app
    found_the_lock
    echo read_document >app.filter
    cmake --build out
    out/app
    report
    holds 'calls("main") == 1' 'all(.functions[]; .name != "read_document" or (.timed | not))'
    cmake -B out -DTRACEWRAP=OFF >/dev/null
    cmake --build out
    TRACE_OUTPUT=nothing out/app
    [[ ! -e nothing ]]
}

@test "the set-up script sets three paths, once, in bash and zsh" {
    for shell in bash zsh; do
        # shellcheck disable=SC2016 # for the inner shell
        env -i PATH=/usr/bin P="$PREFIX" $shell -fuc 'env >before; . $P/share/tracewrap/setup.sh
            . $P/share/tracewrap/setup.sh; env >after; true'
        same "$(comm -13 <(sort before) <(sort after))" \
            "MANPATH=$PREFIX/share/man:"$'\n'"PATH=$PREFIX/bin:/usr/bin"$'\n'"PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig"
    done
    run -1 dash -c ". $PREFIX/share/tracewrap/setup.sh"
    contains "$output" "needs bash or zsh"
}

@test "the module loads, also through a link, and unloads" {
    mkdir -p site/tracewrap
    ln -s "$PREFIX"/share/modulefiles/tracewrap/* site/tracewrap
    for modules in "$PREFIX/share/modulefiles" "$PWD/site"; do
        # shellcheck disable=SC2016 # for the inner shell
        run -0 env -i PATH=/usr/bin M="$modules" bash -ec '. /usr/share/modules/init/bash; module use "$M"
            module load tracewrap; command -v tcc-wrap; man -w tracewrap; pkg-config --variable=pcfiledir tracewrap
            module unload tracewrap; echo "$PATH ${PKG_CONFIG_PATH-}."'
        same "$(xargs <<<"$output")" \
            "$PREFIX/bin/tcc-wrap $PREFIX/share/man/man1/tracewrap.1 $PREFIX/lib/pkgconfig /usr/bin ."
    done
}

# offers FUNCTION WORD...: what bash would complete the last word to.
offers() {
    # shellcheck disable=SC2034 # the function reads them
    local COMP_WORDS=("${@:2}") COMP_CWORD=$(($# - 2))
    "$1"
    echo "${COMPREPLY[*]}"
}

@test "bash completes commands, options and their values" {
    # shellcheck source=share/completion.bash
    . "$PREFIX/share/bash-completion/completions/tracewrap"
    same "$(offers _tracewrap tracewrap e)" "export events"
    same "$(offers _tracewrap tracewrap report --t)" "--tree --top --thread --to"
    same "$(offers _tracewrap tracewrap export --o)" --output
    same "$(offers _tracewrap tracewrap export --format p)" "perfetto pprof"
    same "$(offers _tracewrap tracewrap export --format = s)" sqlite
    same "$(offers _tracewrap tracewrap run -- ./app --t)" ""
    same "$(offers _tcc_wrap tcc-wrap --trace-h)" "--trace-hooks= --trace-headers"
    same "$(offers _tcc_wrap tcc-wrap --trace-hooks =)" "functions calls fentry none"
    same "$(offers _tcc_wrap tcc-wrap --trace-filter =)" ""
}

@test "zsh completes them at a terminal" {
    cat >type.zsh <<'END'
zmodload zsh/zpty
zpty shell zsh -fi
zpty -w shell 'bindkey -e; autoload compinit; compinit -uD; . $PREFIX/share/tracewrap/setup.sh'
zpty -w shell $'tracewrap exp\t--form\tperf\t\001 echo \005>typed; exit'
zpty -r shell >screen
END
    timeout 60 zsh -f type.zsh || true
    same "$(cat typed)" "tracewrap export --format perfetto" || fail "$(cat -v screen)"
}

@test "the man pages have every command, option, setting and function" {
    use "$PREFIX"
    local word page
    page=$(MANWIDTH=200 LC_ALL=C man tracewrap tcc-wrap tracewrap-settings trace_push)
    for word in $(grep -ohE '\{"[a-z-]+", ("[^"]*"|[a-z]+), \.(flag|text|number)' "$ROOT"/tools/tracewrap/cli/*.c | sed 's/{"\([^"]*\).*/--\1/') \
        $(grep -ohE '"(--trace-[a-z]+|TRACE_[A-Z_]+)"' "$ROOT"/{tools/tcc-wrap/options,src/common/settings}.c | tr -d '"') \
        $(grep -oE 'define trace_[a-z_]+' "$ROOT/include/trace.h" | cut -c 8-) "tracewrap filter" TRACE_SCOPE; do
        contains "$page" "$word"
    done
}

@test "an include that points up, or comes round, is caught" {
    mkdir -p tree/src/core tree/tools/tracewrap/read
    echo '#include "output/file.h"' >tree/src/core/thread.h
    "$ROOT/mk/check_includes.sh" tree
    local header
    for header in output/file.h profile/model.h; do
        echo "#include \"$header\"" >tree/tools/tracewrap/read/reader.c
        run -1 "$ROOT/mk/check_includes.sh" tree
        contains "$output" "tools/tracewrap/read/reader.c may not include $header"
    done
    echo '#include "output/format.h"' >tree/tools/tracewrap/read/reader.c
    echo '#include "core/b.h"' >tree/src/core/a.h
    echo '#include "core/a.h"' >tree/src/core/b.h
    run -1 "$ROOT/mk/check_includes.sh" tree
    contains "$output" core/a.h
}
