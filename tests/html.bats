#!/usr/bin/env bats
# The HTML export, in Chromium, by mouse and by keyboard.
# shellcheck disable=SC2016 # jq has variables of its own
load support/common
load support/browser
load support/causes
load support/jobs
load support/page

teardown() {
    kill_job
    [[ ! ${DRIVER-} ]] || has_no_errors
}

@test "word_count: the lock shows, and its finding leads to a wait for it" {
    tcc-wrap gcc -O2 -pthread "$ROOT/examples/word_count/word_count.c" -o word_count
    ./word_count
    view
    agrees_with_report
    shows 'pixels("#lanes-canvas", "lock") > 500' 'performance.getEntriesByType("resource").length == 0'
    [[ $(text_of '#locks tbody tr') =~ 24,000.*table_lock.*count_word.*count_word\ word_count.c: ]]
    finding lock
    [[ $(text_of '#timeline-status') =~ lock\ \(table_lock\):\ waited.*for\ thread\ [0-9].*held\ it ]]
    same "$(text_of '#focus h2')" count_word
    contains "$(text_of '#callees')" pthread_mutex_lock
}

@test "stencil: the busy rank, the heat map, and the balance" {
    tcc-wrap mpicc -O2 "$ROOT/examples/stencil/stencil.c" -o stencil
    mpi 4 ./stencil
    view
    agrees_with_report
    contains "$(text_of '#balance')" 'The busiest is rank 3'
    finding imbalance
    same "$(text_of '#blamed .name')" relax
    click '#blamed-loop button'
    contains "$(text_of '#source [aria-current]')" 'loop to line'
    same "$(text_of '#source-name')" relax
    same "$(data profile '.traffic.pairs | sort')" "$(value '[.mpi.messages[] | [.from, .to, .count, .bytes]]')"
    same "$(data timeline '.messages | length')" 900
    page 'one("#heat").focus()'
    press Down Left
    contains "$(text_of '#heat-status')" 'From rank 1 to rank 0: 150 messages, 1.17 MiB'
    press Right
    contains "$(text_of '#heat-status')" 'From rank 1 to rank 1: 0 messages'
    click '#traffic-measure [value=count]'
    contains "$(text_of '#heat-status')" 'Full colour is 150 messages'
}

@test "pipeline: flame graph, search, table, callers, lines and counters" {
    tcc-wrap gcc -O2 "$ROOT/examples/pipeline/pipeline.c" -o pipeline
    ./pipeline
    view
    agrees_with_report
    shows 'pixels("#series", "accent") > 200'
    finding region
    shows 'pixels("#lanes-canvas", "blamed") > 5000'
    same "$(data timeline '[.values[].points | length] | sort')" '[1,60]'

    click '.frame[aria-label=index]'
    shows 'one(".frame[aria-label=index]").style.width == "100%"' 'all(".frame.above").length == 2'
    [[ $(text_of '#callers tbody') =~ 60[[:space:]]+main ]]
    press Up Escape
    shows 'all(".frame.above").length == 0' 'document.activeElement.ariaLabel == "all"'
    press Down Enter
    same "$(text_of '#focus h2')" main

    press / ' ' I N D E X
    contains "$(text_of '#flame-matched')" '1 function found'
    shows 'one(".frame.match").ariaLabel == "index"' 'all("#function-table .name .link").length == 1' \
        'pixels("#lanes-canvas", "match") > 5000'
    press Escape
    click "//div[@id='function-table']//th/button[.='calls']"
    same "$(text_of '#function-table .name .link')" by_value
    click '#function-table .name .link'
    contains "$(text_of '#lines')" pipeline.c:3
    click "//div[@id='function-table']//th/button[.='calls']"
    shows 'one("#function-table .name .link").innerText != "by_value"'
}

