#!/usr/bin/env bats
# What the tool makes of a program that offloads its work, on PoCL: findings, waits, exports, status.
load support/common
load support/devices
load support/exports
load support/jobs

setup_file() {
    need_opencl
    [[ ! ${SKIP_REASON-} ]] || return 0
    cd "$BATS_FILE_TMPDIR" || return
    export APP=$PWD/app SLOW=$PWD/slow_kernel POCL_MAX_PTHREAD_COUNT=1
    build_opencl offloaded_steps.c -g
    ./app 1 0 0 slow 0 >/dev/null # which leaves the kernel in PoCL's cache
    TRACE_OUTPUT=$SLOW ./app 20 2 4096 slow 120 >slow_kernel.out
}

# The device is the CPU, so a kernel may begin while the host is kept from going on to its wait.
WAIT='([waits[] | select(.path == ["main", "solve", "clFinish"])] | only("clFinish"))'
NOT_WAITING='(fn("solve").inclusive_s - fn("clFinish").inclusive_s)'

slow_kernel() {
    cp "$SLOW.out" app.out
    report "$@" "$SLOW"
}

@test "a slow kernel is named first, and is what the host waits for" {
    slow_kernel
    holds 'first_finding | .kind == "kernel" and .function == "slow" and (.text | contains("20 launches from solve"))' \
        '.kernels | map([.name, .calls, (.launched_from[] | .path[:2], .path[-1], .calls)]) ==
            [["slow", 20, ["main", "solve"], "clEnqueueNDRangeKernel", 20]]' \
        '.transfers | map([.direction, .calls, .bytes]) == [["host_to_device", 20, 20 * 4096]]' \
        ".kernels[0].time_s | near($(measured kernel); 0.05; 0)" \
        "$WAIT | .kind == \"device\" and .cause.path == [\"slow\"]" \
        "$WAIT.wait_s + $NOT_WAITING > 0.95 * $(measured kernel) and $WAIT.wait_s < 1.05 * $(measured kernel)" \
        '.critical_path[0].name == "slow"'
    contains "$(tracewrap report "$SLOW")" 'Kernels and copies'
    report --focus slow "$SLOW"
    holds '.focus[0].callers | map([.name, .calls]) == [["solve", 20]]'
}

@test "a queue is no thread, and the driver's threads do not count its kernels again" {
    slow_kernel
    holds '.run.threads == 1 and (.threads | length == 1) and .efficiency == null' \
        '.devices | map([.commands, (.queues | length)]) == [[40, 1]]' \
        '.run.active_s <= .run.wall_s + .kernels[0].launching_s + .transfers[0].time_s'
}

@test "--what-if shortens a kernel, by its own name or that of the function that waits for it" {
    local gain='(.run.wall_s - .what_if.predicted_wall_s)'
    slow_kernel --what-if slow=50%
    holds "$gain < 1.05 * $(measured kernel) / 2" "$gain + $NOT_WAITING > 0.95 * $(measured kernel) / 2"
    slow_kernel --what-if solve=50%
    holds "$gain > 0.95 * $WAIT.wait_s / 2" "$gain < 1.05 * fn(\"solve\").inclusive_s / 2"
}

@test "a host that starves its device is named first, with a timeline or without" {
    for mode in trace profile; do
        TRACE_MODE=$mode "$APP" 20 50 0 slow 15 >app.out
        report
        holds 'first_finding | .kind == "idle_device" and .function == "prepare"' \
            ".devices[0].idle_s | near($(measured host) * 19 / 20)" \
            "[.waits[] | select(.kind == \"device_idle\" and .cause.path == [\"main\", \"prepare\"]).wait_s] |
                add | near($(measured host) * 19 / 20)"
    done
}

@test "copies that outlast kernels, and launches that are too small, are findings" {
    "$APP" 40 0 $((64 << 20)) slow 0 >app.out
    report
    holds 'any(.findings[]; .kind == "copies" and (.text | contains("2.50 GiB in 40 calls from upload")))'
    "$APP" 10000 0 0 slow 0 >app.out
    report
    holds 'any(.findings[]; .kind == "small_launches" and .function == "slow" and (.text | contains("10,000 times")))' \
        'all(.findings[]; .kind != "copies")'
}

