#!/bin/bash
# run.sh BUILD [GROUP...]: measures what tracewrap costs, beside other tools. `make bench` runs it.
# docs/performance.md explains the rows. Nothing else should run on the machine meanwhile.
set -eu
export LC_ALL=C

BUILD=$1
ROOT=$(cd "$(dirname "$0")/.." && pwd)
SOURCES=$ROOT/bench/programs
PATH=$BUILD/bin:$PATH
# shellcheck source=bench/measure.bash
source "$ROOT/bench/measure.bash"

mkdir -p "$BUILD/bench"
cd "$BUILD/bench"
unset "${!TRACE_@}"
export TRACE_OUTPUT=out

UFTRACE='uftrace record -d out/uftrace --no-libcall --no-event'
GPERFTOOLS='CPUPROFILE=out/profile CPUPROFILE_FREQUENCY=300 LD_PRELOAD=libprofiler.so.0'
PERF='perf record -q -F 300 -e cpu-clock -o out/perf.data'
XRAY='XRAY_OPTIONS="patch_premain=true xray_mode=xray-basic xray_logfile_base=out/xray"'
XRAY+=' XRAY_BASIC_OPTIONS=func_duration_threshold_us=0'
OPEN_MPI='mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to core --mca pml ob1'
OPEN_MPI+=' --mca btl self,vader --mca oob_tcp_if_include lo'

# build PROGRAM.VARIANT...: side by side, unless it is newer than all that goes into it.
build() {
    local target inputs jobs=()
    for target; do
        inputs=("$SOURCES")
        [[ $target =~ \.(plain|uftrace|xray)$ ]] || inputs+=("$BUILD/lib" "$BUILD/bin/tcc-wrap")
        [[ -e $target && -z $(find "${inputs[@]}" -type f -newer "$target") ]] && continue
        build_variant "${target%.*}" "${target#*.}" -o "$target" &
        jobs+=($!)
    done
    for target in "${jobs[@]}"; do
        wait "$target"
    done
}

build_variant() {
    local gcc=gcc clang=clang flags=(-O2 -pthread -I"$ROOT/tests" -I"$ROOT/src/arch/$(uname -m)")
    local untraced=(-DTRACE_DISABLE -I"$ROOT/include")
    case $1 in
    duktape) flags+=(-I/usr/share/duktape /usr/share/duktape/duktape.c "$SOURCES/duktape_shell.c" -lm) ;;
    flock) gcc=g++ clang=clang++ flags+=("$SOURCES/flock.cpp") ;;
    shallow_water) gcc=gfortran flags+=(-J"$(mkdir -p "modules.$2" && echo "modules.$2")" "$SOURCES/shallow_water.f90") ;;
    # Where its short loops fall in a cache line can be worth 15%, and any relinking moves them.
    solver) flags+=(-falign-loops=64 "$SOURCES/solver.c") ;;
    offloads) flags+=("$SOURCES/offloads.c" -lOpenCL) ;;
    # Valgrind 3.19 cannot read Clang's DWARF 5.
    *-gcc | *-clang) gcc=${1#*-} flags+=(-fopenmp -gdwarf-4 "$SOURCES/${1%-*}.c") ;;
    *-openmpi | *-mpich) gcc=mpicc.${1#*-} flags+=(-DWITH_MPI "$SOURCES/${1%-*}.c") ;;
    *) flags+=("$SOURCES/$1.c") ;;
    esac
    case $2 in
    plain) $gcc "${untraced[@]}" "${flags[@]}" "${@:3}" ;;
    uftrace) $gcc -pg "${untraced[@]}" "${flags[@]}" "${@:3}" ;;
    xray) $clang -fxray-instrument "${untraced[@]}" "${flags[@]}" "${@:3}" ;;
    filter) tcc-wrap --trace-filter="$1.list" "$gcc" "${flags[@]}" "${@:3}" ;;
    *) tcc-wrap --trace-hooks="$2" "$gcc" "${flags[@]}" "${@:3}" ;;
    esac
}

