# What tracewrap adds to one call, lock, message or region: in instructions, which are the same on any
# machine, and as a share of a program that does little between them.

# instructions_each COUNT COMMAND...: the command does its work as often as its last argument says,
# which is added here. Two runs of different lengths leave out the start and the end. What a thread
# does once a beat is left out too, since Valgrind's slowness would multiply it. $LAUNCHER comes
# before Valgrind.
instructions_each() {
    local count totals=()
    for count in "$1" $((3 * $1)); do
        rm -rf out && mkdir out
        ${LAUNCHER:-} valgrind --tool=callgrind --callgrind-out-file=counts \
            '--toggle-collect=tw_history_advance*' --collect-atstart=yes \
            "${@:2}" "$count" >/dev/null 2>last.err || return
        totals+=("$(awk '/^totals/ { print $2 }' counts)")
    done
    echo $(((totals[1] - totals[0] + $1) / (2 * $1)))
}

# added LABEL TARGET COUNT PROGRAM [ARGUMENT]: compares PROGRAM.functions with PROGRAM.plain.
added() {
    local plain traced
    if plain=$(instructions_each "$3" "./$4.plain" "${@:5}") &&
        traced=$(instructions_each "$3" "./$4.functions" "${@:5}"); then
        printf '  %-44s %12d %8d  %s\n' "$1" "$plain" $((traced - plain)) "$2"
    else
        printf '  %-44s failed: %s\n' "$1" "$(tail -n 1 last.err | cut -c 1-60)"
    fi
}

# Waiting threads sleep at once, since the instructions of a spin would depend on the machine.
group_instructions() {
    local compiler
    build calls.{plain,functions} openmp-{gcc,clang}.{plain,functions} to_self-openmpi.{plain,functions}
    printf '\n%-46s %12s %8s  %s\n' 'instructions, each time' plain added target
    local -x TRACE_BUDGET=unlimited OMP_WAIT_POLICY=passive KMP_BLOCKTIME=0
    TRACE_MODE=profile added 'a timed call, in a profile' 90 300000 calls call
    added 'a timed call, with the timeline' 120 300000 calls call
    TRACE_MODE=profile added 'among 1,000 callees, in a profile' '' 300000 calls many
    added 'an uncontended mutex, locked and unlocked' 45 300000 calls lock
    LAUNCHER="$OPEN_MPI -n 1" added 'a send and a receive, Open MPI' 600 50000 to_self-openmpi blocking
    LAUNCHER="$OPEN_MPI -n 1" added '  non-blocking, with MPI_Waitall' '' 50000 to_self-openmpi immediate
    for compiler in gcc clang; do
        added "OpenMP with $compiler: an empty region" '' 10000 "openmp-$compiler" region
        added '  a barrier' '' 10000 "openmp-$compiler" barrier
        added '  an uncontended critical' '' 100000 "openmp-$compiler" critical
        added '  an uncontended lock' '' 100000 "openmp-$compiler" lock
    done
}

# A turn is one multiplication, which takes about a nanosecond.
group_grain() {
    local kind turns run
    build grain-{gcc,openmpi}.{plain,functions}
    for kind in mutex critical region exchange; do
        run=./grain-gcc
        [[ $kind != exchange ]] || run="$OPEN_MPI -n 2 ./grain-openmpi"
        for turns in 1000 10000; do
            compare printed "$turns multiplications for each $kind" ns \
                plain '' "$run.plain $kind $turns" tracewrap 1.03 "$run.functions $kind $turns"
        done
    done
}
