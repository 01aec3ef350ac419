#!/usr/bin/env bats
# Debian's own programs under `tracewrap run`, with perf events permitted and refused.

load ../support/common

@test "xz -T2 writes the same bytes, and its time is in liblzma" {
    build_plain preload/denies_perf_events.c
    seq 400000 >numbers
    xz -T2 --block-size=256K -c numbers >expected.xz
    local way
    for way in env ./plain; do
        $way tracewrap run -- xz -T2 --block-size=256K -c numbers | cmp - expected.xz
        report
        # shellcheck disable=SC2016 # for jq
        holds '.run.complete and .run.threads == 3 and .run.samples > 20' 'calls("main") == 1' \
            '[.functions[] | select(.name | test("lzma")) | .sampled_s] as $own |
                ($own | add) > 0.7 * ([.functions[].sampled_s] | add)' \
            'any(.locks[]; .kind == "condition" and .wait_s > 0)'
    done
}

@test "hpcc on 4 ranks has the same results, in either order with mpirun" {
    command -v hpcc >/dev/null || skip 'hpcc is not installed'
    build_plain preload/denies_perf_events.c
    sed 's/^1000 *Ns/200 Ns/' /usr/share/doc/hpcc/examples/_hpccinf.txt >hpccinf.txt
    results() {
        grep -E '^(Success|HPL_(RnormI|Xnorm1)|PTRANS_residual|MPIRandomAccess_Errors|MPIFFT_maxErr)=' hpccoutf.txt
        rm hpccoutf.txt
    }
    check() {
        same "$(results)" "$expected"
        same "$(find trace.out -mindepth 1 -maxdepth 1 -type d | wc -l)" 1
        report
        holds '.run.complete and .run.samples > 0' '[.processes[].rank] | sort == [0, 1, 2, 3]' \
            'calls("main") == 4' 'mpi("MPI_Init").calls == 4' 'mpi("MPI_Alltoall").calls > 0' \
            '.mpi.messages | length >= 12'
        rm -r trace.out
    }
    mpi 4 hpcc
    expected=$(results)
    contains "$expected" Success=1
    mpi 4 tracewrap run -- hpcc
    check
    ./plain tracewrap run -- "${MPIRUN[@]}" -n 4 hpcc
    check
}