# The size at which PROGRAM.plain runs for a little over two seconds, from a trial at SIZE.
size_for() {
    awk -v size="$2" -v took="$(seconds "./$1.plain ${3:-} $2")" 'BEGIN { print int(size * 2.3 / took) + 1 }'
}

# The overhead that the report gives for a run of the command, in percent.
estimated() {
    eval "$1" >/dev/null 2>last.err &&
        tracewrap report --json out | jq '.run | .overhead_percent + .build_overhead_percent'
}

# whole_program PROGRAM TRIAL_SIZE TARGET_BY_DEFAULT TARGET_FILTERED TARGET_FENTRY [ARGUMENT]
whole_program() {
    local size run short xray=()
    build "$1".{plain,functions,calls,fentry,uftrace}
    size=$(size_for "$1" "$2" "${6:-}")
    run="${6:-} $size" short="${6:-} $((size / 20 + 1))"
    if [[ ! -e $SOURCES/$1.f90 ]]; then
        build "$1.xray"
        xray=('XRay, basic mode' '' "$XRAY ./$1.xray $short")
    fi
    seconds "./$1.functions $run" >/dev/null
    tracewrap filter out >"$1.list"
    build "$1.filter"
    local variants=(plain '' "./$1.plain $run"
        'tracewrap, default' "$3" "./$1.functions $run"
        'tracewrap, after one filter rebuild' "$4" "./$1.filter $run"
        'tracewrap, calls' '' "./$1.calls $run"
        'tracewrap, fentry' "$5" "./$1.fentry $run"
        'gperftools, samples only' '' "$GPERFTOOLS ./$1.plain $run"
        'perf record, samples only' '' "$PERF ./$1.plain $run")
    compare in_turns "$1, in turns with plain" 'CPU s' "${variants[@]}"
    compare seconds "$1, alone" seconds "${variants[@]}"
    ROUNDS=3 compare estimated "$1, the report's estimate" percent 'tracewrap, default' '' "./$1.functions $run"
    ROUNDS=3 compare seconds "$1, a twentieth as long" seconds plain '' "./$1.plain $short" \
        'uftrace, -pg' '' "$UFTRACE ./$1.uftrace $short" "${xray[@]}"
    ROUNDS=1 compare instructions "$1, a twentieth as long" 'M instr.' plain '' "./$1.plain $short" \
        'tracewrap, after one filter rebuild' '' "./$1.filter $short" \
        'tracewrap, fentry' '' "./$1.fentry $short"
}

group_duktape() { whole_program duktape 20 1.10 1.05 1.03 "$SOURCES/mixed.js"; }
group_flock() { whole_program flock 300 1.05 1.05 1.03; }
group_solver() { whole_program solver 10 1.03 1.02 1.02; }
group_shallow_water() { whole_program shallow_water 300 1.05 1.05 1.03; }

group_calls() {
    build calls.{plain,functions,fentry,uftrace,xray}
    local count=80000000 timeline='TRACE_BUDGET=unlimited TRACE_MAX_SIZE=2G'
    local profile='TRACE_BUDGET=unlimited TRACE_MODE=profile'
    compare printed 'one timed call' ns 'two counter reads' '' "./calls.plain floor $count" \
        profile 1.15 "$profile ./calls.functions call $count" \
        'profile, fentry' '' "$profile ./calls.fentry call $count" \
        'profile, 1,000 different callees' 1.5 "$profile ./calls.functions many $count" \
        'with the timeline' '1.35, and half of uftrace' "$timeline ./calls.functions call $count" \
        'a push and pop, with the timeline' 1.5 "$timeline ./calls.functions region $count" \
        uftrace '' "$UFTRACE ./calls.uftrace call $((count / 4))" \
        'XRay, basic mode' '' "$XRAY ./calls.xray call $((count / 16))"
    compare printed 'one timed call, with the timeline' ns \
        'one thread' '' "$timeline ./calls.functions call $count 1" \
        'two threads' 1.1 "$timeline ./calls.functions call $count 2"
    compare printed 'one timed call, profile' ns \
        'one thread' '' "$profile ./calls.functions call $count 1" \
        'two threads' 1.1 "$profile ./calls.functions call $count 2"
}

