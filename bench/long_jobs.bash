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

# LAMMPS, not rebuilt, with most of the atoms on one rank. Two runs differ by more than the error
# that is sought, so the full run is estimated from the spans that a thinned run has kept.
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
    make -s -C "$ROOT" BUILD="$BUILD" "$BUILD/bench/thin_again"
    ./thin_again runs/full runs/thinned
}
