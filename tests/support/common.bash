# What every .bats file shares. Each test runs in an empty directory of its own.
# shellcheck disable=SC2034 # the tests use these variables

bats_require_minimum_version 1.5.0
BATS_TEST_TIMEOUT=${BATS_TEST_TIMEOUT:-300}

# Gives the tests the same surroundings on every machine. The first process of a file does it, so
# that what setup_file exports reaches the tests.
isolate() {
    local name place=$BATS_FILE_TMPDIR/.isolated
    for name in $(compgen -e); do
        case $name in
        PATH | LD_LIBRARY_PATH | PWD | TMPDIR | BATS_* | TRACEWRAP_BUILD | TRACEWRAP_MADE) ;;
        COMPILER | LEVEL | HOOKS | STRESS_SECONDS) ;;
        *) unset "$name" ;;
        esac
    done
    mkdir -p "$place"/{bin,home,plugins}
    export TRACEWRAP_ISOLATED=1 HOME=$place/home LC_ALL=C.UTF-8 SHELL=$BASH TERM=dumb
    umask 022
    # In MPI_Init, hwloc's plug-ins load every GPU driver that is installed, with its threads and locks.
    export HWLOC_PLUGINS_PATH=$place/plugins
    # The bare names are Open MPI's, whichever MPI the system prefers.
    for name in mpicc mpicxx mpif90 mpirun; do
        if hash "$name.openmpi" 2>/dev/null; then ln -s "${BASH_CMDS[$name.openmpi]}" "$place/bin/$name"; fi
    done
    PATH=$place/bin:$PATH
}

[[ ${TRACEWRAP_ISOLATED-} ]] || isolate

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=${TRACEWRAP_BUILD:-$ROOT/build}
PROGRAMS=$ROOT/tests/programs
PATH=$BUILD/bin:$PATH

# skip_file REASON, from setup_file, where bats's own skip fails.
skip_file() {
    export SKIP_REASON=$1
}

setup() {
    [[ ! ${SKIP_REASON-} ]] || skip "$SKIP_REASON"
    export TMPDIR=$BATS_TEST_TMPDIR
    cd "$BATS_TEST_TMPDIR" || return
}

fail() {
    printf '%s\n' "$@" >&2
    return 1
}

# same ACTUAL EXPECTED
same() {
    [[ $1 == "$2" ]] || fail "expected: $2" "     got: $1"
}

# contains TEXT PART, and its opposite. Line breaks and runs of spaces count as one space.
contains() {
    [[ $(tr -s ' \n' ' ' <<<"$1") == *"$2"* ]] || fail "expected to find: $2" "in: $1"
}

lacks() {
    [[ $1 != *"$2"* ]] || fail "expected not to find: $2" "in: $1"
}

# build PROGRAM [FLAG...] makes ./app from a file in tests/programs, and build_plain makes ./plain.
# COMPILER (gcc or clang), LEVEL (-O2) and HOOKS (functions) say how.
build() {
    tcc-wrap --trace-hooks="${HOOKS:-functions}" "$(compiler_for "$1")" "${LEVEL:--O2}" \
        -D_GNU_SOURCE -I"$ROOT/tests" "$PROGRAMS/$1" "${@:2}" -pthread -o app
}

build_plain() {
    "$(compiler_for "$1")" "${LEVEL:--O2}" -D_GNU_SOURCE -DTRACE_DISABLE -I"$ROOT/tests" \
        -I"$ROOT/include" "$PROGRAMS/$1" "${@:2}" -pthread -o plain
}

compiler_for() {
    case ${COMPILER:-gcc}:$1 in
    gcc:*.cpp) echo g++ ;;
    clang:*.cpp) echo clang++ ;;
    *) echo "${COMPILER:-gcc}" ;;
    esac
}

# runs_as_plain [ARGUMENT...]: ./app prints what ./plain prints, and ends as it does.
runs_as_plain() {
    local plain_status=0 status=0
    ./plain "$@" >plain.out 2>plain.err || plain_status=$?
    ./app "$@" >app.out 2>app.err || status=$?
    diff plain.out app.out && diff plain.err app.err && same "$status" "$plain_status"
}

