# The start and end of processes and threads.
# tests/slow/compilers.bats repeats these with the other compilers, levels and hooks.

load support/common
load support/unharmed

@test "hooks and locks are safe in resolvers, constructors, destructors and atexit handlers" {
    local flags
    for flags in "" "-static -DSTATIC"; do
        # shellcheck disable=SC2086 # two flags, or none
        build_both life_cycle/before_and_after_main.c $flags
        behaves
        report
        tree_is 'constructor 1' 'constructor/visit 1' 'constructor/visit/pthread_mutex_lock 1' \
            'main 1' 'main/chosen 1' 'handler 1' 'handler/visit 1' 'handler/visit/pthread_mutex_lock 1'
        is_clean
    done
}

@test "threads keep their data when main returns, or another thread calls exit" {
    local way
    build_both life_cycle/exit_while_threads_record.c
    for way in "" exit; do
        TRACE_BUDGET=unlimited TRACE_MODE=profile behaves $way
        report
        holds '[at("work", "work/counted", "work/pthread_barrier_wait").calls] == [3, 3000, 3]' \
            'fn("work").inclusive_s <= 3 * .run.wall_s'
        is_clean
    done
}

@test "_exit, abort and fatal signals keep their status and core dump, and leave an incomplete run" {
    local way
    build_both life_cycle/sudden_end.c
    ulimit -S -c "$(ulimit -H -c)"
    for way in "_exit:exit 7" "abort:signal 6" "SIGSEGV:signal 11" "SIGTERM:signal 15" "SIGKILL:signal 9"; do
        behaves_supervised "${way%:*}"
        contains "$(<app.out)" "${way#*:}"
        report
        tree_is 'main 1' 'main/finished 100' 'main/end 1'
        holds '.run | .complete == false and (.warnings | length == 1 and (.[0] | contains("did not reach exit")))'
    done
}

# child_adds WAY FILES 'PATH CALLS'...
child_adds() {
    behaves "$1"
    same "$(find trace.out -mindepth 1 -maxdepth 1 | wc -l)" 1
    report
    tree_is 'main/before 3' 'main/spawn 1' "${@:3}"
    same "$(find trace.out -name '*.twr' | wc -l)" "$2"
    is_clean
}

@test "no kind of child writes into its parent's file or repeats its calls" {
    build_both life_cycle/children.c
    child_adds fork 2 'main 1' 'main/after 1' 'main/spawn/go_on_as_child 1' 'main/spawn/go_on_as_child/in_child 5'
    child_adds clone 1 'main 1' 'main/after 1'
    child_adds exec 2 'main 2' 'main/in_image 1'
    child_adds fork+exec 3 'main 2' 'main/after 1' 'main/in_image 1'
    local way
    for way in vfork system posix_spawn; do
        child_adds $way 2 'main 2' 'main/after 1' 'main/in_image 1'
    done
}

@test "a daemon records in a file of its own" {
    build_both life_cycle/daemon.c
    # The substitutions last until the daemons have closed their output.
    same "$(./app 2>&1)" "$(./plain 2>&1)"
    report
    tree_is 'main 1' 'main/before 1' 'main/in_daemon 1'
    holds '[.processes[].complete] | sort == [false, true]'
}

@test "a fork handler that runs before the runtime's does not write into the parent's file" {
    unharmed life_cycle/early_fork_handlers.c
    tree_is 'main 1' 'main/prepare 3' 'main/in_parent 3'
    is_clean
}

@test "a process can fork while its other threads record" {
    build_both life_cycle/fork_among_threads.c
    behaves
    report
    holds '[calls("main", "work", "in_child")] == [1, 1, 20]' '.run | .processes == 21 and .threads == 42 and .complete'
}

@test "a very large process can fork while it is sampled" {
    export TRACE_EVENTS=cputime@f10000
    unharmed life_cycle/fork_large_process.c
    tree_is 'main 1' 'main/fork_once 3'
    holds '.run | .samples > 0 and .complete'
}

@test "pthread_exit and cancellation inside a wrapper keep the value and close the frames" {
    unharmed life_cycle/thread_exit_and_cancel.c
    tree_is 'main 1' 'main/join_thread/pthread_join 3' 'main/afterwards 1' 'main/afterwards/pthread_mutex_lock 1' \
        'exits 1' 'exits/leave 1' 'forget 1' 'joins 1' 'joins/join_thread/pthread_join 1' \
        'waits 1' 'waits/pthread_mutex_lock 1' 'waits/pthread_cond_wait 1' 'waits/unlock 1'
    holds '([fn("exits", "joins", "waits").inclusive_s] | max) < fn("main").inclusive_s - 0.099'
    is_clean
}

