#!/usr/bin/env bats
# Each call reaches the definition that it would have reached without tracewrap.

load support/common
load support/mpi

MODULES=$PROGRAMS/binding

# team_module NAME: NAME.so, with a renamed libgomp of its own, as Python's packages have.
team_module() {
    [[ -e team.o ]] || gcc -O2 -g -fopenmp -fPIC -c "$MODULES/team_module.c" -o team.o
    LC_ALL=C sed "s/libgomp\.so\.1/libgom$1.so.1/" "$(gcc -print-file-name=libgomp.so.1)" >"libgom$1.so.1"
    gcc -shared team.o "./libgom$1.so.1" -Wl,-rpath,"$PWD" "${@:2}" -o "$1.so"
}

# preloaded_as_plain ARGUMENT...
preloaded_as_plain() {
    local expected
    expected=$(./plain "$@")
    same "$(tracewrap run -- ./plain "$@")" "$expected"
    report
}

@test "modules with a libgomp each keep it, and all are measured" {
    build_plain binding/loads_locally.c -ldl
    team_module a
    team_module b -Wl,-z,now
    team_module c -Wl,--hash-style=sysv
    same "$(tracewrap run --mode off -- ./plain ./a.so ./b.so)" $'273\n273'
    preloaded_as_plain ./a.so ./b.so ./c.so ./a.so
    holds '.run.warnings == []' '[.openmp[].instances] | add == 4' '[.openmp[].threads] | unique == [3]' \
        'calls("omp_set_lock") == 12'
}

@test "a runtime that is unloaded gives up its wrappers, and one too many is named" {
    build_plain binding/loads_locally.c -ldl
    for name in a b c d e f g; do team_module $name; done
    preloaded_as_plain '!./'{a,b,c,d,e,f,g}.so ./g.so
    holds '.run.warnings == []' '[.openmp[].instances] | add == 1'
    preloaded_as_plain ./{a,b,c,d,e,f,g}.so
    holds '[.openmp[].instances] | add == 6' \
        '.run.warnings | length == 1 and (.[0] | test("libgomg.so.1 are not recorded"))'
}

@test "libgomp beside libomp, in either order, and in a rebuilt program" {
    team_module a
    clang -O2 -fopenmp -fPIC -shared "$MODULES/team_module.c" -o llvm.so
    build_plain binding/loads_locally.c -ldl
    preloaded_as_plain ./a.so ./llvm.so
    holds '[.openmp[].instances] | add == 2'
    preloaded_as_plain ./llvm.so ./a.so
    holds '[.openmp[].instances] | add == 2'
    for needed in --as-needed --no-as-needed; do
        build_plain binding/loads_locally.c -ldl -Wl,$needed -fopenmp
        build binding/loads_locally.c -ldl -Wl,$needed -fopenmp
        runs_as_plain '?GOMP_parallel' ./a.so ./llvm.so
        report
        holds '[.openmp[].instances] | add >= 1'
    done
}

@test "a libgomp that is linked from its archive stays so, and is measured" {
    build preload/parallel_sum.c -fopenmp -Wl,-Bstatic -lgomp -Wl,-Bdynamic,--as-needed
    lacks "$(readelf -d app)" libgomp
    same "$(./app)" 6
    report
    holds '[.openmp[].instances] == [3]'
}

@test "a library that is loaded unnoticed is left alone, and named" {
    build_plain binding/loads_locally.c -ldl -pg -rdynamic
    team_module a
    preloaded_as_plain ./a.so
    holds '.openmp == []' '.run.warnings | any(test("libgoma.so.1 are not recorded"))'
}

@test "names that a program lacks are still not found" {
    build_plain binding/loads_locally.c -ldl
    echo 'int MPI_Init(void) __attribute__((weak)), omp_test_lock(void) __attribute__((weak));
        long answer(void) { return !!MPI_Init + !!omp_test_lock; }' | gcc -fPIC -shared -x c - -o weak.so
    preloaded_as_plain '?'{MPI_Init,PMPI_Send,mpi_init_,GOMP_parallel,omp_set_lock} ./weak.so
}

@test "nor are they in a program that has MPI's wrappers linked in" {
    use openmpi
    echo 'void mpi_send_f08ts_(void) __attribute__((weak)); long answer(void) { return !!mpi_send_f08ts_; }' |
        gcc -fPIC -shared -x c - -o weak.so
    tcc-wrap mpicc.openmpi -rdynamic "$MODULES/loads_locally.c" -Wl,--no-as-needed ./weak.so -lmpi_mpifh -ldl -o app
    same "$(./app '?mpi_send_' '?mpi_send_f08_' ./weak.so)" $'mpi_send_ found\nmpi_send_f08_ missing\n0'
}

@test "modules with an MPI each, and one with a serial stand-in, keep them" {
    use openmpi
    use mpich
    export OMPI_MCA_btl=self OMPI_MCA_pml=ob1 OMPI_MCA_ess_singleton_isolated=1 UCX_TLS=self
    build_plain binding/loads_locally.c -ldl
    for mpi in openmpi mpich; do mpicc.$mpi -fPIC -shared "$MODULES/mpi_module.c" -o $mpi.so; done
    echo 'long MPI_Allreduce(long a) { return a + 1; } long answer(void) { return MPI_Allreduce(40); }' |
        gcc -fPIC -shared -x c - -o serial.so
    preloaded_as_plain ./serial.so ./mpich.so ./openmpi.so ./serial.so
    holds 'mpi("MPI_Allreduce").calls == 1' \
        '.run.warnings | any(test("libmpi.so.* are not recorded: the process has another MPI"))'
}
