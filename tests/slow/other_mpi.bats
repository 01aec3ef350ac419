#!/usr/bin/env bats
# An MPI for which no wrappers are installed. It is MPICH under another soname, as a vendor's would be.
load ../support/common
load ../support/mpi

@test "its wrappers are built once under make -j, and serve trace.mk, CMake and tracewrap run" {
    use mpich
    local vendor="$PWD/the vendor's" library soname
    export XDG_CACHE_HOME="$PWD/my cache"
    library=$(head -n 1 "$BUILD/lib/tracewrap/mpich.mpi")
    soname=$(sed -n '2s/-[0-9]*$//p' "$BUILD/lib/tracewrap/mpich.mpi")
    mkdir -p "$vendor/lib"
    sed "s/$soname/${soname/mpi/xyz}/" "$library" >"$vendor/lib/${soname/mpi/xyz}"
    ln -s "${soname/mpi/xyz}" "$vendor/lib/libxyz.so"
    ln -s "$(sh "$ROOT/mk/probe_mpi.sh" includes mpicc.mpich | cut -d ' ' -f 2)" "$vendor/include"
    export CPATH=$vendor/include LD_LIBRARY_PATH=$vendor/lib:${library%/*}
    cp "$PROGRAMS/one_barrier.c" app.c

    gcc app.c -L"$vendor/lib" -lxyz -o plain
    launch 2 tracewrap run -- ./plain
    holds "warns(\"tcc-wrap --trace-build-mpi=$vendor/lib/${soname/mpi/xyz}\")" 'calls("MPI_Barrier") == 0'

    for program in one two three; do cp app.c $program.c; done
    printf '%s\n' "LDLIBS = -L\"$vendor/lib\" -lxyz" 'all: one two three' >Makefile
    make -s -j3 CC='tcc-wrap gcc' 2>errors || fail "$(<errors)"
    same "$(grep -c 'building wrappers' errors) $(wc -l <errors)" '1 1'
    launch 2 ./three
    holds 'at("main/MPI_Barrier").calls == 2'
    launch 2 tracewrap run -- ./plain
    holds 'calls("MPI_Barrier") == 2' 'warns("wrappers") | not'
    contains "$(tcc-wrap --trace-build-mpi="$vendor/lib/libxyz.so" 2>&1)" "$XDG_CACHE_HOME/tracewrap/"

    echo "include $BUILD/share/tracewrap/trace.mk" >>Makefile
    same "$(make -s app 2>&1)" ''
    launch 2 ./app
    holds 'at("main/MPI_Barrier").calls == 2'

    printf '%s\n' 'cmake_minimum_required(VERSION 3.13)' 'project(app C)' 'find_package(tracewrap REQUIRED)' \
        'add_executable(app app.c)' "target_link_libraries(app \"$vendor/lib/libxyz.so\")" \
        'tracewrap_instrument(app)' >CMakeLists.txt
    cmake -G Ninja -B cmake -DCMAKE_PREFIX_PATH="$BUILD" -DCMAKE_SKIP_RPATH=ON >/dev/null
    ninja -C cmake
    launch 2 cmake/app
    holds 'at("main/MPI_Barrier").calls == 2'
}
