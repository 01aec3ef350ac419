#!/usr/bin/env bats
# The `cuda` family on a real GPU: `make test-gpu`. It takes the nvcc on PATH, or else that of `make setup`.
# shellcheck disable=SC2016 # for jq

load ../support/common

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    local nvcc
    PATH=$PATH:/usr/local/cuda/bin:$BUILD/cuda/bin
    nvcc=$(command -v nvcc) || {
        skip_file "there is no nvcc on PATH; install CUDA's toolkit, or run \`make setup\`"
        return
    }
    export CUDA_HOME=${nvcc%/bin/nvcc} PROGRAM=$PWD
    local flags=(-O2 -arch=all-major -Wno-deprecated-gpu-targets "$PROGRAMS/devices/scales_on_a_gpu.cu")
    nvcc "${flags[@]}" -DTRACE_DISABLE -I"$ROOT/include" -o plain
    ./plain >plain.out
    if grep -q '^cannot run' plain.out; then
        skip_file "no GPU can be used here: $(sed 's/^cannot run: //' plain.out)"
        return
    fi
    tcc-wrap --trace-wrap=cuda nvcc "${flags[@]}" -o app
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
    "$PROGRAM/app" >app.out
    has_all_commands
}

@test "so are those of a program that was not rebuilt" {
    tracewrap run --wrap cuda -- "$PROGRAM/plain" >app.out
    has_all_commands
}