# EZTrace sees OpenMP only through OMPT, so it has no row for libgomp.
group_openmp() {
    local compiler kind count target peer
    local eztrace='eztrace -o out -t'
    for compiler in gcc clang; do
        build "openmp-$compiler".{plain,functions}
        while read -r kind count target; do
            peer=()
            [[ $compiler == gcc ]] || peer=(EZTrace '' "$eztrace ompt ./openmp-clang.plain $kind $((count / 10)) | grep -x '[0-9.]*'")
            compare printed "OpenMP with $compiler: an empty $kind" ns \
                plain '' "./openmp-$compiler.plain $kind $count" \
                tracewrap "$target" "./openmp-$compiler.functions $kind $count" \
                'tracewrap, profile' "$target" "TRACE_MODE=profile ./openmp-$compiler.functions $kind $count" \
                "${peer[@]}"
        done <<<$'region 300000 1.3\nbarrier 300000\ncritical 3000000 2\nlock 3000000'
    done
    build calls.{plain,functions}
    compare printed 'an uncontended mutex, locked and unlocked' ns plain '' './calls.plain lock 50000000' \
        tracewrap 1.5 './calls.functions lock 50000000' \
        EZTrace '' "$eztrace pthread ./calls.plain lock 500000 | grep -x '[0-9.]*'"
}

bytes_per_event() {
    eval "$1 10000000" >/dev/null && du -sb out | awk '{ print $1 / 20000000 }'
}

group_footprint() {
    build quiet_threads.{plain,functions,uftrace} calls.{plain,functions,uftrace}
    ROUNDS=1 compare bytes_per_event 'the whole run, for each entry or exit' bytes \
        tracewrap '8 bytes' 'TRACE_BUDGET=unlimited ./calls.functions call' \
        uftrace '' "$UFTRACE ./calls.uftrace call"
    ROUNDS=101 compare seconds 'start and exit of an empty program' seconds \
        plain '' ./quiet_threads.plain tracewrap '0.003 s more' ./quiet_threads.functions \
        uftrace '' "$UFTRACE ./quiet_threads.uftrace" gperftools '' "$GPERFTOOLS ./quiet_threads.plain"
    compare printed 'resident memory for each of 500 quiet threads' KiB \
        plain '' './quiet_threads.plain 500' tracewrap '128 KiB' './quiet_threads.functions 500'
    TRACE_BUDGET=unlimited TRACE_MAX_SIZE=2G ROUNDS=3 compare peak_kib 'peak resident memory, with the timeline' KiB \
        '10 million calls' '' './calls.functions call 10000000' \
        '100 million calls' flat './calls.functions call 100000000'
    local locks
    for locks in 1000000 10000000; do
        ROUNDS=3 compare peak_kib "peak resident memory, $locks locks" KiB \
            plain '' "./calls.plain locks $locks" tracewrap 'bounded excess' "./calls.functions locks $locks"
    done
}

group_report() {
    build calls.{functions,uftrace}
    rm -rf out runs && mkdir out runs
    local calls
    for calls in 10000000 100000000; do
        TRACE_BUDGET=unlimited TRACE_MAX_SIZE=2G TRACE_OUTPUT=runs/$calls ./calls.functions many $calls >/dev/null
    done
    $UFTRACE ./calls.uftrace many 10000000 >/dev/null
    mv out/uftrace runs
    sync
    compare seconds 'a report' seconds 'tracewrap, 10 million calls' '' 'tracewrap report runs/10000000' \
        'tracewrap, 100 million calls' 'at most 12' 'tracewrap report runs/100000000' \
        'uftrace, 10 million calls' 'at least 3' 'uftrace report -d runs/uftrace'
    rm -r runs
}

