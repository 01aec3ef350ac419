#!/usr/bin/env bats
# Timed calls, sampled code and wrappers' callers are one tree; and the names in it.
# shellcheck disable=SC2034,SC2016 # build reads COMPILER and HOOKS; jq has variables of its own
load support/common
load support/mpi

setup_file() {
    [[ -d $ROOT/src/arch/$(uname -m) ]] || skip_file "this processor has no unwinder"
}

@test "timed functions and locks hang under their untimed callers, with exact counts" {
    local way
    for way in gcc:functions:-O2 gcc:functions:-O0 clang:functions:-O2 gcc:fentry:-O2; do
        echo "$way"
        IFS=: read -r COMPILER HOOKS LEVEL <<<"$way"
        [[ $HOOKS != fentry || $(uname -m) == x86_64 ]] || continue
        build tree/untimed_callers.c -g
        TRACE_BUDGET=unlimited ./app >app.out
        report
        holds '[at("main/" + ("left", "right", "growing") + "/middle/" + ("leaf", "pthread_mutex_lock")).calls] | sort == [20, 20, 30, 30, 40, 40]' \
            'at("main/leaf").calls == 60' 'at("main/branch/pthread_mutex_lock").calls == 4096' \
            'at("main/inlined/sleeper").calls == 1' 'fn("inlined").estimated_inclusive_s >= 0.03' \
            'at("main/everywhere").calls == 2' \
            'first(.paths[] | select(.path[-1] == "compare" and .calls > 0)).path[1] | test("qsort")'
    done
    report --from 1us
    holds 'at("main/right/middle/leaf").calls == 20'
}

@test "a call stays whole when its caller is retired" {
    build tree/retired_during_call.c
    for events in cputime none; do
        TRACE_EVENTS=$events ./app >app.out
        report
        holds 'fn("often").retired' '[.paths[].path | select(.[-1] == "once") | join("/")] == ["main/often/once"]' \
            'at("main/often/once") | .calls == 1 and .inclusive_s >= 0.02' 'at("main/often/later").calls == 1'
    done
}

@test "in a library that was not rebuilt, calls have their callers, and causes and diff their functions" {
    use openmpi
    mpicc.openmpi -O1 -DLIBRARY -fPIC -shared -I"$ROOT/tests" "$PROGRAMS/tree/library_job.c" -o libsolver.so
    mpicc.openmpi -O1 -g -I"$ROOT/tests" "$PROGRAMS/tree/library_job.c" ./libsolver.so -o app
    launch 2 tracewrap run -- ./app with_output
    report
    holds 'at("main/advance/output/nanosleep").calls == 5'
    mv trace.out/* with_output
    launch 2 tracewrap run -- ./app
    holds 'at("main/advance/meet/MPI_Barrier").calls == 10' 'at("main/advance/reduce/meet/MPI_Barrier").calls == 10' \
        'fn("reduce").estimated_inclusive_s >= at("main/advance/reduce/meet/MPI_Barrier").estimated_self_s' \
        '[waits[] | select(.path[-3] == "reduce" and .cause.rank == 0)] | max_by(.wait_s).cause.path == ["main", "advance", "forces"]'
    tracewrap diff --json trace.out/*/ with_output >report.json
    holds 'any(.functions[]; .name == "output" and .base_s == 0 and .new_s > 0.1)'
}

@test "a sleep is a frame under an untimed function, and the time of a timed one" {
    local cause='[waits[] | select(.kind == "barrier")][0].cause.path[-1]'
    HOOKS=none build tree/late_in_untimed_code.c -g
    build_plain tree/late_in_untimed_code.c -g
    for command in ./app 'tracewrap run ./plain'; do
        $command >app.out
        report --what-if write_output=0%
        holds '[.paths[] | select(.calls > 0 and .path[-1] == "nanosleep") | [.path[:4], .calls]] == [[["worker", "step", "phase", "write_output"], 8]]' \
            "$cause == \"write_output\"" 'first_finding | .function == "write_output" and .reason == "blocked"' \
            ".what_if | .wall_s - .predicted_wall_s > $(measured late) / 2"
    done
    build tree/late_in_untimed_code.c -g
    ./app >app.out
    report
    holds 'calls("write_output") == 8' 'all(.paths[]; .calls == 0 or .path[-1] != "nanosleep")' "$cause == \"write_output\""
}

