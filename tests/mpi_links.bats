#!/usr/bin/env bats
# How the MPI wrappers get into a program, and how its ranks find their run.
load support/common
load support/mpi

SOLVER=$PROGRAMS/mpi/solver_library.c
SOLVED='[.mpi.calls[] | [.name, .calls, .bytes_sent]] | sort ==
    [["MPI_Allreduce", 6, 24], ["MPI_Finalize", 2, 0], ["MPI_Init", 2, 0]]'

build_empty() {
    echo 'int main(void) { return 0; }' | tcc-wrap gcc -x c - -o app
}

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

@test "the wrappers of another MPI are refused" {
    use mpich
    mkdir -p prefix/lib/tracewrap
    cp -r "$BUILD"/{bin,include} prefix
    cp "$BUILD"/lib/libtracewrap{,-openmpi}.a prefix/lib
    cp "$BUILD"/lib/tracewrap/openmpi* prefix/lib/tracewrap
    run -2 prefix/bin/tcc-wrap mpicc.mpich "$PROGRAMS/one_barrier.c"
    contains "$output" 'has wrappers only for libmpi.so'
    contains "$output" 'make MPICC='
    prefix/bin/tcc-wrap --trace-wrap=locks mpicc.mpich "$PROGRAMS/one_barrier.c"
    run -1 mpicc.openmpi "$PROGRAMS/one_barrier.c" -Wl,--wrap=MPI_Barrier \
        "$BUILD"/lib/libtracewrap{-mpich,}.a
    contains "$output" MPIR_Dup_fn
}

@test "MPICC says which MPI to build for" {
    use mpich
    run -0 make -C "$ROOT" -n BUILD="$PWD/build" MPICC=mpicc.mpich
    contains "$output" libtracewrap-mpich.a
    lacks "$output" libtracewrap-openmpi.a
    run -2 make -C "$ROOT" -n BUILD="$PWD/build" MPICC=gcc
    contains "$output" 'MPICC=gcc cannot compile'
}

@test "Hydra: one run for each launch, over two proxies, also when its port was used before" {
    use mpich
    build_empty
    # The port is mpiexec's own choice unless its range has only one.
    export MPIEXEC_PORT_RANGE=$((20000 + $$ % 10000)):$((20000 + $$ % 10000))
    for expected in 1 2; do
        mpirun.mpich -launcher fork -hosts 127.0.0.1,localhost -iface lo -n 4 sh -c './app; true' >app.out
        same "$(runs)" $expected
        report
        holds '[.processes[].rank] | sort == [0, 1, 2, 3]'
    done
}

# step [VARIABLE=VALUE...]: two tasks, with the variables that srun sets.
step() {
    for task in 0 1; do
        env SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2 SLURM_PROCID=$task "$@" ./app >app.out
    done
}

@test "Slurm: one run for each step and each requeue, and for each program of a shell" {
    build_empty
    step
    same "$(runs)" 1
    report
    holds '[.processes[].rank] | sort == [0, 1]'
    step SLURM_STEP_ID=1
    step SLURM_JOB_ID=8
    step PMIX_NAMESPACE=slurm.pmix.7.0 SLURM_RESTART_COUNT=1
    step PMIX_NAMESPACE=slurm.pmix.7.0 SLURM_RESTART_COUNT=2
    same "$(runs)" 5
    step SLURM_STEP_ID=4294967290
    step SLURM_STEP_ID=2 SLURM_PTY_PORT=1
    same "$(runs)" 9
}