# A run's kept results are removed first, but for the row that is about them.
# perf charges inlined code to the function that holds it, as sampled_with_inlined_s does.
group_accuracy() {
    build duktape.{plain,fentry}
    local size
    size=$(($(size_for duktape 20 "$SOURCES/mixed.js") * 10))
    rm -rf out && mkdir out
    # Hooks change the code, and so the shares. Only perf on the same run tests the samples.
    ${PERF/300/999} ./duktape.fentry "$SOURCES/mixed.js" $size >/dev/null
    mv out/perf.data same.data
    tracewrap report --json out >report.json
    ${PERF/300/999} ./duktape.plain "$SOURCES/mixed.js" $size >/dev/null
    beside_perf "Duktape's top five in percent, same run" same.data 3
    beside_perf 'the same, with perf on the plain build' out/perf.data ''
}

# beside_perf TITLE PERF_DATA TARGET
beside_perf() {
    printf '\n%-46s %12s %8s  %-14s %s\n' "$1" tracewrap perf difference target
    "$ROOT/tests/support/beside_perf.sh" "$2" report.json 5 |
        awk -v target="$3" '{ printf "  %-44s %12.1f %8.1f  %-14.1f %s\n", $1, $3, $2, $3 - $2, target }'
}

group_mpi() {
    local open="$OPEN_MPI -n 2"
    local mpich='UCX_TLS=self,posix mpirun.mpich -hosts 127.0.0.1 -iface lo -bind-to core -n 2'
    local rounds=1000000
    build ping_pong-{openmpi,mpich}.{plain,functions}
    compare printed 'an 8-byte ping-pong, Open MPI' ns plain '' "$open ./ping_pong-openmpi.plain $rounds" \
        tracewrap 1.4 "$open ./ping_pong-openmpi.functions $rounds" \
        'tracewrap, profile' '' "TRACE_MODE=profile $open ./ping_pong-openmpi.functions $rounds" \
        EZTrace '' "$open eztrace -o out -t openmpi ./ping_pong-openmpi.plain $rounds | grep -x '[0-9.]*'"
    compare printed 'an 8-byte ping-pong, MPICH' ns plain '' "$mpich ./ping_pong-mpich.plain $rounds" \
        tracewrap 1.4 "$mpich ./ping_pong-mpich.functions $rounds"
}

# shellcheck source=bench/sampling.bash
source "$ROOT/bench/sampling.bash"
# shellcheck source=bench/long_jobs.bash
source "$ROOT/bench/long_jobs.bash"
# shellcheck source=bench/hot_paths.bash
source "$ROOT/bench/hot_paths.bash"
# shellcheck source=bench/replay.bash
source "$ROOT/bench/replay.bash"
# shellcheck source=bench/devices.bash
source "$ROOT/bench/devices.bash"
# shellcheck source=bench/gate.bash
source "$ROOT/bench/gate.bash"

# Without --raw, heaptrack interprets as it records, and is far slower over this many call stacks.
group_heap() {
    build allocations.plain
    tcc-wrap --trace-hooks=none --trace-wrap=heap gcc -O2 -pthread "$SOURCES/allocations.c" -o allocations.heap
    local threads run
    for threads in 1 2; do
        run="./allocations.plain $threads 2000000"
        compare seconds "2 million allocations a thread, on $threads" s \
            plain '' "$run" \
            'heaptrack --raw' '' "timeout 60 heaptrack --raw -o out/heaptrack $run" \
            'tracewrap run --wrap heap' heaptrack "tracewrap run --wrap heap -- $run" \
            '--trace-wrap=heap' heaptrack "${run/plain/heap}"
    done
}

groups=("${@:2}")
((${#groups[@]})) || groups=(duktape flock solver shallow_water instructions calls footprint thinning estimates report replay wide gate accuracy mpi heap devices cuda openmp grain sampling interruptions)
sed -n 's/^model name\s*: //p' /proc/cpuinfo | uniq -c
for group in "${groups[@]}"; do
    "group_$group"
done
rm -rf out
