#!/usr/bin/env bats
# The `cuda` family and `tcc-wrap nvcc`, as far as they can be tested without a GPU: with the real
# compiler, headers and NVTX, and a stand-in for the driver. tests/gpu has the rest.
# shellcheck disable=SC2016,SC2030,SC2031 # for jq; each test has its own environment

load support/common
load support/devices
load support/jobs

setup_file() {
    need_cuda_toolkit
}

# Makes ./app and ./plain, which find the stand-in under both its names.
build_for_stand_in() {
    local driver
    driver=$(made libcuda.so.1)
    ln -s "$driver" libcuda.so.1
    ln -s "$driver" libcupti.so.12
    export LD_LIBRARY_PATH=$PWD
    TRACE_WRAP_FLAGS=--trace-wrap=cuda build devices/drives_the_stand_in.c -isystem "$CUDA/include" "$driver"
    build_plain devices/drives_the_stand_in.c -isystem "$CUDA/include" "$driver"
}

has_the_commands() {
    holds '.kernels | map([.name, .calls, (.time_s * 1000 | round)]) | sort == [["[graph]", 1, 1], ["awaited", 1, 100],
            ["beside", 2, 200], ["solve(float*, int)", 1, 100], ["tidy", 1, 1], ["unwatched", 1, 1]]' \
        '.transfers | map([.direction, .calls, .bytes]) | sort_by(.[2]) == [["host_to_device", 1, 1001],
            ["device_to_device", 1, 1002], ["peer_to_peer", 1, 1003], ["fill", 1, 1004], ["device_to_host", 1, 1005]]' \
        '.devices | map([.name, .api, .failed, (.queues | length)]) == [["stand-in 0", "CUDA", 1, 4]]' \
        'warns("The driver refused the kernel empty: cuLaunchKernel returned CUDA_ERROR_INVALID_VALUE (1).")'
}

@test "the back end's declarations agree with NVIDIA's headers" {
    gcc -fsyntax-only -I"$ROOT/src" -isystem "$CUDA/include" "$PROGRAMS/devices/cupti_layouts.c"
}

@test "records become kernels and copies, with their launchers and the waits for them" {
    may_retry 'a host that loses its CPU after a launch may find nothing left to wait for'
    build_for_stand_in
    ./app >app.out
    for way in rebuilt preloaded; do
        [[ $way == rebuilt ]] || tracewrap run --wrap cuda -- ./plain >app.out
        report
        has_the_commands
        holds '.run.threads == 1' \
            '.kernels[] | select(.name == "tidy").launched_from | map(.path) == [["main", "through_another_stream", "cuLaunchKernelEx"]]' \
            'all(.waits[] | select(.kind == "device" and .path[-1] != "cuCtxSynchronize"); .cause.path != ["beside"])' \
            ".devices[0].idle_s >= $(measured dawdle) - 0.001"
        holds_time '[["cuStreamSynchronize", "solve(float*, int)"], ["cuEventSynchronize", "awaited"]] -
            [.waits[] | select(.kind == "device") | [.path[-1], .cause.path[0]]] == []'
    done
}

@test "calls that wait without saying so are blamed on the kernels that held them" {
    may_retry 'a host that loses its CPU after a launch may find nothing left to wait for'
    build_for_stand_in
    ./app implicit
    report
    holds 'all(.waits[] | select(.kind == "device"); .cause.path != ["beside"])' \
        '[.functions[] | select(.name == "cuMemFree") | [.kind, .calls]] | sort == [["call", 1], ["device", 1]]'
    holds_time '[["cuMemcpyDtoH", "for_default_stream"], ["cuStreamSynchronize", "for_blocking_stream"],
            ["cuMemcpyDtoHAsync", "for_pageable_copy"], ["cuMemFree", "for_free"], ["cuLaunchKernel", "for_room"]] -
            [.waits[] | select(.kind == "device") | [.path[-1], .cause.path[0]]] == []' \
        '[.waits[] | select(.kind == "device" and .cause.path == ["for_room"]).wait_s] | add | near(1)'
    contains "$(tracewrap report)" '500 launches from wait_implicitly'
}

