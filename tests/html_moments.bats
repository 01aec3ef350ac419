#!/usr/bin/env bats
# What the HTML export's timeline draws is what happened, and findings and rows lead to it.
# shellcheck disable=SC2016 # jq has variables of its own
load support/common
load support/browser
load support/devices
load support/page

teardown() {
    [[ ! ${DRIVER-} ]] || has_no_errors
}

# For each call of an OpenMP region that the page draws solid: its thread, its begin and end in
# nanoseconds, and whether the page says that it may have been longer.
drawn_regions() {
    page 'recorded.lanes.flatMap((_, thread) => {
        const found = [], origin = recorded.from_s * 1e9;
        new Lane(recorded, thread).eachPiece({from: 0, to: Infinity}, 2, ({node, begin, end, summary, isCut}) => {
            if (summary || !functionName(node.func).startsWith("omp parallel")) return;
            found.push([thread, origin + begin, origin + end, Number(isCut)].join());
        });
        return found;
    })' | jq -r '.[]'
}

# Each of those lies within a call in the table of calls, and is the whole of it unless it is cut.
all_happened() {
    awk -F , '
        NR == FNR { if (/omp parallel/) { n = ++count[$1]; begin[$1, n] = $(NF - 1) * 1e9; end[$1, n] = $NF * 1e9 }; next }
        { while (at[$1] < count[$1] && end[$1, at[$1]] < $3 - 3) at[$1]++ }
        { before = $2 - begin[$1, at[$1]]; after = end[$1, at[$1]] - $3 }
        before < -3 || after < -3 || (!$4 && before + after > 6) { print "drawn, but not in the run:", $0; exit 1 }' "$@"
}

@test "short regions: a summary is striped, every solid call happened, and the slow one is exact" {
    build openmp/short_regions.c -fopenmp
    OMP_WAIT_POLICY=passive ./app
    tracewrap export --format html -o page.html
    open_page page.html
    contains "$(text_of '#timeline-note')" 'Summarised from'
    shows 'pixels("#lanes-canvas", "band") > 500'
    drawn_regions >drawn
    tracewrap export --format csv --table calls -o calls.csv
    all_happened calls.csv drawn
    (($(wc -l <drawn) >= 2))

    contains "$(text_of '#openmp tbody')" short_regions.c:14
    follow openmp 'omp parallel in main'
    contains "$(timeline_status)" 'in omp parallel in main for'
    follow function-table hiccup
    [[ $(timeline_status) =~ ^thread\ 1.*in\ hiccup\ for ]]
    follow steps 10000
    contains "$(timeline_status)" 'step 10000 took'
}

@test "calls in a row stay apart, and the run over time leads to each step" {
    build steps/uneven_steps.c
    ./app long_call >app.out
    view
    same "$(page '(() => {
        let steps = 0;
        new Lane(recorded, 0).eachPiece({from: 0, to: Infinity}, 2, ({node}) => steps += functionName(node.func) == "step");
        return steps;
    })()')" 60
    shows 'pixels("#over-time-canvas", "slow") > 500' 'pixels("#over-time-canvas", "series-0") > 1000'
    page 'one("#over-time-canvas").focus()'
    press Right Right Right
    contains "$(text_of '#over-time-status')" 'Step 2 at'
    local step
    step=$(in_view)
    press Right Left
    same "$(in_view)" "$step"
    finding slow_step
    contains "$(timeline_status)" "step $(value '.findings[] | select(.kind == "slow_step").text | split(" ")[1]') took"
    step=$(in_view)
    page 'one("#over-time").scrollIntoView()'
    drag '#over-time-canvas' 0 0 100
    [[ $(in_view) != "$step" ]]
}

@test "a function that is only sampled leads to its samples" {
    build untimed_between.c
    ./app
    view
    local name
    name=$(value 'first(.functions[] | select(.calls == 0)).name')
    follow function-table "$name"
    [[ $(timeline_status) =~ samples?\ .*in\ $name,\ whose\ calls\ are\ not\ timed ]]
    shows 'pixels("#lanes-canvas", "blamed") > 10'
}

@test "holders are told apart by their callers, each leads to a wait that it caused, and idle waits stand apart" {
    build waits/two_holders.c
    ./app
    view
    local holder
    for holder in rebuild compact; do
        click "//*[@id='locks-busy']//td[6]//button[starts-with(., 'lock_table under') and contains(., '$holder')]"
        [[ $(timeline_status) =~ \(table_lock\):\ waited.*for\ thread\ 0,\ which\ held\ it\ last\ in\ $holder ]]
    done
    follow waits-busy pthread_mutex_lock
    contains "$(timeline_status)" 'waiting for a lock (table_lock)'
    lacks "$(text_of '#locks-busy')$(text_of '#waits-busy')" work_to_do
    lacks "$(text_of '#waits-busy')" sem_wait
    contains "$(text_of '#locks-idle')" work_to_do
    contains "$(text_of '#waits-idle')" sem_wait
    press / p o o l _
    [[ $(text_of '#focus') =~ ^pool_worker.*total\ [^,]*,\ or\ [^,]*\ without\ idle\ waits ]]
}

@test "a thread that only sleeps is neither drawn as working nor called the busiest" {
    build reasons/sleeping_helper.c
    ./app
    view
    contains "$(text_of '#balance')" 'The busiest is thread 0'
    shows 'pixels("#lanes-canvas", "blocked") > 10000'
    TRACE_EVENTS=none ./app
    view
    lacks "$(text_of '#balance')" busiest
    contains "$(text_of '#balance')" 'that may be work or sleep'
}

@test "a device: its queue on the timeline, each kernel's launch, and the tables" {
    need_opencl
    [[ ! ${SKIP_REASON-} ]] || skip "$SKIP_REASON"
    build_opencl offloaded_steps.c -g
    ./app 5 10 4096 slow 60 >app.out
    view
    agrees_with_report
    shows 'pixels("#lanes-canvas", "kernel") > 1000' 'pixels("#lanes-canvas", "device_idle") > 100' 'one("#balance").hidden'
    same "$(data timeline '.messages | map(.[:2]) | [length, unique]')" '[10,[[0,1]]]'
    contains "$(text_of '#device-list')" "$(value '.devices[0].name')"
    [[ $(text_of '#commands') =~ 20.0\ KiB[[:space:]]+copy\ to\ device[[:space:]]+upload ]]
    follow commands slow
    [[ $(timeline_status) =~ ^queue\ 0.*in\ slow\ for.*launched.*by\ thread\ 0\ in\ clEnqueueNDRangeKernel ]]
}
