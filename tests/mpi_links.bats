#!/usr/bin/env bats
# How the MPI wrappers get into a program.
load support/common
load support/mpi

SOLVER=$PROGRAMS/mpi/solver_library.c
SOLVED='[.mpi.calls[] | [.name, .calls, .bytes_sent]] | sort ==
    [["MPI_Allreduce", 6, 24], ["MPI_Finalize", 2, 0], ["MPI_Init", 2, 0]]'

library_and_tool() {
    "mpicc.$MPI" -shared -fPIC "$SOLVER" -o libsolver.so
    "mpicc.$MPI" -shared -fPIC "$PROGRAMS/mpi/counting_tool.c" -o tool.so
    for linker; do
        mpi_build solver_library.c -DPROGRAM ./libsolver.so "-fuse-ld=$linker" \
            -Wl,--exclude-libs,ALL,--gc-sections,--as-needed
        launch 2 env LD_PRELOAD=./tool.so ./app
        holds "$SOLVED"
        same "$(grep -c tool app.out)" 6
    done
}
@test "Open MPI: a plain library's calls are seen, and a preloaded tool gets them too" {
    use openmpi
    library_and_tool bfd lld
}
@test "MPICH: a plain library's calls are seen, and a preloaded tool gets them too" {
    use mpich
    library_and_tool bfd gold mold
}

@test "a PMPI tool that is linked into the program gets every call" {
    use mpich
    mpicc.mpich -c "$PROGRAMS/mpi/counting_tool.c"
    ar rc libtool.a counting_tool.o
    gcc -DPROGRAM -c "$SOLVER" -o main.o
    mpi_build solver_library.c main.o libtool.a
    launch 2 ./app
    holds 'mpi("MPI_Allreduce").calls == 6'
    same "$(grep -c tool app.out)" 6
}

@test "a rebuilt library counts each call once, whether or not its program links MPI" {
    use mpich
    tcc-wrap mpicc.mpich -shared -fPIC -Wl,-z,defs "$SOLVER" -o libsolver.so
    for compiler in gcc mpicxx.mpich; do
        tcc-wrap $compiler -x c -DPROGRAM "$SOLVER" -x none ./libsolver.so -o app
        launch 2 ./app
        holds "$SOLVED" 'at("main/solve/MPI_Allreduce").calls == 6'
    done
}

@test "trace.mk picks MPICH's wrappers" {
    use mpich
    cp "$PROGRAMS/one_barrier.c" app.c
    printf '%s\n' 'CC = mpicc.mpich' 'app: app.o' "include $BUILD/share/tracewrap/trace.mk" >Makefile
    make -s
    launch 2 ./app
    holds 'at("main/MPI_Barrier").calls == 2'
}

@test "a link by hand with the wrappers of another MPI fails" {
    use mpich
    run -1 mpicc.openmpi "$PROGRAMS/one_barrier.c" -Wl,--wrap=MPI_Barrier \
        "$BUILD"/lib/libtracewrap{-mpich,}.a
    contains "$output" MPIR_Dup_fn
}

@test "MPICC says which MPIs to build for, two of one family too" {
    use mpich
    mkdir other
    cp "$(sh "$ROOT/mk/probe_mpi.sh" includes mpicc.mpich | cut -d ' ' -f 2)"/*.h other
    printf '#!/bin/sh\nexec gcc -I%s "$@"\n' "$PWD/other" >other/mpicc
    chmod +x other/mpicc
    run -0 make -C "$ROOT" -n BUILD="$PWD/build" MPICC="mpicc.mpich $PWD/other/mpicc mpicc.mpich" mpi-wrappers
    same "$(grep -o 'libtracewrap-[a-z0-9-]*\.a' <<<"$output" | sort -u | xargs)" 'libtracewrap-mpich-2.a libtracewrap-mpich.a'
    run -2 make -C "$ROOT" -n BUILD="$PWD/build" MPICC='mpicc.mpich gcc'
    contains "$output" 'MPICC=gcc cannot compile'
}

@test "an MPI is known by what it defines, and a stand-in of the same name is not one" {
    use mpich
    ln -s "$(head -n 1 "$BUILD/lib/tracewrap/mpich.mpi")" libvendor_gnu.so
    for flags in '-lvendor_gnu' '-Wl,-l,vendor_gnu' '-l:libvendor_gnu.so' libvendor_gnu.so; do
        contains "$(tcc-wrap --trace-show gcc app.o -L. $flags)" mpich-exports.o
    done
    echo 'int MPI_Init(void) { return 0; }' | gcc -x c - -shared -o libmpi.so
    head -c 3000 libvendor_gnu.so >libcut.so
    lacks "$(tcc-wrap --trace-show gcc app.o -L. -lmpi -lcut)" exports.o
    run -2 tcc-wrap --trace-build-mpi=libmpi.so
    contains "$output" 'is not an MPI library'
}

@test "an MPI with a known soname and other functions does not get those wrappers" {
    use openmpi
    echo 'int PMPI_Comm_rank(void) { return 0; }' | gcc -x c - -shared -Wl,-soname,libmpi.so.40 -o libmpi.so
    run -2 tcc-wrap gcc app.o -L. -lmpi
    contains "$output" "No mpicc that was found links $PWD/libmpi.so"
    contains "$output" 'leave mpi out of --trace-wrap'
    XDG_CACHE_HOME=/dev/null run -2 tcc-wrap gcc app.o -L. -lmpi
    contains "$output" 'set XDG_CACHE_HOME'
    lacks "$(tcc-wrap --trace-show --trace-wrap=locks gcc app.o -L. -lmpi)" exports.o
}
