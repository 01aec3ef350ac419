#!/usr/bin/env bats
# Under which heading the report counts a wait, and what it says that a figure lacks.
load support/common

@test "a semaphore that serves as a lock is not idle time, in any part of the run" {
    build waits/held_lock.c
    ./app semaphore >app.out
    waited="$(measured peek) + $(measured flush)"
    for part in '' '--from 1us'; do
        # shellcheck disable=SC2086 # an option and its value
        report $part
        holds '[.functions[] | select(.kind == "wait").name] == ["pthread_join"]' 'fn("sem_wait").kind == "lock"' \
            "[.threads[].waiting_s.lock] | add | near($waited)" \
            '.run.active_s - ([.functions[] | select(.kind != "wait" and .kind != "overhead").estimated_self_s] | add) | fabs < 1e-6'
    done
}

@test "an OpenMP worker's wait at a region's end is the barrier's, also for one thread or a range" {
    build openmp/planted_waits.c -fopenmp
    OMP_WAIT_POLICY=passive ./app primary >app.out
    report
    whole=$(value '.threads[1].waiting_s.barrier')
    holds '.threads[1].waiting_s.barrier > 0.1' 'any(.findings[].text; test("(All that time|of that), thread 0 was still in guilty"))'

    report --thread 1
    holds ".threads[0].waiting_s.barrier | near($whole; 0; 1e-6)" \
        "at(\"main/primary/end/omp parallel in end/omp barrier\").self_s | near($whole; 0; 1e-6)"
    report --from 1us
    holds ".threads[1].waiting_s.barrier | near($whole; 0.01; 0)" \
        ".openmp[0].barrier_s | near($(measured waited))"
    report --to 70ms
    before=$(value '[.threads[] | select(.thread == 1).waiting_s.barrier] | add // 0')
    report --from 70ms --thread 1
    holds ".threads[0].waiting_s.barrier + $before | near($whole; 0.01; 0)"

    tracewrap export --format otf2 -o out.otf2
    contains "$(otf2-print --show-global-defs out.otf2 | grep '^REGION.*"omp parallel in end"')" 'Role: PARALLEL'
}

@test "the report says that the overhead lacks the samples' interrupts" {
    build untimed_between.c -g
    ./app
    for view in '' --tree --focus=between; do
        run -0 tracewrap report $view
        contains "$output" "%, plus the samples' interrupts;"
    done
    TRACE_EVENTS=none ./app
    run -0 tracewrap report
    lacks "$output" interrupts
}

@test "a finding does not give one number twice, and semaphores that signal stay idle waits" {
    build contended_mutex.c -g
    ./app >app.out
    report
    holds 'any(.findings[].text; contains("for busy_lock") and contains(". All that time, it was held in main ("))' \
        'fn("sem_wait").kind == "wait"'
}
