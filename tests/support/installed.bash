# For tests of an installation, which must not fall back on the build.

# use PREFIX
use() {
    PATH=${PATH//"$BUILD/bin:"/}
    # shellcheck source=share/setup.sh
    . "$1/share/tracewrap/setup.sh"
    same "$(command -v tracewrap tcc-wrap)" "$1/bin/tracewrap"$'\n'"$1/bin/tcc-wrap"
}

# found_the_lock: the newest run is of examples/word_count, with its hooks, wrappers and lines.
found_the_lock() {
    report
    holds 'lock("table_lock").acquisitions == 24000' 'calls("read_document") == 4' \
        'any(.functions[]; .name == "read_document" and (.file | endswith("word_count.c")))'
}

threaded_job() {
    tcc-wrap gcc -O2 -pthread "$ROOT/examples/word_count/word_count.c" -o word_count
    ./word_count
    found_the_lock
}

mpi_job() {
    tcc-wrap mpicc -O2 "$ROOT/examples/stencil/stencil.c" -o stencil
    mpi 2 ./stencil
    report
    holds '.run.processes == 2' 'any(.mpi.calls[]; .name == "MPI_Allreduce" and .calls == 300)'
}

job_that_was_not_rebuilt() {
    gcc -O2 -pthread "$ROOT/examples/word_count/word_count.c" -o plain
    tracewrap run -- ./plain
    report
    holds 'lock("table_lock").acquisitions == 24000'
}

# commands_of PAGE: what its `sh` blocks tell the reader to type.
commands_of() {
    awk '/^```/ { inside = $0 == "```sh"; next } inside' "$ROOT/$1"
}
