#!/usr/bin/env bats
# tracewrap diff.
load support/common

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    build time_steps.c
    for run in 1 2 3 4 5; do
        TRACE_OUTPUT=usual.$run ./app 100
        TRACE_OUTPUT=slower.$run ./app 130
    done
}

with_runs() {
    ln -s "$BATS_FILE_TMPDIR"/* .
}

compare() {
    tracewrap diff --json "$@" >report.json
}

@test "a planted regression is named first, and fails the limit" {
    with_runs
    run -1 tracewrap diff --fail-above 10 --base usual.* --new slower.*
    contains "$output" "That is beyond the noise. REGRESSION"
    [[ $(grep -A 2 '^Functions' <<<"$output" | tail -n 1) =~ ^\ +\+.*forces$ ]]
    contains "$output" "main > timestep > forces"
    run -0 tracewrap diff --fail-above ' 80 % ' --base usual.* --new slower.*
    run -0 tracewrap diff --fail-above 10 --base slower.* --new usual.*
    compare --base usual.* --new slower.*
    holds '.functions[0] | .name == "forces" and .evidence == "real" and (.new_s / .base_s | near(1.3; 0.1; 0))' \
        '.base.runs == 5 and .regression == null'
}

@test "a growth that noise could explain passes, but is not called absent" {
    with_runs
    TRACE_OUTPUT=slowest.1 ./app 300
    for copy in 2 3 4 5; do cp -r slowest.1 slowest.$copy; done
    for copy in 1 2 3 4 5; do cp -rL usual.1 same.$copy; done
    run -0 tracewrap diff --fail-above 10 --base same.{1,2,3} slowest.{1,2} --new same.{4,5} slowest.{3,4,5}
    contains "$output" "within the noise. That is over the limit of 10%, but passes"
}

@test "one run a side says that it cannot tell noise, unless a region repeats" {
    with_runs
    run -0 tracewrap diff usual.1 slower.1
    contains "$output" "To tell that from noise"
    TRACE_OUTPUT=slowest ./app 500
    compare usual.1 slowest --region timestep
    holds '.evidence == "real" and .base.passes == 6' '.base.time_s >= 0.04 and .base.time_s < 0.08' \
        '.functions[0] | .name == "forces" and (.new_s - .base_s | near(0.128; 0.3; 0))'
    compare --region timestep usual.1 usual.1
    holds '.evidence == "noise" and .functions == []'
}

@test "a rebuild, with other lines, hooks and retired functions, changes nothing" {
    with_runs
    TRACE_OUTPUT=timed TRACE_BUDGET=unlimited ./app 100 hot
    { echo && cat "$PROGRAMS/time_steps.c"; } >time_steps.c
    tcc-wrap --trace-hooks=fentry gcc -O2 -I"$ROOT/tests" time_steps.c -o rebuilt
    TRACE_OUTPUT=retired TRACE_BUDGET=0 ./rebuilt 100 hot
    report timed
    timed_s=$(value 'fn("nudge").inclusive_s')
    report retired
    holds 'fn("nudge").retired'
    retired_s=$(value 'fn("nudge").estimated_inclusive_s')
    compare timed retired
    holds 'all(.functions[]; .base_s > 0 and .new_s > 0 or .base_s + .new_s < 0.05)' \
        "all(.functions[]; .name != \"main\" or (.new_s - .base_s | fabs) < $retired_s / 4)" \
        "all(.functions[]; .name != \"nudge\" or (.base_s | near($timed_s)) and (.new_s | near($retired_s)))"
}

@test "a static C++ function is the same one where it has only a bare name" {
    for HOOKS in functions fentry; do
        build openmp/inlined_neighbours.cpp -fopenmp
        TRACE_OUTPUT=$HOOKS ./app "$([[ $HOOKS == fentry ]] && echo longer)"
    done
    report fentry
    holds 'any(.functions[]; .name == "check_all_the_cells")'
    compare functions fentry
    holds '[.paths[] | select(.name | test("^omp.*check_all")) | .base_s > 0 and .new_s > 0] == [true]'
    contains "$(tracewrap diff functions fentry | sed -n '/^Call paths/,$p')" "mesh::check_all_the_cells"
}

@test "the slowest rank is compared as well as the sum, and lost scaling is placed" {
    tcc-wrap mpicc -O2 -DWITH_MPI -I"$ROOT/tests" "$PROGRAMS/time_steps.c" -o ranks
    TRACE_OUTPUT=one mpi 1 ./ranks 100
    TRACE_OUTPUT=four mpi 4 ./ranks 100
    TRACE_OUTPUT=uneven mpi 4 ./ranks 1000
    compare --region timestep four uneven
    holds '.functions[0] | .name == "forces" and (.new_slowest_s - .base_slowest_s | near(0.072; 0.3; 0))' \
        '.waits[0] | .path == ["main", "timestep", "MPI_Barrier"] and .new_s > .base_s'
    compare --region timestep one four
    holds '.functions[0].name == "boundaries"' '[.base.ranks, .new.ranks] == [1, 4]'
    contains "$(tracewrap diff one four)" "From 1 to 4 ranks, the speed-up is"
    run -2 tracewrap diff --base one four --new uneven
    contains "$output" "same number of ranks"
}

@test "mistakes are named" {
    with_runs
    for arguments in "" usual.1 "usual.1 usual.2 usual.3" "--base usual.1" "usual.1 --new usual.2"; do
        read -ra words <<<"$arguments"
        run -2 tracewrap diff "${words[@]}"
        contains "$output" "diff takes two runs"
    done
    run -2 tracewrap diff --fail-above lots usual.1 usual.2
    contains "$output" 'not "lots"'
    run -2 tracewrap diff --region nowhere usual.1 usual.2
    contains "$output" 'no function or region called "nowhere"'
    run -2 tracewrap diff usual.1 missing
    contains "$output" "there is no missing"
}

@test "directories give all their runs to --base and --new" {
    mkdir before after
    ln -s "$BATS_FILE_TMPDIR"/usual.* before
    ln -s "$BATS_FILE_TMPDIR"/slower.* after
    compare --base before --new after
    holds '[.base.runs, .new.runs] == [5, 5]'
    mkdir flat
    ln -s "$BATS_FILE_TMPDIR"/usual.*/* flat
    contains "$(tracewrap diff flat after/slower.1)" "Of the 5 runs in flat, only the newest"
}