# report [ARGUMENT...] reads the newest run into report.json, for the next two.
report() {
    tracewrap report --json "$@" >report.json || return
    [[ ${EMULATED-} ]] || return 0
    # qemu uses CPU time of its own for each thread that it starts, and the warning about that is true.
    jq 'if .run then .run.warnings |= map(select(contains("did not see start") | not)) else . end' \
        report.json >emulated.json && mv emulated.json report.json
}

# value FILTER prints part of the report, and holds FILTER... checks that each is true of it.
# Both have the functions of report.jq.
value() {
    jq -rc -L "$ROOT/tests/support" "include \"report\"; $1" report.json
}

holds() {
    local filter all=
    for filter; do all+=" and [($filter)] == [true]"; done
    # jq is slow to start, so it gets the filters one by one only to say which is false.
    [[ $(value "$# > 0$all" 2>/dev/null) != true ]] || return 0
    for filter; do
        [[ $(value "$filter") == true ]] || break
    done
    fail "not true: ${filter-no filter was given}" "$(cat ./*.out 2>/dev/null | head -n 20)" "$(value 'summary? // .')"
}

# may_retry REASON lets this test be tried twice more if a holds_time fails, and for nothing else.
may_retry() {
    RETRY_REASON=${1:?say why a busy machine can spoil the times of this test}
}

# holds_time FILTER... is `holds` for comparisons of times. Only the answer `false` can be retried:
# a filter that finds no such function or path ends in an error, which is final.
holds_time() {
    local filter
    holds "$@" && return
    [[ ${RETRY_REASON-} ]] && ((BATS_TEST_TRY_NUMBER < 3)) || return 1
    for filter; do
        [[ $(value "$filter") == @(true|false) ]] || return 1
    done
    for filter; do
        [[ $(value "$filter") == true ]] || break
    done
    echo "# retried: $BATS_TEST_DESCRIPTION ($RETRY_REASON): ${filter//$'\n'/ }" >&3
    BATS_TEST_RETRIES=2
    exit 1 # at once, so that the retry cannot excuse a later failure
}

# passes ARGUMENT...: bats passes with those arguments and skips nothing. Its output is left in
# ./results.tap, and its retries count as this test's.
passes() {
    local status=0
    "$BATS_ROOT/bin/bats" --tap "$@" >results.tap 2>&1 || status=$?
    grep '^# retried: ' results.tap >&3 || true
    if ((status != 0)) || grep -q '^ok .* # skip' results.tap; then fail "$(<results.tap)"; fi
}

# made TARGET: builds one of the programs of mk/fuzz.mk, and prints its path. `make test` has built
# the ones that many tests need.
made() {
    [[ " ${TRACEWRAP_MADE-} " == *" $1 "* ]] ||
        flock "$BUILD" make -s -C "$ROOT" BUILD="$BUILD" "$BUILD/tests/$1" >&2 || return
    echo "$BUILD/tests/$1"
}

# Copies the source and its objects here, for a test that builds it with a small change.
copy_tree() {
    mkdir -p build
    cp -a "$ROOT"/{Makefile,README.md,mk,src,tools,include,man,share,docs} .
    cp -a "$BUILD"/{obj,gen} build
}

# measured NAME: a number that the program printed to app.out, on a line "NAME NUMBER".
measured() {
    awk -v name="$1" '$1 == name { sum += $2; found = 1 } END { if (found) printf "%.9f\n", sum; exit !found }' app.out
}

# mpi RANKS PROGRAM..., over shared memory and loopback only.
MPIRUN=(mpirun --allow-run-as-root --oversubscribe --mca pml ob1 --mca btl "self,vader"
    --mca btl_vader_single_copy_mechanism none --mca oob_tcp_if_include lo
    --mca mpi_yield_when_idle 1)
mpi() {
    "${MPIRUN[@]}" -n "$@"
}

# wait_for COMMAND...: until it succeeds, for up to 30 seconds.
wait_for() {
    local tries
    for ((tries = 0; tries < 1500; tries++)); do
        "$@" && return
        sleep 0.02
    done
    fail "gave up waiting for: $*"
}
