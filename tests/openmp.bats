#!/usr/bin/env bats
# OpenMP, with GCC's libgomp and with LLVM's libomp.
# shellcheck disable=SC2034,SC2016 # build reads COMPILER, HOOKS and LEVEL; jq has variables of its own
load support/common
load support/jobs

# Threads that spin would take the machine from those that work. One test asks for that.
export OMP_WAIT_POLICY=passive

# blames_late_thread WAY
blames_late_thread() {
    echo "$1"
    ./app "$1" >app.out
    report
    local waited
    waited=$(measured waited)
    holds '.openmp | length == 1 and .[0].instances == 2 and .[0].threads == 3' \
        '.openmp[0].cause.path | .[0] == "main" and .[-1] == "guilty"' \
        'waits[0] | .kind == "barrier" and .cause.path[-1] == "guilty" and .path[-1] == "omp barrier"' \
        'any(.findings[]; .kind == "imbalance" and (.text | contains("still in guilty (planted_waits.c:")))'
    holds_time ".openmp[0].wait_s | near($waited)" ".locks[0].holders[0].caused_wait_s | near($waited)" \
        "[.threads[].waiting_s.barrier] | add | near($waited)"
}

# blames_holder WAY KIND
blames_holder() {
    echo "$1"
    ./app "$1" >app.out
    report
    local lock="first(.locks[] | select(.kind == \"$2\"))"
    holds "$lock.holders[0].path == [\"main\", \"$1\", \"omp parallel in $1\", \"hold_$1\"]" \
        "waits[0] | .kind == \"lock\" and .cause.path[-1] == \"hold_$1\""
    holds_time "$lock.wait_s | near($(measured waited))" "$lock.holders[0].caused_wait_s | near($(measured waited))"
}

finds_planted_waits() {
    may_retry "a thread that gets no CPU makes others wait at the region's end, which the program cannot time"
    build openmp/planted_waits.c -fopenmp
    for way in primary barrier loop sections single task end; do
        blames_late_thread "$way"
    done
    holds '.openmp[0] | .name == "end" and (.file | endswith("planted_waits.c"))' \
        ".openmp[0].line == $(grep -n 'the region of end' "$PROGRAMS/openmp/planted_waits.c" | cut -d: -f1)" \
        'at("main/end/omp parallel in end/work_unevenly/innocent").calls == 6' \
        '[.paths[].path[] | select(test("_omp_fn|omp_outlined|omp body"))] == []'
    contains "$(tracewrap report --all)" "OpenMP regions elapsed runs threads waited imbalance function where"
    TRACE_MODE=profile blames_late_thread end
    blames_holder critical "omp critical"
    blames_holder ordered "omp ordered"
    blames_holder nest "omp lock"
    TRACE_MODE=profile blames_holder lock "omp lock"
    holds 'lock("table_lock").acquisitions == 6' 'at("main/lock/omp parallel in lock/innocent").calls == 4'
}

@test "libgomp: each planted wait is blamed on the guilty path" {
    finds_planted_waits
}

@test "libomp: each planted wait is blamed on the guilty path" {
    COMPILER=clang finds_planted_waits
}

# finds_the_one_wait [ARGUMENT]
finds_the_one_wait() {
    ./app "$@" >app.out
    report
    local lock='first(.locks[] | select(.kind == "omp critical"))'
    holds "$lock | .acquisitions == 1002 and .holders[0].path[-1] == \"hold_long\""
    holds '[.paths[] | select(.path[-1] == "omp critical").calls] | add == 1002'
    local timed
    timed=$(tracewrap export --format csv --table calls -o - | grep -c 'omp critical')
    ((timed > 2 && timed < 500))
    holds_time "$lock.wait_s | near($(measured waited))" "$lock.holders[0].caused_wait_s | near($(measured waited))" \
        "first(.paths[] | select(.path[-2:] == [\"use_briefly\", \"omp critical\"])).inclusive_s | near($(measured waited))"
}