@test "an invented job: waits by kind, arrows, the critical path, and moving about" {
    invent_job run 4 520
    view run
    agrees_with_report
    local whole
    whole=$(in_view)
    # Ten steps. Rank 2 takes 1 ms longer, for which rank 3 waits in its receive and the others later.
    same "$(data timeline '.wait_kinds as $kinds | [.lanes[].waits | cells |
        map(select(.[1] >= 0 and .[0] > 9e5)) | [length, $kinds[.[0][1] // empty]]]')" \
        '[[10,"collective"],[10,"collective"],[0],[10,"late_sender"]]'
    shows 'Math.abs(pixels("#lanes-canvas", "collective") / pixels("#lanes-canvas", "late_sender") - 2) < 0.2'
    same "$(data timeline '[.grain, (.messages | length), (.critical | cells | max_by(.[0])[1])]')" '[0,40,2]'
    same "$(text_of '#timeline-note')" ''

    local option before
    for option in critical messages; do
        before=$(page 'one("#lanes-canvas").toDataURL()' | cksum)
        click "#show-$option"
        [[ $(page 'one("#lanes-canvas").toDataURL()' | cksum) != "$before" ]]
    done

    finding imbalance
    [[ $(text_of '#timeline-status') =~ in\ MPI_.*waited\ (9[0-9]{2}\ us|1\.00\ ms)\ for\ rank\ 2 ]]
    [[ $(in_view) != "$whole" ]]
    press 0
    same "$(in_view)" "$whole"
    press +
    contains "$(in_view)" '0.0050 s to 0.0150 s'
    press Left
    contains "$(in_view)" '0.0030 s to 0.0130 s'
    drag '#lanes-canvas' 0 0 500
    contains "$(in_view)" '0.0000 s to 0.0100 s'
    click '#zoom-all'
    drag '#ruler' 60 0 200
    [[ $(in_view) == 0.010*' s to 0.013'* ]]

    page 'one("#lanes").focus()'
    press 0 Up Up Up Down
    contains "$(text_of '#timeline-status')" 'rank 1 on node0'
    press Down
    before=$(page 'one("#lanes").offsetHeight')
    press Enter
    shows "one('#lanes').offsetHeight < $before"
    press ']'
    contains "$(text_of '#timeline-status')" 'in compute_forces for 2.00 ms; on the critical path'
}

@test "--from, --to, --rank and --min-duration cut the page down" {
    invent_job run 4 5200
    view --from 50ms --to 60ms run
    agrees_with_report
    contains "$(in_view)" '0.0500 s to 0.0600 s'
    same "$(data timeline '[.lanes[].calls | cells | map(.[0]) | add] | unique')" '[10000000]'
    view --rank 2 run
    agrees_with_report
    same "$(data timeline '.lanes | length')" 1
    tracewrap export --format html --min-duration 20ms -o page.html run
    open_page page.html
    contains "$(text_of '#timeline-note')" 'calls shorter than 20.0 ms may be merged'
    same "$(data timeline '.lanes[0].calls | cells | .[1:-1] | map(.[3] / 50 | round) | unique')" '[10]'
}

@test "light and dark follow the system, and the button; Tab reaches every view" {
    invent_job run 4 520
    prefer dark
    view run
    shows 'getComputedStyle(document.body).backgroundColor == "rgb(15, 18, 22)"' 'pixels("#lanes-canvas", "work") > 5000'
    page 'addEventListener("focusin", ({target}) => target.closest("section")?.classList.add("reached"))'
    # shellcheck disable=SC2046 # one word for each key
    press $(yes Tab | head -n "$(page 'all("a, button, input, select, [tabindex]").length')")
    same "$(page 'all("section:not([hidden], .reached, #trust, #balance, #over-time)").map(each => each.id)')" '[]'
    click '#theme'
    shows 'getComputedStyle(document.body).backgroundColor == "rgb(243, 244, 246)"' 'pixels("#lanes-canvas", "work") > 5000'
    prefer light
}

@test "names stay text" {
    local names=('</script><b id=planted>' '<!--<script>' '"><img src=x id=planted>' '&lt;\u0041 ${1}' __proto__)
    build hostile_names.c
    ./app "${names[@]}" $'bad \xff\xfe bytes'
    view
    agrees_with_report
    local name shown
    shown=$(page 'all("#function-table .name .link, #values td:first-child").map(each => each.textContent)')
    for name in "${names[@]}"; do
        same "$(jq --arg name "$name" '[.[] | select(. == $name)] | length >= 2' <<<"$shown")" true
    done
    click "//div[@id='function-table']//button[contains(., 'script><b')]"
    same "$(text_of '#focus h2')" "${names[0]}"
    shows 'one("#planted") == null' 'all("script").length == 3'
}

@test "OpenMP: the region, and the thread that the team waited for" {
    build openmp/planted_waits.c -fopenmp
    OMP_WAIT_POLICY=passive ./app loop
    view
    agrees_with_report
    [[ $(text_of '#openmp tbody') =~ omp\ parallel\ in\ loop.*guilty ]]
    shows 'pixels("#lanes-canvas", "barrier") > 5000'
    finding imbalance
    contains "$(text_of '#timeline-status')" 'in guilty for'
}

@test "a run with no timeline" {
    tcc-wrap gcc -O2 "$ROOT/examples/pipeline/pipeline.c" -o pipeline
    TRACE_MODE=profile ./pipeline
    view
    agrees_with_report
    contains "$(text_of '#timeline')" 'There is no timeline here'
    finding region
    same "$(text_of '#focus h2')" index
    shows 'one(".frame[aria-label=index]").offsetWidth > 500'
}

@test "a run that was killed" {
    build life_cycle/sudden_end.c
    run -137 ./app SIGKILL
    view
    agrees_with_report
    contains "$(text_of h1)" INCOMPLETE
    same "$(page 'all("#warnings p").map(each => each.textContent)' | jq -c .)" "$(value .run.warnings)"
    same "$(data timeline .events)" 204
    shows 'pixels("#lanes-canvas", "work") > 5000'
}

@test "a run that was killed in a deadlock leads with it" {
    build waits/deadlocks.c
    start_job ./app mutex
    wait_for status_holds '.deadlocks | length == 1'
    kill_job
    view
    [[ $(text_of 'main > :first-child') =~ Deadlock.*withdraw ]]
    contains "$(text_of '#ending')" deposit
    contains "$(text_of '.finding')" 'thread 0 and thread 1 wait for each other'
    contains "$(page 'hover("#lanes-canvas", -5, 5)')" 'last seen in pthread_mutex_lock, waiting for right'
    shows 'pixels("#lanes-canvas", "lock", 0, 20) > 2000'
    finding deadlock
    contains "$(text_of '#timeline-status')" 'waiting for right, held by thread 1'
}

@test "callers and callees are those of report --focus, with recursion" {
    tcc-wrap gcc -O2 "$ROOT/examples/pipeline/pipeline.c" -o pipeline
    ./pipeline
    view
    local name side
    for name in by_value index "$(value '[.paths[].path] | max_by(length)[-2]')"; do
        report --focus "$name"
        for side in callers callees; do
            same "$(page "neighbours(profile.functions.findIndex(each => each.name == '$name'), '$side' == 'callers')
                .map(row => [functionName(row.func), row.calls, Math.round(row.total_s * 1e4)])" | jq -c sort)" \
                "$(value "[.focus[0].${side}[] | [.name, .calls, (.estimated_inclusive_s * 1e4 | round)]] | sort")"
        done
    done
}

@test "a loop's finding leads to its source, which stays text and can be left out" {
    sed 's|/\* The first line.*|/* </script><img src=x onerror=alert(1)> */|' "$PROGRAMS/loops/two_loops.c" >two_loops.c
    tcc-wrap gcc -O3 -I"$ROOT/tests" two_loops.c -o app
    ./app >app.out
    view
    finding scalar_loop
    contains "$(text_of '#source [aria-current]')" 'scalar; div or sqrt'
    contains "$(text_of '#source')" '/* </script><img src=x onerror=alert(1)> */'
    follow loops vectorised
    contains "$(text_of '#source [aria-current]')" 'vectorised, 128 bits'
    click '.frame[aria-label=main]'
    same "$(text_of '#source-name')" main

    tracewrap export --format html --no-source -o page.html
    lacks "$(<page.html)" 'c[i - 1]'
    open_page page.html
    finding scalar_loop
    contains "$(text_of '#source')" "without the source's text"
    contains "$(text_of '#source [aria-current]')" scalar
}

@test "the page of scaling has the curve and the losses, and names stay text" {
    build known_losses.c
    mv app '<b>app'
    for threads in 2 4 8; do TRACE_OUTPUT=runs/$threads './<b>app' $threads >app.out; done
    tracewrap scaling --html page.html runs >answer
    open_page page.html
    same "$(text_of h1)" '<b>app: strong scaling'
    contains "$(<answer)" "$(text_of '#answer p')"
    contains "$(text_of '#losses')" $'serial\tread_mesh (known_losses.c:'
    shows 'all("#curve circle").length == 3' 'one("#curve polyline").getBBox().width > 400'
}
