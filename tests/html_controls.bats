#!/usr/bin/env bats
# The HTML export's address, search, flame graph and tables.
load support/common
load support/browser
load support/causes
load support/page

teardown() {
    [[ ! ${DRIVER-} ]] || has_no_errors
}

# All that the controls and the views say.
whole_view() {
    page '[all("#timeline-range, #timeline-status, #flame-matched, #focus h2, #function-table, #frames").map(each => each.innerText),
        all("input, select").map(each => [each.value, each.checked])]'
}

@test "the view is kept through a reload, a link, Back and Forward" {
    invent_job run 4 520
    view run
    local first chosen address
    first=$(whole_view)
    finding imbalance
    press + ']'
    lacks "$(timeline_status)" 'at 0.00000'
    click '#show-messages'
    click '#flame-direction [value=up]'
    click "//div[@id='function-table']//th/button[.='function']"
    press / m p i _
    click "//div[@id='function-table']//button[.='MPI_Recv']"
    chosen=$(whole_view)
    address=$(page location.hash | jq -r .)
    [[ $chosen != "$first" ]]
    drive /refresh '{}'
    same "$(whole_view)" "$chosen"

    page 'history.go(-8)'
    wait_for shows 'location.hash == ""'
    same "$(whole_view)" "$first"
    page 'history.go(8)'
    wait_for shows 'location.hash != ""'
    same "$(whole_view)" "$chosen"

    drive /url '{"url": "about:blank"}'
    drive /back '{}'
    same "$(whole_view)" "$chosen"
    open_page page.html "$address"
    same "$(whole_view)" "$chosen"

    open_page page.html '#func=99&thread=7&place=1e9&zoom=5.x&from=9&to=x&of=0.5&sorts=functions-40&at=nowhere&toggled=a'
    same "$(whole_view)" "$first"
}

@test "search brings its matches into sight, steps through them, finds file:line, and keeps the sort" {
    tcc-wrap gcc -O2 "$ROOT/examples/pipeline/pipeline.c" -o pipeline
    ./pipeline
    prefer dark
    view
    click "//div[@id='function-table']//th/button[.='calls']"
    click '.frame[aria-label=index]'
    press / c l a m p
    shows 'one(".frame.match").offsetWidth > 30' 'one("#function-table [aria-sort]").innerText == "calls"' \
        'all(".frame").every(frame => getComputedStyle(frame).opacity == 1)'
    press Escape
    shows 'one(".frame[aria-label=index]").style.width == "100%"'

    press e
    contains "$(text_of '#flame-matched')" '1 of '
    local first line
    first=$(text_of '#focus h2')
    press Enter
    contains "$(text_of '#flame-matched')" '2 of '
    [[ $(text_of '#focus h2') != "$first" ]]

    line=$(grep -n 'return.*left' "$ROOT/examples/pipeline/pipeline.c" | cut -d : -f 1)
    open_page page.html "#search=pipeline.c:$line"
    press / Enter
    same "$(text_of '#focus h2')" by_value
    contains "$(text_of '#source [aria-current]')" return
    prefer light
}

@test "bottom up, a function has the table's share; a focused frame says what it is" {
    build waits/lock_helper.c
    ./app
    view
    local share
    share=$(page 'all("#function-table tr").find(row => /pthread_mutex_lock/.test(row.innerText)).cells[0].innerText' | jq -r .)
    page 'one(".frame[aria-label=look_up]").focus()'
    press Down Down
    [[ $(text_of '#flame-status') =~ ^pthread_mutex_lock.*On\ this\ path.*On\ all\ its\ 2\ paths:\ self[^,]*\($share\) ]]
    click '#flame-direction [value=up]'
    shows "Math.abs(parseFloat(one('.frame[aria-label=pthread_mutex_lock]').style.width) - ${share%\%}) < 0.6"
    click '.frame[aria-label=pthread_mutex_lock]'
    press Down Down
    [[ $(text_of '#flame-status') =~ ^look_up.*self\ time\ of\ pthread_mutex_lock ]]
}

@test "long names take one line at 800 pixels, trifles are put away, and Show more keeps the focus" {
    build long_names.cpp
    ./app
    resize 800
    view
    shows 'all("#function-table tbody tr").length < 15' 'one("#trifle-count").innerText > 190' \
        'new Set(all("#function-table .name").map(each => each.innerText).filter(name => /^assemble/.test(name))).size == 2'
    shows 'all("#function-table tbody tr").every(row => row.offsetHeight < 30)' \
        'all("html, .table").every(each => each.scrollWidth <= each.clientWidth)' \
        'all("#function-table .link").some(link => link.title.includes("std::vector<std::pair<"))'
    resize 0
    press / t r i f l e
    page 'one("#function-table .more").focus()'
    press Enter
    shows 'document.activeElement == all("#function-table tbody tr")[15]' 'all("#function-table tbody tr").length >= 200'
}
