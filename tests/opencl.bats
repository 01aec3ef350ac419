#!/usr/bin/env bats
# The `opencl` family, on PoCL.
# shellcheck disable=SC2016 # for jq

load support/common
load support/devices
load support/jobs

setup_file() {
    need_opencl
}

@test "kernels have their counts, their launchers, and the times of the queue's own profiling" {
    build_opencl profiles_itself.c
    ./app >app.out
    report
    holds '[.kernels[] | {name, calls, from: [.launched_from[].path | join("/")]}] == [
            {name: "slow", calls: 20, from: ["main/solve/launch/clEnqueueNDRangeKernel"]},
            {name: "quick", calls: 100, from: ["main/smooth/launch/clEnqueueNDRangeKernel"]}]' \
        ".kernels[0].time_s | near($(measured slow); 0.01; 0)" \
        ".kernels[1].time_s | near($(measured quick); 0.01; 0)" '.run.threads == 1'
}

@test "every kind of command has its exact count and bytes, rebuilt or not, with no events or profiling" {
    build_opencl every_command.c
    build_plain_opencl every_command.c
    runs_as_plain
    local asked
    asked=$(jq -Rnc '[inputs | split(" ")] | group_by(.[0]) | map([.[0][0], length, (map(.[1] | tonumber) | add)])' app.out)
    for way in rebuilt preloaded; do
        [[ $way == rebuilt ]] || tracewrap run -- ./plain >app.out
        report
        holds ".transfers | map([.direction, .calls, .bytes]) | sort == $asked" \
            '.kernels | map([.name, .calls]) | sort == [["[native kernel]", 1], ["quick", 2]]' \
            '.devices | map([.failed, (.queues | length)]) == [[0, 1]]' '.locks == [] and .run.threads == 1'
    done
}

@test "the program sees the properties, profiling and reference counts that it would have seen" {
    build_opencl asks_about_its_queues.c
    build_plain_opencl asks_about_its_queues.c
    runs_as_plain
    same "$(grep -c 'profiling -7' app.out) $(grep -c 'profiling 0' app.out)" '6 4'
    report
    holds '.kernels | map(.calls) == [120]'
}

@test "a wait is blamed on what it needed, through queues and barriers, with or without a timeline" {
    may_retry 'a host that loses its CPU after a launch may find nothing left to wait for'
    build_opencl waits_on_several_queues.c
    for mode in trace profile; do
        TRACE_MODE=$mode ./app >app.out
        report
        holds 'all(.waits[] | select(.kind == "device" and .path[1] == "beside_a_longer_one"); .cause.path == ["slow"])' \
            ".devices[0].idle_s >= $(measured dawdle)"
        holds_time '[waits[] | select(.kind == "device" and .cause.path == ["slow"]) | .path[1]] | unique ==
                ["behind_a_barrier", "beside_a_longer_one", "through_another_queue"]' \
            '.devices[0].queues | map(.name) | sort == ["queue 0", "queue 1", "queue 2", "queue 2.1"]' \
            '[waits[] | select(.kind == "device_idle")][0].cause.path[1] == "behind_a_gate"'
    done
}

@test "threads that share a queue and make thousands lose no command, and the timeline is thinned" {
    build_opencl many_launches.c
    TRACE_MAX_SIZE=1M ./app 4 5000
    report
    holds '.kernels | map(.calls) == [40000]' '.devices[0].failed == 0' \
        '.devices[0].queues | map(.name | split(".")[0]) | unique | length <= 5' \
        '.run.coverage | length > 1'
}

@test "a window keeps the totals whole" {
    build_opencl many_launches.c
    TRACE_WINDOW=0:0.001 ./app 1 1000
    report
    holds '.kernels | map(.calls) == [2000]' '.run.timeline_bytes < 2000 * 8'
}

@test "a refused or failed launch is named, and loses nothing else" {
    build_opencl goes_wrong.c
    build_plain_opencl goes_wrong.c
    runs_as_plain refused
    report
    holds '.kernels | map([.name, .calls]) == [["quick", 6]]' '.devices[0].failed == 3' \
        'warns("The driver refused the kernel slow: clEnqueueNDRangeKernel returned CL_INVALID_KERNEL_ARGS (-52).")'
    runs_as_plain failed
    report
    holds '.kernels | map([.name, .calls]) == [["quick", 6]]' '.devices[0].failed == 1'
}

@test "a pause is not counted, and a forked child leaves its parent's queues alone" {
    build_opencl goes_wrong.c
    ./app paused >app.out
    report
    holds '.kernels | map(.calls) == [6]' ".devices[0].idle_s <= $(measured recorded)"
    ./app forked
    report
    holds '.kernels | map(.calls) == [6]' '.devices | map(.failed) == [0]'
}

@test "of several commands, status names the one that hangs, and a kill loses none that ended" {
    build_opencl goes_wrong.c
    start_job ./app hangs
    wait_for status_holds 'tostring | contains("kernel endless on queue 0")'
    kill_job
    contains "$(tracewrap status)" 'waiting for kernel endless on queue 0'
    report
    holds '.kernels[] | select(.name == "quick").calls == 4'
}

@test "without a driver, the program runs as it would, and the report says so" {
    build_opencl goes_wrong.c
    build_plain_opencl goes_wrong.c
    mkdir no_drivers
    OCL_ICD_VENDORS=$PWD/no_drivers runs_as_plain
    report
    holds '.kernels == [] and warns("OpenCL found no driver")'
}

@test "tcc-wrap adds the family where a link uses OpenCL, or where it is asked for" {
    lacks "$(tcc-wrap --trace-show gcc a.o)" opencl
    lacks "$(tcc-wrap --trace-show --trace-wrap=locks gcc a.o -lOpenCL)" opencl
    contains "$(tcc-wrap --trace-show --trace-wrap=opencl gcc a.o)" libtracewrap-opencl.a
    gcc -shared -fPIC -D_GNU_SOURCE -Dmain=in_library -I"$ROOT/tests" "$PROGRAMS/devices/every_command.c" -lOpenCL -o libuser.so
    echo 'int in_library(void); int main(void) { return in_library(); }' >main.c
    tcc-wrap gcc main.c ./libuser.so -o app
    ./app >app.out
    report
    holds '.devices[0].commands == 26'
}

@test "clpeak, which was not rebuilt, has each of its launches recorded" {
    command -v clpeak || skip 'clpeak is not installed'
    tracewrap run -- clpeak --kernel-latency >app.out
    report
    holds '.kernels | map([.name, .calls]) == [["global_bandwidth_v1_local_offset", 20002]]'
}

@test "the wrappers' own constants agree with Khronos's headers" {
    printf '%s\n' '#include <CL/cl_ext.h>' '#include "wrap/opencl/api.h"' \
        '#define SAME(name, value) _Static_assert(CL_##name == (value), #name);' \
        'TW_EACH_CL_CONSTANT(SAME) TW_EACH_CL_ERROR(SAME)' >constants.c
    gcc -fsyntax-only -DCL_TARGET_OPENCL_VERSION=300 -I"$ROOT/src" constants.c
}
