#!/usr/bin/env bats
# Why time was spent: work, no CPU, blocked, or in the kernel.
load support/common
load support/mpi
load support/sampling

setup_file() {
    local source=$PROGRAMS/reasons/late_for_a_reason.c
    tcc-wrap gcc -O2 -D_GNU_SOURCE -DTHREADS -I"$ROOT/tests" "$source" -pthread -o "$BATS_FILE_TMPDIR/threads"
    tcc-wrap mpicc -O2 -D_GNU_SOURCE -I"$ROOT/tests" "$source" -o "$BATS_FILE_TMPDIR/ranks"
}

# late threads|ranks REASON
late() {
    rm -rf trace.out
    if [[ $1 == ranks ]]; then mpi 2 "$BATS_FILE_TMPDIR/$1" "$2"; else "$BATS_FILE_TMPDIR/$1" "$2"; fi >app.out
    report
}

# A filter for the waiting that a function caused, as {REASON: seconds}.
caused_by() {
    echo "([.waits[] | select(.kind != \"join\" and any(.cause.path[]?; . == \"$1\"))] | group_by(.cause.reason) |
        map({key: (.[0].cause.reason // \"unknown\"), value: map(.wait_s) | add}) | from_entries)"
}

# Load may add a lack of CPU to any other reason, but can neither fake nor hide those.
@test "a late thread's or rank's reason is told, and its finding has that reason" {
    for each in "threads work" "threads blocked" "threads kernel" "ranks blocked"; do
        late "${each% *}" "${each#* }"
        holds "$(caused_by extra) | del(.no_cpu) | to_entries | max_by(.value).key == \"${each#* }\"" \
            "any(.findings[]; .function == \"extra\" and .reason == \"${each#* }\")" \
            '[.waits[] | select(.kind == "barrier") | del(.wait_s)] | length == (unique | length)'
    done
}

@test "a thread or rank that another process keeps off its CPU is not told to spread its work" {
    for each in "threads trace" "threads profile" "ranks trace" "ranks profile"; do
        TRACE_MODE=${each#* } late "${each% *}" no_cpu
        holds ".findings[0] | .kind == \"no_cpu\" and (.${each% *} | index(1)) and (.text | test(\"another process|share\"))" \
            '.findings[0].text | test("at nice|share")' \
            "[.threads[].descheduled_s] | max > 0.7 * $(measured lost)" \
            "all(.findings[] | select(.function == \"common\"); .kind | IN(\"barrier\", \"imbalance\") | not)"
        [[ $each == "ranks profile" ]] || holds "$(caused_by common) | .no_cpu > 0.7 * add"
    done
}

@test "nor is one that never meets the kernel's tick, however it is sampled" {
    export YIELDS=1
    for way in "env" "sandboxed" "env TRACE_EVENTS=none"; do
        rm -rf trace.out
        $way "$BATS_FILE_TMPDIR/threads" no_cpu >app.out
        report
        holds '.findings[0] | .kind == "no_cpu" and (.threads | index(1)) and .function == "common"' \
            ".threads[1].descheduled_s | near($(measured lost); 0.25; 0)" \
            "$(caused_by common) | (del(.no_cpu) | add // 0) < 0.3 * $(measured lost)" '.run.warnings == []'
        # Once that is noticed, a perf event samples it.
        [[ $way != env ]] || holds '.threads[1].sampled_s > 0.05 or .run.sample_rate_limit != null'
    done
}

@test "nor is one that lacks a CPU each time it is woken, or the thread that woke it" {
    BRIEF=1 late threads no_cpu
    holds '.findings[0] | .kind == "no_cpu" and (.threads | index(1))' \
        '[.waits[] | select(.kind == "barrier")] |
            (map(select(.cause.reason == "no_cpu").wait_s) | add) > 0.6 * (map(.wait_s) | add)'
}

@test "nor is it if the barrier is made from a condition" {
    BY_HAND=1 late threads no_cpu
    holds '.findings[0].kind == "no_cpu"' 'all(.findings[]; .advice | contains("Spread") | not)'
}

@test "without samples, a thread that slept gets no reason, and no work is blamed" {
    TRACE_EVENTS=none late threads blocked
    holds "$(caused_by extra) | keys == [\"unknown\"]" 'all(.findings[]; .reason != "work")'
}

@test "threads that are pinned to one CPU are found to share it" {
    build waits/thread_states.c
    ./app >app.out
    report
    holds '.findings[] | select(.kind == "no_cpu") | .threads == [1, 2] and (.text | test("2 busy threads .* share 1 CPU"))'
}

@test "a cgroup's quota is named" {
    local top=/sys/fs/cgroup group
    [[ ! -d $top/cpu ]] || top=$top/cpu
    group=$(mktemp -d "$top/tracewrap-test.XXXXXX" 2>/dev/null) || skip "it may not make a cgroup"
    if ! { echo 10000 >"$group/cpu.cfs_quota_us" || echo '10000 100000' >"$group/cpu.max"; } 2>/dev/null; then
        rmdir "$group"
        skip "it may not set a cgroup's quota"
    fi
    mkdir "$group/step"
    (echo "$BASHPID" >"$group/step/cgroup.procs" && exec "$BATS_FILE_TMPDIR/threads" none) >app.out || :
    rmdir "$group/step" "$group"
    report
    holds '.findings[0] | .kind == "no_cpu" and (.text | contains("a quota of 0.1 CPUs"))'
}

@test "a rank that is stopped inside MPI is found, with or without a timeline" {
    tcc-wrap mpicc -O2 -D_GNU_SOURCE -I"$ROOT/tests" "$PROGRAMS/reasons/stopped_in_mpi.c" -o app
    for mode in profile trace; do
        rm -rf trace.out
        TRACE_MODE=$mode mpi 2 ./app >app.out
        report
        holds '.findings[0] | .kind == "no_cpu" and .ranks == [0] and (.text | test("stood still .* in MPI_Sendrecv"))'
    done
    holds "$(caused_by MPI_Sendrecv).no_cpu | near($(measured waited); 0.2; 0)"
}

@test "page faults are charged to the function that asks for fresh pages, and system calls are not" {
    build reasons/fresh_pages.c -fno-builtin
    ./app >app.out
    report
    holds '[.findings[] | select(.kind == "page_faults") | [.function, .reason]] == [["assemble", "kernel"]]' \
        ".findings[] | select(.kind == \"page_faults\").text | capture(\"about (?<n>[0-9,]+) page\").n |
            gsub(\",\"; \"\") | tonumber | near($(measured faults); 0.2; 0)" \
        '[.functions[].system_s] | add > 0.25' 'fn("compute").system_s < 0.03'
}

@test "CPU time in turns far shorter than a sample is conserved, on many paths, callers or threads" {
    build reasons/short_turns_of_work.c
    for way in paths callers threads; do
        rm -rf trace.out
        TRACE_BUDGET=unlimited ./app $way >app.out
        report
        # On a thread this short, whether it gets a sample at all is a matter of chance.
        if [[ $way == threads ]]; then
            holds 'fn("kernel_of_work").estimated_inclusive_s > 0.6 * fn("spin").sampled_s'
            continue
        fi
        holds 'fn("kernel_of_work").estimated_inclusive_s >
                0.8 * ([.paths[] | select(.path[-1] | startswith("turn")).inclusive_s] | add)' \
            ".threads[0].blocked_s | near($(measured slept); 0.2; 0)"
    done
}

@test "time asleep is not useful, and a thread that only sleeps takes no part" {
    build reasons/sleeping_helper.c
    ./app
    report
    holds '.efficiency | .parties == 2 and (.load_balance | near(0.5; 0.2; 0))'
    tracewrap export --format html -o page.html
    sed -n 's|^<script id="profile-data"[^>]*>\(.*\)</script>$|\1|p' page.html >report.json
    holds '.threads[1].states | .blocked > 0.25 and .work < 0.2 * .blocked'
    TRACE_EVENTS=none ./app
    report
    holds '.efficiency.parties == 2'
}
