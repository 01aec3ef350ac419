# How often `tracewrap diff` is wrong as a gate. run.sh reads this.

# Prints 1 if the runs of that side fail against the base, and else 0.
fails_gate() {
    local status=0
    tracewrap diff --fail-above 5 "${@:2}" --base runs/base --new "runs/$1" >/dev/null || status=$?
    ((status < 2)) && echo "$status"
}

# The sides run in turn, as they should in CI. The slower one does a tenth more of all its work.
group_gate() {
    local pair side
    build fixed_work.functions
    for ((pair = 0; pair < 100; pair++)); do
        rm -rf runs
        for _ in 1 2 3 4 5; do
            for side in base:100 same:100 slower:110; do
                TRACE_OUTPUT=runs/${side%:*} ./fixed_work.functions "${side#*:}" >/dev/null
            done
        done
        echo "$(fails_gate same) $(fails_gate slower) $(fails_gate same --cpu) $(fails_gate slower --cpu)"
    done | awk '{ for (i = 1; i <= NF; i++) sum[i] += $i } END {
        printf "\n%-46s %12s %8s  %s\n", "diff --fail-above 5, of 100 comparisons", "elapsed", "--cpu", "target"
        printf "  %-44s %12d %8d  %s\n", "false alarms", sum[1], sum[3], "at most 1"
        printf "  %-44s %12d %8d  %s\n", "a tenth more work is caught", sum[2], sum[4], "at least 95" }'
}
