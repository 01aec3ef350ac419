#!/usr/bin/env bats
# Who made whom wait, among threads.
# shellcheck disable=SC2034,SC2016 # build reads COMPILER, HOOKS and LEVEL; jq has variables of its own
load support/common

# blames_flush_cache LOCK KIND, after a run of held_lock.c.
blames_flush_cache() {
    report
    lacks "$(cat app.out)" failed
    holds ".locks[0] | [.name, .kind, .acquisitions] == [\"$1\", \"$2\", 6]" \
        ".locks[0].wait_s | near($(measured peek) + $(measured flush))" \
        '.locks[0].holders[0].path == ["main", "flush_cache"]' \
        ".locks[0].holders[0].line == $(grep -n 'guilty line' "$PROGRAMS/waits/held_lock.c" | cut -d: -f1)" \
        ".locks[0].holders[0].caused_wait_s | near($(measured flush))" \
        "[.locks[0].holders[] | select(.path[-1] == \"peek_cache\").caused_wait_s] | add | near($(measured peek))" \
        'waits[0] | .kind == "lock" and .path[0] == "look_up" and .cause.thread == 0 and
            .cause.path == ["main", "flush_cache"]' \
        "waits[0].wait_s | near($(measured flush))" \
        'any(.findings[]; .kind == "lock" and (.text | contains("held in flush_cache (held_lock.c:")))'
}

@test "each kind of lock is blamed on the path that held it" {
    build waits/held_lock.c
    while read -r way lock kind; do
        echo "$way"
        ./app "$way" >app.out
        blames_flush_cache "$lock" "$kind"
    done <<-END
		mutex mutex mutex
		timed mutex mutex
		clock mutex mutex
		try mutex mutex
		robust robust mutex
		writer rwlock rwlock
		reader rwlock rwlock
		spin spin_lock spin
		semaphore semaphore semaphore
		c11 c11_mutex mutex
	END
}

@test "blame needs no timeline, no hooks, and no runtime in the library that locks" {
    build waits/held_lock.c
    TRACE_MODE=profile ./app mutex >app.out
    blames_flush_cache mutex mutex

    HOOKS=none build waits/held_lock.c
    ./app mutex >app.out
    report
    holds '.locks[0].holders[0].path == ["main", "flush_cache"]'

    build waits/held_lock.c -fPIC -shared
    mv app libwhole.so
    tcc-wrap gcc ./libwhole.so -o app
    ./app mutex >app.out
    blames_flush_cache mutex mutex
}

@test "without the wrapper for unlocking, the report says so and blames nobody" {
    gcc -O2 -D_GNU_SOURCE -I"$ROOT/tests" -finstrument-functions "$PROGRAMS/waits/held_lock.c" \
        -Wl,--wrap=pthread_mutex_lock "$BUILD/lib/libtracewrap.a" -pthread -o app
    ./app mutex >app.out
    report
    holds '.locks[0] | .contended == 4 and .holders == []' 'warns("pthread_mutex_unlock")'
}

@test "a recursive hold belongs to its outermost acquisition, wherever it is let go" {
    build waits/nested_holds.c
    ./app >app.out
    report
    holds '[lock("registry").holders[].path] == [["main", "outer"]]' \
        'first_finding | .kind == "lock" and .function == "outer" and .threads == [0]' \
        "lock(\"registry\").holders[0].caused_wait_s | near($(measured waited))"
}

@test "a barrier's waits go to the work that only the last thread did" {
    build waits/late_at_barrier.c
    for mode in trace profile; do
        TRACE_MODE=$mode ./app >app.out
        report
        holds 'waits[0] | .kind == "barrier" and .cause.thread == 2 and
                .path == ["worker", "end_step", "pthread_barrier_wait"] and
                .cause.path == ["worker", "write_checkpoint"]' \
            "waits[0].wait_s | near($(measured waited))" \
            'any(.findings[].text; contains("at step_done") and contains("thread 2 was still in write_checkpoint"))'
    done
}

@test "a sleeping pool is not contention, and holds no mutex" {
    build waits/sleeping_pool.c
    ./app >app.out
    report
    holds 'first_finding | .kind == "serial" and .function == "prepare" and .threads == [0]' \
        'all(.findings[]; .kind != "lock")' 'lock("queue_lock").wait_s < 0.05' \
        'all(lock("queue_filled", "tickets"); .contention_s == 0)' \
        "lock(\"queue_filled\").wait_s | near($(measured slept))" \
        'lock("queue_filled").holders[0].path == ["main", "prepare"]' \
        'lock("tickets").holders[0].path == ["main", "prepare"]' \
        '[waits[] | select(.kind == "join")][0].cause | .thread == 5 and .path[-1] == "write_results"' \
        'at("main/thrd_create").calls == 5'
}

