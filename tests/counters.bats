#!/usr/bin/env bats
# TRACE_COUNTERS, and PAPI's events as sources, with the real library.

load support/common
load support/sampling
load support/unharmed

TOY=sde:::toy::

build_toy() {
    gcc -shared -fPIC "$PROGRAMS/sampling/defined_events.c" -lsde -o libtoy.so
    build_both sampling/known_counts.c -L. -ltoy -Wl,-rpath,"$PWD"
}

@test "counters are exact for functions, regions and threads" {
    build_toy
    lacks "$(ldd app)" papi
    for hooks in functions fentry; do
        HOOKS=$hooks build sampling/known_counts.c -L. -ltoy -Wl,-rpath,"$PWD"
        TRACE_COUNTERS=" ${TOY}INSTRUCTIONS , ${TOY}CYCLES" behaves
        report
        same "$(value '[fn("fast", "slow", "phase", "main") | [.counters[], .self_counters[]]]')" \
            '[[3300,1100,3300,1100],[60,240,60,240],[3050,1200,0,0],[3067,1247,7,7]]'
        same "$(value '[.threads[:2][] | [.counters[]]]')" '[[3067,1247],[300,100]]'
        holds 'fn("fast").derived.instructions_per_cycle == 3' \
            'at("main/phase/slow").derived.instructions_per_cycle == 0.25' \
            'warns("A forked child has no PAPI counts")'
    done
    contains "$(tracewrap report)" 'Instructions per cycle total function where 3 fast'
}

@test "the reads count against the budget" {
    build_toy
    TRACE_EVENTS=none ./app often
    report
    without=$(value 'calls("fast")')
    TRACE_EVENTS=none TRACE_COUNTERS=${TOY}CYCLES,${TOY}INSTRUCTIONS ./app often
    report
    holds 'fn("fast").retired' "calls(\"fast\") < $without" \
        "fn(\"main\").counters[\"${TOY}CYCLES\"] == 100000000"
}

@test "a PAPI event is sampled by overflow, beside a counter and cputime" {
    build_toy
    TRACE_EVENTS=cputime,${TOY}ITEMS@100 TRACE_COUNTERS=${TOY}CYCLES behaves
    report
    holds "fn(\"many_items\").events[\"${TOY}ITEMS\"] | near(9000; 0.02; 0)" \
        "at(\"main/items\").events[\"${TOY}ITEMS\"] | near(1000; 0.11; 0)" \
        "fn(\"slow\").counters[\"${TOY}CYCLES\"] == 240"
}

@test "an event that PAPI lacks costs one warning, and the others still count" {
    build_toy
    TRACE_COUNTERS=papi_tot_inss,${TOY}CYCLES run -0 ./app often
    contains "$output" 'There are no counts of PAPI_TOT_INSS: PAPI has no such event; the nearest is PAPI_TOT_INS.'
    report
    warnings_are PAPI_TOT_INSS
    same "$(value 'fn("main").counters')" "{\"${TOY}CYCLES\":100000000}"
}

@test "where PAPI cannot be loaded, or is the program's own, the run goes on without it" {
    build known_calls.c -static
    TRACE_COUNTERS=PAPI_TOT_INS run -3 ./app
    report
    warnings_are 'libpapi.so cannot be loaded'
    holds 'fn("main") | .calls == 1 and .counters == {}'
    build known_calls.c -Wl,--no-as-needed -lpapi
    TRACE_EVENTS=PAPI_TOT_INS@100000 run -3 ./app
    report
    warnings_are 'the program uses PAPI itself'
}

@test "the presets that are listed are those that can be counted" {
    build known_calls.c
    TRACE_COUNTERS=PAPI_TOT_CYC run -3 ./app
    report
    listed=false
    [[ $(tracewrap events) != *PAPI_TOT_CYC* ]] || listed=true
    holds "(fn(\"main\").counters.PAPI_TOT_CYC > 0) == $listed"
}

@test "hardware counters give instructions per cycle" {
    [[ $(tracewrap events) == *PAPI_TOT_CYC* ]] || skip "PAPI finds no hardware counters here"
    build sampling/split_cpu_time.c
    TRACE_COUNTERS=PAPI_TOT_INS,PAPI_TOT_CYC ./app 0.5 >app.out
    report
    holds 'fn("seventy").counters.PAPI_TOT_INS / .metrics[0].total | near(0.7; 0.15; 0)' \
        'fn("seventy").derived.instructions_per_cycle | . > 0.1 and . < 16'
}