@test "a hung job names its kernel, and has all that ended before when it is killed" {
    build_for_stand_in
    start_job ./app hang
    wait_for status_holds 'tostring | contains("kernel endless on queue")'
    wait_for eval 'report && [[ $(value "any(.kernels[]; .name == \"unwatched\")") == true ]]'
    kill_job
    report
    has_the_commands
}

@test "it is off unless asked for, and says why it cannot record" {
    build_for_stand_in
    tracewrap run -- ./plain >app.out
    report
    holds '.kernels == [] and (warns("CUDA") | not)'
    STAND_IN=spinning tracewrap run -- ./plain implicit
    report
    holds '.kernels == [] and warns("use `tracewrap run --wrap cuda`")'
    STAND_IN=busy ./app >app.out
    report
    holds '.kernels == [] and warns("another profiler or a debugger is using CUPTI")' 'calls("copy") == 1'
    STAND_IN=dropping ./app >app.out
    report
    holds 'warns("kernels and copies, 5 ")'
}

@test "a CUPTI that cannot start, or is too old, is named" {
    printf '%s\n' '#include <dlfcn.h>' '#include <stdlib.h>' 'int main(void) {' \
        'void *tool = dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_NOW);' \
        'return !((int (*)(void))dlsym(tool, "InitializeInjection"))(); }' >starts_tool.c
    [[ $(/sbin/ldconfig -p) != *libcuda.so.1* ]] || skip "this machine has NVIDIA's driver"
    tcc-wrap --trace-wrap=cuda gcc starts_tool.c -o app
    CUDA_HOME=$CUDA ./app
    report
    holds 'warns("CUPTI did not start: CUPTI_ERROR_NOT_INITIALIZED")'
    mkdir -p old/lib64
    gcc -shared -x c /dev/null -o old/lib64/libcupti.so
    CUDA_HOME=$PWD/old ./app
    report
    holds 'warns("libcupti.so lacks cupti")'
}

@test "NVTX's ranges are regions and its marks are marks, with no driver" {
    TRACE_WRAP_FLAGS=--trace-wrap=cuda build devices/nvtx_ranges.c -isystem "$CUDA/include"
    build_plain devices/nvtx_ranges.c -isystem "$CUDA/include"
    runs_as_plain
    report
    holds 'called | .["main/own/plain/wide é€😀/described/registered"] == 1 and .["main/own/work"] == 1' \
        '.marks | map(.name) == ["reached"]'
    CUDA_INJECTION64_PATH=/opt/other/tool.so tracewrap run --wrap cuda -- ./plain >app.out
    report
    holds 'calls("described") == 1' 'warns("CUDA_INJECTION64_PATH names another tool, /opt/other/tool.so")'
}

@test "tcc-wrap nvcc compiles and links, with hooks in the program's own host functions only" {
    local flags=(-O2 -arch=sm_75 -Werror all-warnings)
    printf '#!/bin/sh\ntouch used\nexec g++ "$@"\n' >'my g++'
    chmod +x 'my g++'
    NVCC_PREPEND_FLAGS='-ccbin=/nowhere -DUNUSED' tcc-wrap nvcc "${flags[@]}" -ccbin "$PWD/my g++" \
        -c "$PROGRAMS/devices/scales_on_a_gpu.cu" -o scales.o 2>errors
    tcc-wrap --trace-wrap=locks,cuda nvcc "${flags[@]}" scales.o -o app 2>>errors
    same "$(<errors)" ''
    [[ -f used ]]
    ./app >app.out
    report
    holds 'called | .["main/steps/step(float*)"] == 20 and .["main/finish(float*, float const*)"] == 1' \
        'all(.functions[] | select(.calls > 0); .name | test("stub|^__") | not)'
    [[ $(/sbin/ldconfig -p) == *libcuda.so.1* ]] || holds 'warns("NVIDIA'\''s driver is missing")'
    same "$(tcc-wrap nvcc --version)" "$(nvcc --version)"
}