@test "causes, the critical path and what-if reach sampled code in a thread without timed functions" {
    HOOKS=none build tree/late_in_untimed_code.c -g
    ./app works >app.out
    report --what-if refine=0%
    holds '[waits[] | select(.kind == "barrier")][0].cause.path == ["worker", "step", "phase", "refine"]' \
        '.critical_path[0].name == "spin"' ".what_if | .wall_s - .predicted_wall_s > $(measured late) / 2"
}

@test "a stripped library's time goes by the entry point that was called" {
    gcc -O2 -s -DLIBRARY -fPIC -shared -I"$ROOT/tests" "$PROGRAMS/tree/stripped_library.c" -o libwork.so
    for flags in -fplt -fno-plt; do
        build tree/stripped_library.c $flags ./libwork.so
        ./app
        report
        holds 'fn("by_call").sampled_s > 0.03' 'at("main/by_jump").sampled_s > 0.03' \
            '[.functions[].name, .paths[].path[] | select(startswith("libwork.so+"))] == []'
    done
}

@test "an OpenMP runtime's spinning is waiting, even where no wrapper sees it" {
    tcc-wrap --trace-wrap=none gcc -O2 -fopenmp -I"$ROOT/tests" "$PROGRAMS/tree/spinning_team.c" -o app
    OMP_WAIT_POLICY=active GOMP_SPINCOUNT=infinite ./app
    report
    holds 'fn("[waiting in the OpenMP runtime]") | .kind == "barrier" and .sampled_s > 0.03' \
        'fn("[idle in the OpenMP runtime]") | .kind == "wait" and .sampled_s > 0.03' \
        '.threads[1] | .waiting_s.barrier > 0.03 and .running_s < 0.05' \
        '[.functions[].name | select(test("libgomp"))] == []'
}

@test "every option takes a short name, lists the candidates for an ambiguous one, and suggests the nearest" {
    build tree/long_names.cpp
    ./app
    local name option run=(trace.out/*)
    for name in relax Grid::relax 'Grid<double>::relax' 'relax(double)' RELAX; do
        report --focus "$name"
        holds '[.focus[].name] == ["physics::Grid<double>::relax(double)"]'
    done
    report --steps relax --what-if relax=0%
    holds '.steps.count == 6' '.what_if.predicted_wall_s < .run.wall_s - 0.01'
    tracewrap diff --json --region relax "${run[@]}" "${run[@]}" >report.json
    holds '.base.passes == 6'
    for option in 'report --focus=NAME' 'report --steps=NAME' 'report --what-if=NAME=50%' "diff --region=NAME ${run[*]} ${run[*]}"; do
        # shellcheck disable=SC2086 # several words
        run -2 tracewrap ${option/NAME/reset}
        contains "$output" 'physics::Particles::reset'
        contains "$output" 'physics::Grid<double>::reset'
        # shellcheck disable=SC2086
        run -2 tracewrap ${option/NAME/rilax}
        contains "$output" 'did you mean physics::Grid<double>::relax?'
    done
}

@test "--focus takes a Fortran procedure in any case, with its OpenMP regions" {
    tcc-wrap gfortran -O2 -g -fopenmp "$PROGRAMS/tree/module_regions.f90" -o app
    OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive ./app >app.out
    report --focus Mix_Layers
    holds '[.focus[].name] == ["ocean::mix_layers"] + [range(2) | "omp parallel in ocean::mix_layers"]'
    report --focus REPORT
    holds '.focus | length == 2 and (.[1].name | startswith("omp parallel in report"))'
}
