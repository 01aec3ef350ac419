# How the benchmarks measure: commands in turn, round after round, and medians of paired ratios.
# A command is a line of shell. Its runs go to ./out, which is emptied before each.

ROUNDS=${ROUNDS:-7}

# Ways to turn a command into a number.
seconds() {
    local start=$EPOCHREALTIME
    eval "$1" >/dev/null 2>last.err || return
    awk -v start="$start" -v end="$EPOCHREALTIME" 'BEGIN { print end - start }'
}

# Prints the CPU seconds of the command and of the table's first, which take turns on one CPU. They
# alternate every few milliseconds, so a host whose speed drifts slows both alike.
in_turns() (
    taskset -pc "$(($(nproc) - 1))" $BASHPID >/dev/null
    TIMEFORMAT='%U %S'
    # A subshell each, since `time` counts every child that ends meanwhile.
    (time eval "${rows[2]}" >/dev/null 2>&1) 2>base.time &
    (time eval "$1" >/dev/null 2>last.err) 2>own.time
    local status=$?
    wait $! && ((status == 0)) && cat own.time base.time | awk '{ print $1 + $2 }' | paste -s
)

printed() {
    eval "$1" 2>last.err
}

peak_kib() {
    eval "command time -f %M -o peak $1" >/dev/null 2>last.err && cat peak
}

instructions() {
    eval "valgrind --tool=cachegrind --cache-sim=no --smc-check=all --cachegrind-out-file=counts $1" \
        >/dev/null 2>last.err && awk '/^summary/ { print $2 / 1e6 }' counts
}

# Prints the quartiles of the numbers on standard input.
quartiles() {
    sort -g | awk '{ v[NR] = $1 } END { q = int(NR / 4); print v[1 + q], v[int((NR + 1) / 2)], v[NR - q] }'
}

heading() {
    printf '\n%-46s %12s %8s  %-14s %s\n' "$1" "$2" ratio '(quartiles)' target
}

# compare WAY TITLE UNIT [LABEL TARGET COMMAND]...: the first command is the base of the ratios,
# unless the way prints a base of its own as a second number.
compare() {
    local way=$1 rows=("${@:4}") round turn row
    heading "$2" "$3"
    rm -f values.* failed.*
    for ((round = 0; round < ROUNDS; round++)); do
        for ((turn = 0; turn < ${#rows[@]}; turn += 3)); do
            row=$((round % 2 ? ${#rows[@]} - 3 - turn : turn)) # so that a drift favours no row
            rm -rf out && mkdir out
            [[ -e failed.$row ]] || "$way" "${rows[row + 2]}" >>"values.$row" ||
                echo "failed with status $?: $(head -n 1 last.err)" >"failed.$row"
        done
    done
    for ((row = 0; row < ${#rows[@]}; row += 3)); do
        print_row "$row" "${rows[row]}" "${rows[row + 1]}"
    done
}

print_row() {
    local median low ratio high
    if [[ -e failed.$1 ]]; then
        printf '  %-44s %s\n' "$2" "$(cut -c 1-60 "failed.$1")"
        return
    fi
    read -r _ median _ < <(quartiles <"values.$1")
    read -r low ratio high < <(paste "values.$1" values.0 | awk '{ print $1 / $2 }' | quartiles)
    printf '  %-44s %12.4g %8.3f  %-14s %s\n' "$2" "$median" "$ratio" \
        "$(printf '(%.2f-%.2f)' "$low" "$high")" "$3"
}