@test "a critical section that was long free is counted exactly, and its first wait is blamed" {
    may_retry "the waiting thread may get no CPU before it asks, or after it has the lock"
    build openmp/long_free_critical.c -fopenmp
    finds_the_one_wait
    clang -O2 -fPIC -shared "$PROGRAMS/openmp/pausing_tool.c" -o tool.so
    COMPILER=clang build openmp/long_free_critical.c -fopenmp -rdynamic
    export OMP_TOOL_LIBRARIES=./tool.so
    finds_the_one_wait overtaken
    rm -r trace.out
    start_job ./app hang
    wait_for status_holds '.threads[] | select(.thread == 0) | .path[-1] == "omp critical" and
        (.waiting_for // "" | contains("held by thread 1"))'
    kill_job
}

@test "spinning counts as waiting, and the serial fraction is measured" {
    for COMPILER in gcc clang; do
        build openmp/planted_waits.c -fopenmp
        OMP_WAIT_POLICY=active GOMP_SPINCOUNT=infinite blames_late_thread end
        holds '[.functions[] | select(.module // "" | test("libg?omp")).estimated_self_s] | add // 0 | . < 0.05'
        ./app serial >app.out
        report
        holds ".run.serial_fraction * .run.wall_s | near($(measured serial); 0.1; 0.1)" \
            ".openmp[0].wall_s | near($(measured parallel))" \
            'first_finding | .kind == "serial" and (.text | contains("most of all in prepare"))'
    done
}

# After a run of every_construct.c.
follows_every_construct() {
    report
    holds 'at("main/nested/omp parallel in nested/inner/omp parallel in inner/leaf").calls == 30' \
        'at("main/alone/omp parallel in alone/inner/omp parallel in inner/leaf").calls == 3' \
        '[.openmp[] | select(.name == "inner" or .name == "nested") | [.name, .instances, .threads]] | sort ==
            [["inner", 11, 3], ["nested", 5, 2]]' \
        '[.openmp[] | select(.name == "loops").instances] == [1, 1, 1, 1, 1]' \
        'calls("fibonacci") == 177 and calls("descend") == 301 and calls("in_taskloop") == 20' \
        'all(.paths[] | select(.path[-1] == "in_taskloop").path;
            .[:3] == ["main", "tasks", "omp parallel in tasks"] and .[-2] == "omp task")' \
        'all(.paths[] | select(.calls > 0).path[:-1][]; test("^omp (barrier|taskwait|taskgroup|idle)") | not)' \
        'first(.locks[] | select(.kind == "omp critical")).acquisitions >= 100'
}

@test "nested regions, tasks and reductions give the plain build's results, on the paths that began them" {
    for COMPILER in gcc clang; do
        build openmp/every_construct.c -fopenmp
        build_plain openmp/every_construct.c -fopenmp
        TRACE_MODE=off runs_as_plain
        runs_as_plain
        follows_every_construct
    done
}

@test "static links, other linkers, fentry, and GCC's code on libomp" {
    for flags in -static "-fuse-ld=gold -Wl,--as-needed,--gc-sections -flto" -fuse-ld=lld; do
        # shellcheck disable=SC2086 # several flags
        build openmp/every_construct.c -fopenmp $flags
        ./app >app.out
        follows_every_construct
    done
    HOOKS=fentry build openmp/planted_waits.c -fopenmp
    blames_late_thread end
    holds 'at("main/end/omp parallel in end").calls == 6'
    LD_PRELOAD=$(clang -print-file-name=libomp.so.5) blames_late_thread end
}

@test "a wait for a task's dependences is blamed on that task" {
    local way
    for COMPILER in gcc clang; do
        build openmp/dependences.c -fopenmp
        for way in taskwait undeferred; do
            echo "$COMPILER $way"
            ./app "$way" >app.out
            report
            holds "fn(\"omp taskwait\").self_s | near($(measured waited))" \
                'waits[0] | .path[-2:] == ["consume", "omp taskwait"] and .cause.path[-1] == "producer"'
        done
    done
}

@test "libomp: no thread waits at a barrier once a league of teams has ended" {
    COMPILER=clang build openmp/dependences.c -fopenmp
    KMP_TEAMS_THREAD_LIMIT=2 ./app teams >app.out
    report
    holds '.run.threads == 2' "[.threads[].waiting_s.barrier] | add <= $(measured league)"
}

@test "teams on the host, and a taskloop that does not wait" {
    for COMPILER in gcc clang; do
        build openmp/teams_and_loose_tasks.c -fopenmp
        KMP_TEAMS_THREAD_LIMIT=4 ./app
        report
        holds 'calls("in_task") == 4 and calls("in_team") == 2' \
            'all(.functions[]; .name != "omp taskgroup")' \
            'all(.paths[] | select(.path[-1] == "in_team").path; .[:2] == ["main", "league"])'
    done
    holds 'at("main/league/omp parallel in league/in_team/omp parallel in in_team").calls == 4' \
        '[.openmp[] | [.name, .instances, .threads]] | sort ==
            [["in_team", 2, 2], ["league", 1, 2], ["loose_tasks", 1, 2]]'
}

@test "regions in a library that was not rebuilt" {
    for COMPILER in gcc clang; do
        $COMPILER -O2 -g -fopenmp -fPIC -shared -Dmain=library_main -I"$ROOT/tests" \
            "$PROGRAMS/openmp/planted_waits.c" -o libplanted.so
        tcc-wrap gcc "$PROGRAMS/openmp/calls_library.c" -L. -lplanted -Wl,-rpath,"$PWD" -o app
        ./app end >app.out
        report
        holds '.openmp[0] | [.name, .instances, .threads] == ["end", 2, 3]' \
            ".openmp[0].wait_s | near($(measured waited))" \
            'waits[0].cause.path[:4] == ["main", "library_main", "end", "omp parallel in end"]'
    done
}

@test "a region hangs under the function that it is written in, and has the lines of its body" {
    build openmp/inlined_neighbours.cpp -fopenmp
    ./app
    report
    holds '[.paths[].path | select(.[-1] == "omp parallel in host()")] == [["main", "host()", "omp parallel in host()"]]'
    report --focus mesh::check_all_the_cells
    holds '[.focus[].name | split("(")[0]] | sort == ["mesh::check_all_the_cells", "omp parallel in mesh::check_all_the_cells"]' \
        ".focus[] | select(.name | startswith(\"omp\")) | any(.lines[]; .line == $(grep -n 'the hot line' "$PROGRAMS/openmp/inlined_neighbours.cpp" | cut -d: -f1))"
    COLUMNS=90 tracewrap report --tree >page
    grep -E '  mesh::check_all_the_cells(\([a-z *,]*\.\.\))? +inlined_neighbours.cpp' page
    grep -E '  omp mesh::check_all_the_cells +inlined_neighbours.cpp' page
}

@test "C++ and Fortran" {
    for COMPILER in gcc clang; do
        build openmp/uneven.cpp -fopenmp
        ./app
        report
        holds '.openmp[0] | .name == "mesh::Grid::sweep() const" and .cause.path[-1] == "mesh::guilty()"'
    done
    tcc-wrap gfortran -O1 -fopenmp "$PROGRAMS/openmp/uneven.f90" -o app
    same "$(./app)" 3
    report
    holds '.openmp[0] | .name == "solver::sweep" and .cause.path[-1] == "solver::guilty"' \
        'lock("solver::lock").acquisitions == 2'
}

@test "trace.mk finds OpenMP, and a program without it gets none" {
    cp "$PROGRAMS/openmp/every_construct.c" app.c
    printf '%s\n' "include $BUILD/share/tracewrap/trace.mk" "CFLAGS = -O2 -fopenmp -I$ROOT/tests" \
        'app: app.o; $(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@' >Makefile
    make -s
    ./app >app.out
    follows_every_construct

    build known_calls.c -lm
    same "$(nm app | grep -ciE 'gomp|ompt|kokkos')" 0
    TRACE_WRAP_FLAGS=--trace-wrap=locks build openmp/every_construct.c -fopenmp
    ./app >app.out
    report
    holds '.openmp == [] and .run.serial_fraction == null'
}

build_with_tool() {
    clang -O2 -fPIC -shared "$PROGRAMS/openmp/counting_tool.c" -o tool.so
    COMPILER=clang build openmp/every_construct.c -fopenmp
}

@test "a second OMPT tool counts the same events, and keeps its data slots" {
    build_with_tool
    COMPILER=clang build_plain openmp/every_construct.c -fopenmp
    OMP_TOOL_LIBRARIES=./tool.so ./plain >plain.out
    contains "$(cat plain.out)" "tool: 24 regions"
    contains "$(cat plain.out)" " 0 faults"
    for setting in TRACE_TOOL_LIBRARIES OMP_TOOL_LIBRARIES LD_PRELOAD; do
        env "$setting=./tool.so" ./app >app.out
        diff plain.out app.out
        follows_every_construct
    done
    for setting in TRACE_TOOL_LIBRARIES OMP_TOOL_LIBRARIES; do
        env TRACE_MODE=off "$setting=./tool.so" ./app | diff plain.out -
    done
    for step in start initialize; do
        DECLINE=$step TRACE_TOOL_LIBRARIES=./tool.so ./app >app.out
        lacks "$(cat app.out)" tool:
        follows_every_construct
    done
}

@test "the search for other tools is logged, and displaces none in silence" {
    build_with_tool
    export TRACE_TOOL_LIBRARIES=' ./missing.so : libm.so.6::./tool.so:./later.so'
    TRACE_TOOL_VERBOSE_INIT=' StdErr ' ./app >app.out 2>stderr.log
    contains "$(sed -n 1p stderr.log)" "./missing.so: failed: ./missing.so: cannot open shared object file"
    contains "$(sed -n 2p stderr.log)" "undefined symbol: ompt_start_tool"
    same "$(sed -n '3,$p' stderr.log)" "tracewrap: TRACE_TOOL_LIBRARIES: ./tool.so: started"
    TRACE_TOOL_VERBOSE_INIT=STDOUT ./app | head -n 3 | diff stderr.log -
    TRACE_TOOL_VERBOSE_INIT=Tools.log ./app >app.out
    diff stderr.log Tools.log
    lacks "$(TRACE_TOOL_VERBOSE_INIT=Disabled OMP_TOOL_LIBRARIES=./other.so ./app 2>&1)" tracewrap
    report
    holds 'warns("./missing.so could not be loaded")' 'warns("OMP_TOOL_LIBRARIES was not tried")'
    contains "$(DECLINE=start TRACE_TOOL_VERBOSE_INIT=stdout ./app)" "./tool.so: declined to start"
}

@test "an exit inside a region, and regions after the end of recording" {
    for COMPILER in gcc clang; do
        build openmp/sudden_ends.c -fopenmp
        build_plain openmp/sudden_ends.c -fopenmp
        for way in exit finalize; do
            runs_as_plain "$way"
            report
            holds '.openmp[0] | .name == "main" and .threads == 2'
        done
    done
}

@test "example primes: the thread with the large numbers" {
    tcc-wrap gcc -O2 -fopenmp "$ROOT/examples/primes/primes.c" -o primes
    ./primes
    report
    holds 'any(.findings[]; .kind == "imbalance" and (.text | test("count_primes.*still in (count_in_block|is_prime)")))'
}
