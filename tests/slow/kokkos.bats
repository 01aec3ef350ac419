#!/usr/bin/env bats
# Kokkos, as Debian builds it, and a build of tracewrap without OMPT.
load ../support/common

shows_kernels() {
    report
    holds 'at("main/step/fill").calls == 3' 'at("main/step/sum").calls == 1' \
        'at("main/step/offsets").calls == 1' "fn(\"fill\").inclusive_s | near($(measured fill))"
}

@test "Kokkos kernels and regions appear under their labels" {
    build openmp/kokkos_kernels.cpp -isystem /usr/include/trilinos -ltrilinos_kokkoscore
    ./app >app.out
    shows_kernels
    KOKKOS_PROFILE_LIBRARY=$BUILD/lib/libtracewrap-kokkos.so ./app >app.out
    shows_kernels
}

@test "without omp-tools.h the runtime builds, and a link with libomp says what it lacks" {
    copy_tree
    make -s runtime OMPT_INCLUDE= MPIS= CFLAGS=
    run -0 build/bin/tcc-wrap clang -fopenmp "$ROOT/examples/primes/primes.c" -o app
    contains "$output" "install libomp-dev"
    ./app
}
