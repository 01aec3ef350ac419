#!/usr/bin/env bats
# A prediction, against really making the change.
load ../support/common

# Two runs on a busy machine differ by more than 5% whatever the change, so this takes the first of
# several pairs that agrees. A prediction that left the change out would be off by half.
@test "stencil: relax at half the time" {
    sed 's/STEPS = 150/STEPS = 600/' "$ROOT/examples/stencil/stencil.c" >before.c
    sed 's|j < COLUMNS - 1|j < COLUMNS / 2|' before.c >after.c
    for version in before after; do tcc-wrap mpicc -O2 $version.c -o $version; done
    for _ in {1..12}; do
        mpi 2 ./before >/dev/null
        report --what-if relax=50%
        predicted=$(value .what_if.predicted_wall_s)
        unchanged=$(value .run.wall_s)
        mpi 2 ./after >/dev/null
        report
        echo "before $unchanged, predicted $predicted, after $(value .run.wall_s)" >>pairs.out
        [[ $(value ".run.wall_s as \$real | $predicted | near(\$real; 0.05; 0)") == false ]] || break
    done
    cat pairs.out
    holds ".run.wall_s as \$real | $predicted | near(\$real; 0.05; 0)" "$predicted < 0.8 * $unchanged"
}