@test "a region whose total grew in one pass fails, though its median held" {
    build one_slow_pass.c
    TRACE_OUTPUT=usual ./app
    TRACE_OUTPUT=spike ./app spike
    run -1 tracewrap diff --region pass --fail-above 10 usual spike
    contains "$output" 'The mean pass of "pass"'
    contains "$output" 'The median pass went from'
}

@test "a run that died does not pass" {
    build one_slow_pass.c
    TRACE_OUTPUT=usual ./app
    TRACE_OUTPUT=died run ./app abort
    run -2 tracewrap diff --fail-above 10 usual died
    contains "$output" "FAILED"
    lacks "$output" "No regression"
    run -0 tracewrap diff usual died
    contains "$output" "is incomplete"
}

@test "a lack of CPU is no regression, and --cpu does not see it" {
    build one_slow_pass.c
    cpu=$(taskset -pc $$ | sed 's/.*[ ,-]//')
    TRACE_OUTPUT=alone ./app busy
    for other in {1..5}; do TRACE_OUTPUT=shared.$other taskset -c "$cpu" ./app busy & pids+=($!); done
    wait "${pids[@]}"
    run -0 tracewrap diff --fail-above 20 alone shared.1
    contains "$output" "Most of the change is a lack of CPU"
    TRACE_OUTPUT=brief ./app brief
    lacks "$(tracewrap diff shared.1 brief)" "Most of the change is a lack of CPU"
    compare --cpu --fail-above 20 alone shared.1
    holds '.regression == false and .cpu' '.new.time_s | near(0.2)'
    TRACE_OUTPUT=asleep ./app
    run -1 tracewrap diff --cpu --fail-above 20 asleep alone
    TRACE_EVENTS=none TRACE_OUTPUT=unsampled ./app
    run -2 tracewrap diff --cpu alone unsampled
    contains "$output" "needs samples"
}
