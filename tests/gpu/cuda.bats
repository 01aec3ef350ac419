#!/usr/bin/env bats
# The `cuda` family on a real GPU: `make test-gpu`. It takes the nvcc on PATH, or else that of `make setup`.
# shellcheck disable=SC2016 # for jq

load ../support/common
load ../support/jobs

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    local nvcc
    PATH=$PATH:/usr/local/cuda/bin:$BUILD/cuda/bin
    nvcc=$(command -v nvcc) || {
        skip_file "there is no nvcc on PATH; install CUDA's toolkit, or run \`make setup\`"
        return
    }
    export CUDA_HOME=${nvcc%/bin/nvcc} GPU_APPS=$PWD
    local name jobs=() flags=(-O2 -arch=native -Wno-deprecated-gpu-targets)
    nvcc "${flags[@]}" -DTRACE_DISABLE -I"$ROOT/include" "$PROGRAMS/devices/scales_on_a_gpu.cu" -o plain
    ./plain >plain.out
    if grep -q '^cannot run' plain.out; then
        skip_file "no GPU can be used here: $(sed 's/^cannot run: //' plain.out)"
        return
    fi
    for name in scales_on_a_gpu uses_a_gpu waits_for_a_gpu; do
        tcc-wrap --trace-wrap=locks,cuda nvcc "${flags[@]}" "$PROGRAMS/devices/$name.cu" -o "$name" &
        jobs+=($!)
    done
    nvcc "${flags[@]}" "$PROGRAMS/devices/uses_a_gpu.cu" -o uses_a_gpu.plain
    for name in "${jobs[@]}"; do
        wait "$name"
    done
}

# uses WAY runs that part of uses_a_gpu.cu, and reads the run.
uses() {
    "$GPU_APPS/uses_a_gpu" "$1" >app.out
    report
}

# The same, and it does what it does without tracewrap.
uses_as_plain() {
    ln -sf "$GPU_APPS/uses_a_gpu" app
    ln -sf "$GPU_APPS/uses_a_gpu.plain" plain
    runs_as_plain "$1"
    report
}

has_all_commands() {
    same "$(measured result)" 2.000000000
    report
    holds '.kernels | map([(.name | test("^scale")), .calls]) == [[true, 20]]' \
        '.transfers | map([.direction, .calls, .bytes]) | sort ==
            [["device_to_host", 1, 4194304], ["host_to_device", 1, 4194304]]' \
        'all(.kernels[0].launched_from[]; .path | index("steps"))' \
        'waits[0] | .kind == "device" and (.cause.path[0] | test("^scale"))' \
        '.devices | map([.api, .failed]) == [["CUDA", 0]]' \
        ".kernels[0].time_s | near($(measured kernels); 0.05; 0)"
}

@test "a rebuilt program's kernels and copies are counted, timed and blamed" {
    "$GPU_APPS/scales_on_a_gpu" >app.out
    has_all_commands
}

@test "so are those of a program that was not rebuilt" {
    tracewrap run --wrap cuda -- "$GPU_APPS/plain" >app.out
    has_all_commands
}

@test "every copy has its direction and bytes, and one that the device never sees is no failure" {
    uses every_copy
    holds ".transfers | map([.direction, .calls, .bytes]) | sort == $(jq -Rnc '[inputs | split(" ")] |
        group_by(.[0]) | map([.[0][0], length, (map(.[1] | tonumber) | add)])' app.out)" '.devices[0].failed == 0'
    for way in idle_copies managed; do
        uses $way
        holds '.kernels | map(.calls) == [4]' '.devices[0].failed == 0'
    done
}

@test "each way of waiting is blamed on the kernel that it needed" {
    "$GPU_APPS/waits_for_a_gpu"
    report
    holds '[waits[] | select(.kind == "device" and .wait_s > 0.05) | [.path[1], .cause.path[0]]] | sort == [
        ["blocking_stream()", "for_blocking_stream"], ["by_event()", "for_event"], ["by_free()", "for_free"],
        ["default_stream()", "for_default_stream"], ["device()", "for_device"], ["other_stream()", "for_other_stream"],
        ["pageable_copy()", "for_pageable_copy"], ["stream()", "for_stream"]]'
}

@test "a slow kernel, a host that starves the device, and small launches are each named first" {
    uses slow_kernel
    holds 'first_finding | [.kind, .function] == ["kernel", "slow"]' '.kernels[0].time_s | near(2; 0.01; 0)'
    uses starved
    holds 'first_finding | [.kind, .function] == ["idle_device", "prepare(double)"]' \
        ".devices[0].idle_s | near($(measured prepare))"
    uses small_launches
    holds 'first_finding | [.kind, .function] == ["small_launches", "slow"]' '.kernels[0].calls == 200000'
}

@test "launches into a full queue are waits for its kernels" {
    uses runs_ahead
    holds 'first_finding | [.kind, .function] == ["kernel", "slow"]' '.kernels[0].calls == 20000' \
        '[.waits[] | select(.kind == "device").wait_s] | add | near(2)'
}

@test "a graph is one command for each launch" {
    uses graph
    holds '.kernels | map([.name, .calls]) == [["[graph]", 50]]' '.kernels[0].time_s | near(1.05; 0.02; 0)'
}

@test "threads that share the default stream and make thousands of others lose no kernel" {
    uses threads
    holds '.kernels | map(.calls) == [6000]' '.devices[0].failed == 0'
}

@test "a refused launch, a fault, a reset, a fork and an early exit do no harm and lose nothing else" {
    local quick='[.kernels[] | select(.name == "quick").calls] | add'
    uses_as_plain refused
    holds "$quick == 4" 'warns("The driver refused the kernel slow")'
    uses_as_plain faults
    holds "$quick == 4"
    uses_as_plain resets
    holds "$quick == 8" '.devices[0].failed == 0'
    uses_as_plain forks
    holds "$quick == 12"
    uses_as_plain leaves_early
    holds "$quick == 4"
}

@test "a hung job names its kernel, and keeps those before it when it is killed" {
    start_job "$GPU_APPS/uses_a_gpu" hangs
    wait_for status_holds 'tostring | contains("kernel endless on queue")'
    sleep 2
    kill_job
    report
    holds 'first_finding | .kind == "unfinished_command" and .time_s > 1.5' \
        '.kernels[] | select(.name == "quick").calls == 4'
}
