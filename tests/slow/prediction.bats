#!/usr/bin/env bats
# A prediction, against really making the change.
load ../support/common

# Runs a job, and says whether its ranks had their CPUs to themselves: they never sleep in MPI.
runs_undisturbed() {
    mpi 2 "$1" >/dev/null
    report
    [[ $(value '.run.sampled_s > 0.9 * (2 * .run.wall_s - mpi("MPI_Init").time_s - mpi("MPI_Finalize").time_s)') == true ]]
}

# MPI's start and end vary from run to run by more than the tolerance, so they are left out. Half
# the columns take only roughly half the time, so the prediction is for the share that they did take.
@test "stencil: relax at half the time" {
    sed 's/STEPS = 150/STEPS = 400/' "$ROOT/examples/stencil/stencil.c" >before.c
    sed 's|j < COLUMNS - 1|j < COLUMNS / 2|' before.c >after.c
    for version in before after; do tcc-wrap mpicc -O2 $version.c -o $version; done
    ends='([.critical_path[] | select(.name | test("MPI_Init|MPI_Finalize|outside")) | .time_s] | add)'
    touch pairs
    for _ in {1..7}; do
        (($(wc -l <pairs) < 5)) || break
        runs_undisturbed ./before || continue
        first=$(value .run.directory)
        relax=$(value 'fn("relax").inclusive_s')
        runs_undisturbed ./after || continue
        real=$(value ".run.wall_s - $ends")
        report --what-if "relax=$(value "100 * fn(\"relax\").inclusive_s / $relax")%" "$first"
        predicted=$(value ".what_if.predicted_wall_s - $ends")
        unchanged=$(value ".run.wall_s - $ends")
        echo "{\"unchanged\": $unchanged, \"predicted\": $predicted, \"real\": $real}" >>pairs
    done
    (($(wc -l <pairs) >= 3)) || skip "the machine is too busy for two runs to be compared"
    jq -s . pairs >report.json
    holds 'map(.predicted / .real) | median | near(1; 0.05; 0)' 'map(.predicted / .unchanged) | median < 0.8'
}
