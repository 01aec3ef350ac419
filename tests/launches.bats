#!/usr/bin/env bats
# How the processes of one launch find their run, and keep out of another's.
load support/common
load support/mpi

build_empty() {
    echo 'int main(void) { return 0; }' | tcc-wrap gcc -x c - -o app
}

# each_run FILTER: its value in every run, sorted.
each_run() {
    local run
    for run in trace.out/*/; do
        report "$run"
        value "$1"
    done | sort | xargs
}

RANKS='[.processes[].rank] | sort'

@test "Hydra: one run for each launch, over two proxies, also when its port was used before" {
    use mpich
    build_empty
    # The port is mpiexec's own choice unless its range has only one.
    export MPIEXEC_PORT_RANGE=$((20000 + $$ % 10000)):$((20000 + $$ % 10000))
    for expected in 1 2; do
        mpirun.mpich -launcher fork -hosts 127.0.0.1,localhost -iface lo -n 4 sh -c './app; true' >app.out
        same "$(runs)" $expected
        report
        holds '[.processes[].rank] | sort == [0, 1, 2, 3]'
    done
}

# step [VARIABLE=VALUE...]: two tasks, with the variables that srun sets.
step() {
    for task in 0 1; do
        env SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2 SLURM_PROCID=$task "$@" ./app >app.out
    done
}

@test "Slurm: one run for each step and each requeue, and for each program of a shell" {
    build_empty
    step
    same "$(runs)" 1
    report
    holds '[.processes[].rank] | sort == [0, 1]'
    step SLURM_STEP_ID=1
    step SLURM_JOB_ID=8
    step PMIX_NAMESPACE=slurm.pmix.7.0 SLURM_RESTART_COUNT=1
    step PMIX_NAMESPACE=slurm.pmix.7.0 SLURM_RESTART_COUNT=2
    same "$(runs)" 5
    step SLURM_STEP_ID=4294967290
    step SLURM_STEP_ID=2 SLURM_PTY_PORT=1
    same "$(runs)" 9
}

@test "Intel MPI, Flux, PALS and jsrun: one run for each launch, by the variables that they set" {
    build_empty
    local launcher job rank
    for launcher in 'I_MPI_HYDRA_UUID=% MPI_LOCALNRANKS=1 PMI_RANK=@ PMI_SIZE=2' \
        'FLUX_JOB_ID=% FLUX_TASK_RANK=@ FLUX_JOB_SIZE=2 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=8' \
        'PALS_APID=% PALS_RANKID=@ PMI_SIZE=2' \
        'LSB_JOBID=% PMIX_NAMESPACE=1 JSM_NAMESPACE_RANK=@ JSM_NAMESPACE_SIZE=2'; do
        for job in 1 2; do
            for rank in 0 1; do tr %@ "$job$rank" <<<"$launcher ./app" | xargs env; done
        done
    done
    same "$(each_run "$RANKS" | tr ' ' '\n' | uniq -c | xargs)" '8 [0,1]'
}

# pmi SIZE RANKS COMMAND...: starts those ranks from one process, with what gforker gives them.
pmi() {
    # shellcheck disable=SC2016
    bash -c 'for rank in $2; do PMI_FD=99 PMI_SIZE=$1 PMI_RANK=$rank "${@:3}"; done; true' - "$@"
}

@test "a PMI launcher with no id: one run for each launch, named or not, and also inside a step" {
    build_empty
    pmi 2 '0 1' ./app
    pmi 2 '1 0' sh -c './app; ./app'
    TRACE_RUN_NAME=named pmi 3 '2 0 1' ./app
    SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=1 pmi 4 '0 1 2 3' ./app
    same "$(each_run "$RANKS")" '[0,0,1,1] [0,1,2,3] [0,1,2] [0,1]'
    [[ -d trace.out/named ]]
}

@test "such launches stay apart when they overlap, and a script may set PMI_RANK itself" {
    build_empty
    # shellcheck disable=SC2016
    bash -c 'export PMI_FD=99 PMI_SIZE=2; PMI_RANK=0 ./app first
        (PMI_RANK=1 ./app second; PMI_RANK=0 ./app second; true); PMI_RANK=1 ./app first; true'
    same "$(each_run '[.processes[].command[6:]] | join("+")')" 'first+first second+second'
    rm -r trace.out
    # shellcheck disable=SC2016
    step sh -c 'PMI_RANK=$SLURM_PROCID PMI_SIZE=2 "$0"; true'
    same "$(each_run "$RANKS")" '[0,1]'
}

@test "gforker itself: one run for each launch" {
    command -v mpiexec.gforker >/dev/null || skip "mpiexec.gforker is not installed"
    build_empty
    mpiexec.gforker -n 2 ./app </dev/null &
    mpiexec.gforker -n 2 ./app </dev/null
    wait $!
    same "$(each_run "$RANKS")" '[0,1] [0,1]'
}

@test "Open MPI 5: launches from the same host name and pid stay apart" {
    build_empty
    for port in 40001 40002; do
        for rank in 0 1; do
            PMIX_NAMESPACE=prterun-box-7@1 PMIX_HOSTNAME=host$rank OMPI_COMM_WORLD_RANK=$rank OMPI_COMM_WORLD_SIZE=2 \
                PMIX_SERVER_URI4="prterun-box-7@0.$rank;tcp4://127.0.0.1:$port" ./app
        done
    done
    same "$(each_run "$RANKS")" '[0,1] [0,1]'
}

SPAWNING=(mpirun "${MPIRUN[@]:1:5}" --mca btl "self,tcp" --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo
    --mca mpi_yield_when_idle 1 -n 1)

has_both_groups() {
    same "$(runs)" 1
    local run groups
    groups=$(for run in trace.out/*/spawned-*; do
        report "$run"
        holds '.run.complete' 'calls("MPI_Recv") == 1' 'calls("MPI_Barrier") == .run.processes'
        value "$RANKS"
    done | sort | xargs)
    same "$groups" '[0,1,2] [0,1]'
    report
}

