#!/usr/bin/env bats
# The `opencl` family, on PoCL.
# shellcheck disable=SC2016 # for jq

load support/common
load support/devices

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