@test "C++'s mutexes, conditions, futures and joins" {
    for way in "gcc -O0" "clang -O2" "gcc -O2 -static"; do
        read -r COMPILER LEVEL flags <<<"$way"
        build waits/standard_library.cpp -std=c++17 ${flags:+"$flags"}
        ./app >app.out
        report
        while read -r name kind waiter cause; do
            holds "[.waits[] | select(.kind == \"$kind\" and any(.path[]; . == \"$waiter()\") and
                any(.cause.path[]; startswith(\"$cause(\"))).wait_s] | add // 0 | near($(measured "$name"))"
        done <<-END
			mutex lock wait_for_locks audit
			shared lock wait_for_locks reindex
			condition condition wait_for_condition produce
			future condition wait_for_future compute
			join join wait_for_thread finish
		END
        holds 'lock("account_lock").holders[0].file | endswith("standard_library.cpp")' \
            'calls("std::thread::join") == 5 and calls("pthread_join") == 0'
    done
}

@test "heap locks are named and grouped by place, and kept apart at one address" {
    for LEVEL in -O0 -O2; do
        build waits/heap_locks.cpp
        ./app >app.out
        report
        holds '[.locks[] | [(.name | sub("\\(.*"; "")), .acquisitions]] | sort == [
            ["mutex from lock_all_cells", 1000000], ["mutex from use_as_buffer", 5],
            ["mutex from use_as_session", 3], ["spin from make_spin_lock", 1],
            ["spin from remake_spin_lock", 1]]' "$(measured growth) < 2048"
    done
}

@test "each thread's time is running, descheduled, blocked or waiting" {
    build waits/thread_states.c
    ./app >app.out
    report
    holds '.threads[1].running_s | near(0.3)' \
        ".threads[1].descheduled_s | near($(measured first) - 0.3; 0.2; 0.04)" \
        ".threads[3].blocked_s | near($(measured dozed); 0.1; 0.1)" \
        '.threads[0] | .waiting_s.idle > 0.8 * .time_s' \
        'all(.threads[]; .time_s as $all | .running_s + .descheduled_s + .blocked_s + .wait_s | near($all; 0.001; 0))'
}

@test "threads that are late in turn are blamed on what they take turns at" {
    for flag in -pthread -fopenmp; do
        build waits/late_in_turn.c "$flag"
        ./app
        report
        holds 'waits[0] | .kind == "barrier" and .cause.path[-2:] == ["step", "chore"]' \
            'any(.findings[].text; contains("still in chore"))'
    done
}

@test "a lock taken through a helper is blamed on the helper's caller too" {
    build waits/lock_helper.c
    ./app
    report
    holds 'any(.findings[].text; test("held in lock_table \\(.*\\), under rebuild"))'
    COLUMNS=70 tracewrap report --all | grep -A 1 -E '^ +[0-9.]+ m?s +held in lock_table \(lock_helper.c:[0-9]+\),$' |
        grep -E '^ +under rebuild$'
    build waits/two_holders.c
    ./app
    same "$(tracewrap report --all | grep -E '^ +under [a-z_]+$' | xargs)" 'under rebuild under compact'
}

@test "a wait ends where cancellation, pthread_exit or a jump leaves it" {
    local way call
    TRACE_WRAP_FLAGS=--trace-wrap=locks,io build waits/abandoned_waits.c
    while read -r way call; do
        ./app "$way" >app.out
        report
        holds "at(\"victim/block/$call\").self_s | near($(measured waited))"
        [[ $way == @(read|join) ]] || holds "[.locks[].wait_s] | add | near($(measured waited))"
        [[ $call != pthread_mutex_lock ]] ||
            holds "lock(\"kept\").holders[0].caused_wait_s | near($(measured waited))"
    done <<-END
		semaphore sem_wait
		condition pthread_cond_wait
		join pthread_join
		read read
		exit pthread_mutex_lock
		jump pthread_mutex_lock
	END
}

@test "a cancelled condition wait holds its mutex and waits for nothing, while its handler runs" {
    build waits/abandoned_waits.c
    touch linger
    ./app condition >app.out &
    wait_for eval 'tracewrap status 2>&1 | grep -q "waiting for.*guard"'
    tracewrap status --json >report.json
    tracewrap status >status.out
    rm linger
    wait $!
    holds '.threads[] | select(.thread == 1) | .waiting_for == null and .path[1:3] == ["block", "clean_up"]'
    contains "$(<status.out)" "held by thread 1"
}

@test "C++20's barriers, latches, semaphores and atomics are waits, each with its name and cause" {
    local launch way kind call lock
    for launch in built unoptimised preloaded; do
        case $launch in
        built) build waits/cxx20_waits.cpp -std=c++20 && ./app ;;
        unoptimised) LEVEL=-O0 build waits/cxx20_waits.cpp -std=c++20 && ./app ;;
        preloaded) build_plain waits/cxx20_waits.cpp -std=c++20 -g && tracewrap run -- ./plain ;;
        esac >app.out
        report
        local checks=()
        while read -r way kind lock call; do
            checks+=("[.waits[] | select(.path[-2:] == [\"await_$way()\", \"std::$lock::$call\"])] |
                (map(.wait_s) | add | near($(measured "$way"); 0.1; 0.02 + $(measured "${way}_delay"))) and all(.kind == \"$kind\" and
                    (.lock | startswith(\"std::$lock from await_$way()\")) and
                    any(.cause.path[]; . == \"end_$way()\"))")
        done <<-END
			barrier barrier barrier wait
			latch condition latch wait
			semaphore condition counting_semaphore wait
			timed condition counting_semaphore wait_for
			word condition atomic wait
			flag condition atomic wait
		END
        echo "$launch"
        holds "${checks[@]}"
    done
}
