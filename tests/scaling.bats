#!/usr/bin/env bats
# tracewrap scaling.
# shellcheck disable=SC2016 # jq has variables of its own
load support/common

build_ranks() {
    tcc-wrap mpicc -O2 -DWITH_MPI -I"$ROOT/tests" "$PROGRAMS/known_losses.c" "$@" -o app
}

# record NAME COMMAND...
record() {
    OMP_WAIT_POLICY=passive TRACE_OUTPUT=runs/$1 "${@:2}" >"$1.out"
}

scaling() {
    tracewrap scaling --json "$@" >report.json
}

# lost NAME KIND: a filter for that loss.
lost() {
    echo "([.losses[] | select(.name == \"$1\" and .kind == \"$2\").lost_s] | only(\"$1\"))"
}

# beyond NAME PART: what the run `large` took there, beyond that part of what `small` did.
beyond() {
    awk -v name="$1" -v part="$2" '$1 == name { sum += FILENAME == "large.out" ? $2 : -part * $2 } END { print sum }' small.out large.out
}

names_each_loss() {
    scaling runs/large runs/small
    may_retry "on a busy machine, part of a sleep is time without a CPU"
    holds_time "$(lost read_mesh serial) | near($(beyond read_mesh 0.25); 0.1; 0)" \
        "$(lost refine imbalance) | near($(beyond refine 0.25); 0.1; 0)" \
        "$(lost rebalance more_work) | near($(beyond rebalance 0.25); 0.1; 0)"
    holds '(.runs[1].wall_s - .runs[0].wall_s / 4) as $all | [.losses[].lost_s] | add | near($all; 0; 1e-6)' \
        '[.runs[].workers] == [1, 4]' '.losses | . == sort_by(-.lost_s)'
}

@test "ranks: a serial part, an imbalance and a growing cost are each named" {
    build_ranks
    record small mpi 1 ./app
    record large mpi 4 ./app
    names_each_loss
    # Of 1.1 s, the ranks work for 0.64 s on average, and for 0.79 s at most.
    holds '.runs[1] | .ranks == 4 and .threads == 1'
    holds_time '.runs[1].efficiency | (.load_balance | near(0.81; 0.1; 0)) and (.computation_scaling | near(0.76; 0.1; 0))' \
        '.runs[1].efficiency | .serialisation < 0.85 and .transfer > .serialisation and .mpi_parallel == null' \
        '.runs[1].efficiency | . as $e | .serialisation * .transfer | near($e.communication; 0.02; 0)'
    run -0 tracewrap scaling runs
    contains "$output" "From 1 rank to 4 ranks the speed-up is"
    contains "$output" "read_mesh, which only rank 0 runs"
    holds 'any(.losses[]; .name == "rebalance" and .text == "which grows with the ranks")'
}

@test "OpenMP: the same" {
    build known_losses.c -fopenmp
    record small ./app 1
    record large ./app 4
    names_each_loss
    holds '.runs[1] | .ranks == 1 and .threads == 4'
}

@test "threads that a main thread starts and joins: the same" {
    build known_losses.c
    record small ./app 1
    record large ./app 4
    names_each_loss
}

@test "without a timeline: the same, from totals" {
    build_ranks
    TRACE_MODE=profile record small mpi 1 ./app
    TRACE_MODE=profile record large mpi 4 ./app
    names_each_loss
    holds 'any(.warnings[]; contains("estimated from totals"))' '.runs[1].efficiency.transfer == null'
}

@test "ranks of threads: the same, and the report splits the efficiency too" {
    build_ranks -fopenmp
    record small mpi 1 ./app 1
    record large mpi 2 ./app 2
    names_each_loss
    holds '.runs[1] | .ranks == 2 and .threads == 2' \
        '.runs[1].efficiency | . as $e | .mpi_parallel * .openmp_parallel | near($e.parallel; 0; 1e-6)' \
        '.runs[1].efficiency | .mpi_parallel < 0.9 and .openmp_parallel < 0.9'
    parallel=$(value '.runs[1].efficiency.openmp_parallel')
    report runs/large
    holds ".efficiency.openmp.parallel | near($parallel; 0; 1e-6)"
    contains "$(tracewrap report --all runs/large)" "from OpenMP"
}

@test "weak scaling, with the noise of several runs" {
    build known_losses.c
    export WEAK=1
    for name in again small; do record $name ./app 1; done
    for name in more large; do record $name ./app 4; done
    scaling --weak runs
    may_retry "on a busy machine, part of a sleep is time without a CPU"
    holds_time "$(lost rebalance more_work) | near($(beyond rebalance 1); 0.1; 0.01)" \
        "$(lost refine imbalance) | near($(beyond refine 1); 0.1; 0.01)" \
        '[.losses[] | select(.name | IN("solve", "read_mesh")).lost_s] | add // 0 | fabs < 0.04' \
        '.losses[0].noise_s < 0.05 and .losses[0].noise_s > 0' '[.runs[].workers] == [1, 1, 4, 4]'
}

@test "a lack of CPUs is not lost scaling" {
    sed 's/nap(/burn(0.25 * /' "$PROGRAMS/known_losses.c" >busy.c
    tcc-wrap gcc -O2 -pthread -I"$ROOT/tests" busy.c -o app
    cpu=$(taskset -pc $$ | sed 's/.*[ ,-]//')
    record small taskset -c "$cpu" ./app 1
    record large taskset -c "$cpu" ./app 4
    scaling runs
    holds '.losses[0].kind == "no_cpu"' 'any(.warnings[]; contains("lacked CPUs"))'
}

@test "runs that cannot be compared are refused" {
    build time_steps.c
    record other ./app 10
    build known_losses.c
    record small ./app 2
    record again ./app 2
    record killed timeout -s KILL 0.4 ./app 4 || true
    run -2 tracewrap scaling runs/{small,other}
    contains "$output" "different programs"
    run -2 tracewrap scaling runs/{small,killed}
    contains "$output" "is incomplete"
    run -2 tracewrap scaling runs/{small,again}
    contains "$output" "two sizes or more"
    run -2 tracewrap scaling runs/small missing
    contains "$output" "there is no missing"
    run -2 tracewrap scaling
}

@test "a device's launch latency is no communication" {
    mkdir few many
    INVENT_DEVICES=1 "$(made invent_job)" few 2 2600 >/dev/null
    INVENT_DEVICES=1 "$(made invent_job)" many 40 52000 >/dev/null
    tracewrap scaling --json few many >report.json
    holds '[.losses[] | select(.name == "[launch latency]") | .kind] == ["device"]'
}