@test "a rank's wait in MPI leads back to another rank's kernel" {
    tcc-wrap mpicc -O2 -g -DWITH_MPI -I"$ROOT/tests" "$PROGRAMS/devices/offloaded_steps.c" -lOpenCL -o app
    mpi 2 ./app 10 0 0 slow 15 >app.out
    report
    holds 'any(.findings[]; .kind == "imbalance" and .function == "slow" and .ranks == [1])' \
        '[waits[] | select(.path[-1] == "MPI_Barrier")][0] | .rank == 0 and .cause.rank == 1 and .cause.path == ["slow"]' \
        '.critical_path[0] | .name == "slow" and .most.rank == 1'
}

@test "a part of the run has the commands that began in it" {
    to csv launches.csv --table launches "$SLOW"
    # Its lines are a header, and then a copy and a kernel for each step.
    slow_kernel --from "$(awk -F, 'NR == 12 { print $4 }' launches.csv)" --to "$(awk -F, 'NR == 32 { print $4 }' launches.csv)"
    holds '.kernels[0].calls == 10 and .transfers[0].bytes == 10 * 4096' "$WAIT.cause.path == [\"slow\"]"
}

@test "a timeline with gaps loses no command, and a part of it has its share of the idle time" {
    TRACE_MAX_SIZE=200K "$APP" 4000 0.1 0 slow 0.1 >app.out
    report
    holds 'warns("thinned") and .replay.estimated' '.kernels[0].calls == 4000' \
        'any(.critical_path[]; .name == "slow") and any(.critical_path[]; .name == "[launch latency]")'
    report --from "$(value '.run.wall_s - .devices[0].span_s / 2')"
    holds '.devices[0] | .idle_s > 0 and .kernel_s > 0 and .idle_s + .kernel_s < 1.01 * .span_s'
}

@test "each export has the queue, and a link from every launch to its command" {
    to chrome out.json "$SLOW"
    same "$(chrome_calls out.json | jq -r '.[] | select(.cat == ("kernel", "transfer")).cat' | counted | xargs)" 'kernel 20 transfer 20'
    jq -e '[.traceEvents[] | select(.cat == "launch")] | group_by(.id) | length == 40 and
        all(map(.ph) == ["s", "f"] and .[0].ts <= .[1].ts and .[0].tid != .[1].tid)' out.json

    needs protoc
    to perfetto out.pftrace "$SLOW"
    protoc -I"$ROOT/tools/tracewrap/export" --decode tw.perfetto.Trace perfetto.proto <out.pftrace >decoded
    same "$(grep -c ' flow_ids' decoded) $(grep -c terminating_flow_ids decoded)" '40 40'

    to otf2 out.otf2 "$SLOW"
    print_otf2 out.otf2
    same "$(grep -c '^LOCATION .*Type: ACCELERATOR_STREAM' printed)" 1
    same "$(awk -F'"' '/^ENTER/ { split($1, words, " "); call[words[2]] = $2 }
        /^PARAMETER_UINT/ && $2 == "launch" { split($1, words, " "); sub(/.*Value: /, ""); pairs[$0] = pairs[$0] " " call[words[2]] }
        END { for (number in pairs) print pairs[number] }' printed | counted | xargs)" \
        'clEnqueueNDRangeKernel slow 20 clEnqueueWriteBuffer copy to device 20'
}

@test "status names the kernel that a stuck host waits for, also once it is killed" {
    local is_named='.threads | length == 1 and (.[0] | .path[-1] == "clFinish" and .for_s > 0.5 and
        (.waiting_for // "" | test("^kernel endless on queue 0, launched .* ago by solve$")))'
    start_job "$APP" 1 0 0 endless 0
    wait_for status_holds "$is_named"
    kill_job
    status_holds "$is_named"
    contains "$(tracewrap report)" 'waiting for kernel endless'
    report
    holds 'first_finding | .kind == "unfinished_command" and (.text | contains("kernel endless"))'
}
