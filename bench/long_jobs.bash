# What thinning costs, and how near its estimates come. run.sh reads this.

file_kib() {
    eval "$1" >/dev/null 2>last.err && du -k --apparent-size out/*/*.twr | cut -f 1
}

# A timed call writes 8 bytes, so 100 million of them make 100 times a limit of 8 MB.
group_thinning() {
    build calls.functions
    local limited='env TRACE_BUDGET=unlimited TRACE_MAX_SIZE=7800K ./calls.functions call'
    compare printed 'a timed call, with nothing else to do' ns \
        'the timeline fits' '' "${limited/7800K/2G} 100000000" \
        'it makes 100 times its limit' 1.01 "$limited 100000000"
    ROUNDS=1 compare file_kib 'the file' KiB \
        'a tenth of that run' '' "$limited 10000000" 'all of it' flat "$limited 100000000"
    ROUNDS=3 compare peak_kib 'peak resident memory' KiB \
        'a tenth of that run' '' "$limited 10000000" 'all of it' flat "$limited 100000000"
}

# Prints "RANK:FUNCTION SHARE" for each cause of a run's waits in MPI, the largest first. A share is
# of the wall time, since two runs never take equally long.
causes() {
    tracewrap report --json "$1" | jq -r '.run.wall_s as $wall |
        [.waits[] | select(.cause.extra_s) | {cause: "\(.cause.rank):\(.cause.path[-1] // "none" | sub("[( ].*"; ""))", wait_s}] |
        group_by(.cause) | map([.[0].cause, (map(.wait_s) | add) * 100 / $wall]) | sort_by(-.[1])[] | join(" ")'
}

# LAMMPS, not rebuilt, with most of the atoms on one rank. A second full run shows the noise.
group_estimates() {
    command -v lmp >/dev/null || { printf '\nThe estimates are measured on LAMMPS: install lammps.\n' && return; }
    local job=(mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to core --mca pml ob1
        --mca btl "self,vader" --mca oob_tcp_if_include lo -n 2
        tracewrap run -- lmp -log none -screen none -in "$SOURCES/uneven_melt.lammps")
    rm -rf runs && mkdir runs
    TRACE_OUTPUT=runs/full "${job[@]}"
    local bytes
    bytes=$(tracewrap report --json runs/full | jq '.run.timeline_bytes / .run.processes / 20 | floor')
    TRACE_OUTPUT=runs/thinned TRACE_MAX_SIZE=$bytes "${job[@]}"
    TRACE_OUTPUT=runs/again "${job[@]}"
    printf '\n%-46s %8s %16s %16s  %s\n' "LAMMPS's top causes, in % of the run" full 'at 1/20 (place)' 'again (place)' target
    awk 'FNR == 1 { run++ } { share[run, $1] = $2; place[run, $1] = FNR } run == 1 { name[FNR] = $1 }
        END { for (i = 1; i <= 3; i++) printf "  %-44s %8.2f %12.2f (%d) %12.2f (%d)  within 10%%\n", name[i],
            share[1, name[i]], share[2, name[i]], place[2, name[i]], share[3, name[i]], place[3, name[i]] }' \
        <(causes runs/full) <(causes runs/thinned) <(causes runs/again)
}