@test "a thread can be cancelled in the middle of a hook" {
    unharmed life_cycle/cancel_inside_hooks.c
    holds 'called | keys - ["work/leaf", "work/pthread_mutex_lock"] == ["main", "main/after", "main/join_thread/pthread_join", "work"]' \
        'calls("work") == 200 and .run.threads == 201'
    is_clean
}

@test "recording goes on after the main thread's pthread_exit" {
    unharmed life_cycle/main_thread_exits.c
    tree_is 'main 1' 'survivor 1' 'survivor/join_thread/pthread_join 1'
    holds '.functions | max_by(.sampled_s) | .name | contains("memfrob")'
    is_clean
}

# bats test_tags=scale
@test "10,000 short threads, and 2,000 at once, are all recorded and take no descriptors" {
    local batches count
    build_both life_cycle/many_threads.c
    for batches in 1000:10 1:2000; do
        count=${batches#*:} batches=${batches%:*}
        TRACE_BUDGET=unlimited behaves "$batches" "$count"
        report
        count=$((batches * count))
        holds "[at(\"work\", \"work/task\").calls, .run.threads - 1] == [$count, $count, $count]" \
            '.run | .complete and .warnings == []'
    done
}

@test "hooks and samples fit on a stack of the smallest size" {
    # The loader's binding of a first call takes 3 KB with AVX-512, and no sample fits beside that.
    build_both life_cycle/minimum_stack.c -Wl,-z,now
    TRACE_BUDGET=unlimited behaves
    report
    tree_is 'main 1' 'main/join_thread/pthread_join 1' 'work 1' 'work/deepest 1'
    holds '.run.samples > 0' "$(readelf -lW app | awk '$1 == "TLS" { print $6 }' | xargs printf %d) <= 16"
    warnings_are "never pushed"
}

@test "a first call leaves room on the stack for a sample" {
    build life_cycle/stack_depth.c
    TRACE_EVENTS=none ./app >app.out
    report
    holds 'fn("first_call").calls == 1' "$(measured bytes) | . > 200 and . < 2048"
}

# bats test_tags=scale
@test "past 1,024 threads, ended ones are added up by start function, and take no more room" {
    build life_cycle/successive_threads.c
    TRACE_MODE=profile ./app 800 >app.out
    local size
    size=$(stat -c %s trace.out/*/*.twr)
    rm -r trace.out
    TRACE_BUDGET=unlimited TRACE_MODE=profile ./app 1600 >app.out
    # Twice the threads would double it. The series still grows, with the time that the run takes.
    (($(stat -c %s trace.out/*/*.twr) <= size * 5 / 4)) || fail "the file grew from $size bytes"
    report
    holds "$(measured growth_kib) <= 256" '.run.complete' \
        '.run.threads == 1 + 3 * 1602' '.threads | length <= 1024 + 3' \
        '[calls("fetch", "step", "pthread_mutex_lock", "store", "never popped")] ==
            [3202, 3202, 3202, 1601, 1601]' \
        '[.threads[] | select(.name | endswith(" threads of store")).count] == [1602 - 341]' \
        'calls("[thread not started]") == 0 and fn("main").inclusive_s > 0'
    # The row's time is the threads' lives, and the last of them is still sampled.
    holds '.threads[] | select(.name | endswith("of store")).wait_s == 0'
    may_retry 'on a shared CPU, a thread of 50 ms may get few samples'
    holds_time ".threads[] | select(.name | endswith(\"of store\")) |
        .time_s >= $(measured burned) and .sampled_s > 0.02" \
        ". as \$run | .threads[] | select(.name | endswith(\"of store\")) |
            .time_s < \$run.run.wall_s - $(measured apart)"
}

@test "threads that glibc starts are recorded, or their CPU time is said to be missing" {
    local launch way
    build_both life_cycle/unannounced_threads.c -g -lrt
    for launch in ./app "tracewrap run -- ./plain"; do
        for way in timer queue; do
            $launch $way >app.out
            report
            holds "$(measured value) == 42" '.run.warnings == []'
            may_retry 'on a shared CPU, a thread of 150 ms may get few samples'
            holds_time "[.paths[] | select(any(.path[]; . == \"notified\")).sampled_s] | add | near($(measured used))"
        done
        $launch aio >app.out
        report
        holds ".run.warnings | only(\"warnings\") | capture(\"^(?<ms>[0-9]+) ms of the CPU time .* is missing\") |
            .ms | tonumber / 1000 | near($(measured used))"
    done
}
