# What every .bats file shares. Each test runs in an empty directory of its own.
# shellcheck disable=SC2034 # the tests use these variables

bats_require_minimum_version 1.5.0
BATS_TEST_TIMEOUT=${BATS_TEST_TIMEOUT:-300}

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
    unset "${!TRACE_@}" COLUMNS NO_COLOR CC CXX CFLAGS LDFLAGS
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
    tracewrap report --json "$@" >report.json
}

# value FILTER prints part of the report, and holds FILTER... checks that each is true of it.
# Both have the functions of report.jq.
value() {
    jq -rc -L "$ROOT/tests/support" "include \"report\"; $1" report.json
}

# A busy machine can spoil a time or a ranking, so a test that fails on one is tried twice more.
# A wrong count, path or name fails at once.
holds() {
    local filter
    for filter; do
        [[ $(value "$filter") == true ]] && continue
        [[ ! $filter =~ near\(|_s[^a-z_]|_s$|_percent|findings|samples|\[0\] ]] || BATS_TEST_RETRIES=2
        fail "not true: $filter" "$(cat ./*.out 2>/dev/null | head -n 20)" "$(value 'summary? // .')" || return
    done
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
