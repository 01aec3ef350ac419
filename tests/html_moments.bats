#!/usr/bin/env bats
# What the HTML export's timeline draws is what happened, and findings and rows lead to it.
# shellcheck disable=SC2016 # jq has variables of its own
load support/common
load support/browser
load support/page

teardown() {
    [[ ! ${DRIVER-} ]] || has_no_errors
}

# The begin and end of each call of an OpenMP region that the page would draw solid and whole.
drawn_regions() {
    page 'recorded.lanes.flatMap((_, thread) => {
        const found = [], lane = new Lane(recorded, thread);
        lane.eachPiece({from: 0, to: Infinity}, 2, ({node, begin, end, summary, isCut}) => {
            if (!summary && !isCut && functionName(node.func).startsWith("omp parallel")) found.push([thread, begin, end]);
        });
        return found.map(([thread, ...ends]) => [thread, ...ends.map(at => at + recorded.from_s * 1e9)].join(" "));
    })' | jq -r '.[]'
}

@test "short regions: a summary is striped, every solid call happened, and the slow one is exact" {
    build openmp/short_regions.c -fopenmp
    OMP_WAIT_POLICY=passive ./app
    tracewrap export --format html --min-duration 1ms -o page.html
    open_page page.html
    contains "$(in_view)" 'has summaries'
    shows 'pixels("#lanes-canvas", "band") > 500'

    view
    drawn_regions >drawn
    tracewrap export --format csv --table calls -o calls.csv
    awk -F '[ ,]' 'NR == FNR { if (/omp parallel/) real[$1, int($(NF - 1) * 1e9 + 0.5)] = $NF * 1e9; next }
        { found = 0; for (at = int($2) - 2; at <= $2 + 3; at++) found += ($1, at) in real && (real[$1, at] - $3) ^ 2 < 9 }
        !found { print "drawn, but not in the run:", $0; exit 1 }' calls.csv drawn
    (($(wc -l <drawn) > 10))

    contains "$(text_of '#openmp tbody')" short_regions.c:14
    follow openmp 'omp parallel in main'
    contains "$(timeline_status)" 'in omp parallel in main for'
    follow function-table hiccup
    [[ $(timeline_status) =~ ^thread\ 1.*in\ hiccup\ for ]]
    follow steps 20000
    contains "$(timeline_status)" 'step 20000 took'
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