@test "each spawn is a run inside its parents', whose report says so" {
    use openmpi
    mpi_build spawns_workers.c
    "${SPAWNING[@]}" ./app
    has_both_groups
    holds '.run.processes == 1' 'calls("manage") == 2' 'warns("spawned 2 groups")' \
        "warns(\"tracewrap report $(value .run.directory)/spawned-\")"
}

@test "so it is under tracewrap run, and when only the workers are recorded" {
    use openmpi
    mpicc -I"$ROOT/tests" "$PROGRAMS/mpi/spawns_workers.c" -o plain
    tracewrap run -- "${SPAWNING[@]}" ./plain
    has_both_groups
    holds '.run.processes == 1' 'warns("spawned 2 groups")'
    rm -r trace.out
    mpi_build spawns_workers.c
    "${SPAWNING[@]}" ./plain ./app
    has_both_groups
    holds 'calls("work") == 2'
}

@test "spawns of a PMI launcher are told apart by their ranks" {
    build_empty
    # shellcheck disable=SC2016
    bash -c 'export PMI_FD=99; PMI_SIZE=1 PMI_RANK=0 ./app
        for rank in 0 1 1 0; do PMI_SPAWNED=1 PMI_SIZE=2 PMI_RANK=$rank ./app; done; true'
    same "$(each_run '[.run.processes, warns("spawned 2 groups")]')" '[1,true]'
}

@test "a program that is started with an empty environment joins the run" {
    build life_cycle/empty_environment.c
    mkdir elsewhere
    TRACE_OUTPUT=chosen TRACE_SCRATCH=$PWD/scratch ./app
    report chosen
    holds 'any(.processes[]; .command == "app last")'
    same "$(ls -A elsewhere)" ''
    ./app exec
    same "$(each_run 'calls("main")')" 3
}
