# The runtime shares a process with the program: its heap, descriptors, signals, libraries and locks.

load support/common
load support/unharmed

# plugin FILE FUNCTION [FLAG...]
plugin() {
    build sharing/plugin.c -shared -fPIC -DNAME="$2" "${@:3}"
    mv app "$1"
}

@test "the runtime never calls the program's own malloc" {
    for HOOKS in functions fentry; do
        export HOOKS
        unharmed sharing/own_malloc.c
        holds 'calls("take") > 40000 and lock("heap_lock").acquisitions == calls("take")' \
            '.run.complete and .run.lost_events == 0'
        warnings_are "never pushed"
    done
    holds '[at("work/allocating/malloc/take", "main/work/allocating/free").calls] == [20000, 20000]'
}

@test "the program may close and reuse every descriptor, and change directory" {
    unharmed sharing/closes_descriptors.c
    tree_is 'main 1' 'main/join_thread/pthread_join 2' 'work 2' 'work/afterwards 400000'
    is_clean
    same "$(find elsewhere -mindepth 1 ! -empty)" ""
}

@test "a program that owns SIGPROF, or blocks all signals, is still sampled" {
    unharmed sharing/owns_signals.c SIGPROF
    holds '.run.sampled_s > 0.05'
    is_clean
    behaves block
    report
    holds '[.threads[].sampled_s > 0.05] == [true, true]'
    is_clean
}

@test "a program that takes SIGURG gets it to itself, and a warning says why samples end" {
    local way
    build_both sharing/owns_signals.c
    for way in SIGURG block-then-SIGURG; do
        behaves $way
        report
        warnings_are "uses SIGURG itself"
    done
    behaves block-unseen
    report
    warnings_are "blocked SIGURG"
}

@test "samples do not overflow a small alternate signal stack" {
    build_both sharing/small_signal_stack.c -Wl,-z,now
    behaves
    report
    holds '.run.complete and .run.sampled_s > 0.07'
}

@test "samples do not interrupt poll, nanosleep or read" {
    unharmed sharing/blocking_calls.c
    holds '.run.samples >= 10'
}

@test "samples may land in malloc, dlopen, a throw or the runtime" {
    plugin libfirst.so in_first
    build_both sharing/samples_in_locked_code.cpp -ldl
    TRACE_EVENTS=cputime@f10000 TRACE_MODE=profile TRACE_BUDGET=unlimited behaves
    report
    holds '[.threads[1:][].sampled_s > 0.05] == [true, true, true, true]' \
        'any(.functions[]; .kind == "overhead" and .sampled_s > 0)' '.run.complete'
}

@test "a linked library shares the program's runtime, even if it has one of its own" {
    plugin libstubs.so in_library
    gcc -O2 -D_GNU_SOURCE -I"$ROOT/tests" -DNAME=in_library -finstrument-functions -shared -fPIC \
        "$PROGRAMS/sharing/plugin.c" "$BUILD/lib/libtracewrap.a" -pthread -o libwhole.so
    local library
    for library in stubs whole; do
        build sharing/links_plugin.c "./lib$library.so"
        TRACE_RUN_NAME=$library ./app
        same "$(find "trace.out/$library" -name '*.twr' | wc -l)" 1
        report "trace.out/$library"
        tree_is 'main 1' 'main/entry 1' 'main/entry/in_library 3'
        is_clean
    done
}

@test "a library keeps its names when its path has a newline" {
    plugin $'./lib\nodd.so' in_library
    unharmed sharing/loads_plugins.c $'./lib\nodd.so'
    tree_is 'main 1' 'main/use 1' 'main/use/entry 1' 'main/use/entry/in_library 1'
    is_clean
}

@test "an instrumented library runs, unrecorded, in a program that has no runtime" {
    plugin libalone.so in_library
    build_plain sharing/links_plugin.c ./libalone.so
    run -0 ./plain
    same "$output$(find . -name trace.out)" ""
}

@test "libraries that take each other's addresses keep their names, and are found by RUNPATH" {
    mkdir hidden
    for HOOKS in functions fentry; do
        export HOOKS
        plugin hidden/libone.so in_one
        plugin hidden/libtwo.so in_two
        build_both sharing/loads_plugins.c -ldl -Wl,--enable-new-dtags,-rpath,"$PWD/hidden"
        behaves libone.so libtwo.so libone.so libtwo.so libtwo.so libone.so
        same "$(<app.out)" "addresses were reused"
        report
        holds '[calls("entry", "in_one", "in_two")] == [6, 1 + 3 + 6, 2 + 4 + 5]' \
            '[fn("in_one", "in_two").module] == ["libone.so", "libtwo.so"]' \
            'called | keys == ["main", "main/use", "main/use/entry", "main/use/entry/in_one", "main/use/entry/in_two"]'
        is_clean
    done
}

@test "robust, recursive, error-checking, priority and shared locks return what they would" {
    unharmed sharing/special_locks.c
    contains "$(<app.out)" "pthread_mutex_lock(&robust_lock): Owner died"
    contains "$(<app.out)" "pthread_mutex_lock(&robust_lock): State not recoverable"
    contains "$(<app.out)" "pthread_mutex_lock(&checking_lock): Resource deadlock avoided"
    holds '[lock("robust_lock", "recursive_lock", "checking_lock", "inheriting_lock").acquisitions] == [4, 4, 1, 1]' \
        '.locks | max_by(.acquisitions).acquisitions == 40000'
    is_clean
}

@test "a set-user-id or set-group-id program ignores the settings and writes nothing" {
    local group mode modes=g+s
    build sharing/set_user_id.c
    if ((EUID == 0)); then
        chown 65534:65534 app
        modes="u+s g+s"
    else
        group=$(id -G | tr ' ' '\n' | grep -vx -m 1 "$(id -g)") || skip "needs root or a second group"
        chgrp "$group" app
    fi
    for mode in $modes; do
        chmod "ug-s,$mode" app
        TRACE_OUTPUT=$PWD/written TRACE_BUDGET=nonsense run -0 ./app
        [[ $output != *ordinary* ]] || skip "this file system or process ignores set-id bits"
        same "$output" secure
        same "$(find . -name written -o -name trace.out)" ""
    done
}
