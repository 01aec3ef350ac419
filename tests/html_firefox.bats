#!/usr/bin/env bats
# The HTML export in Firefox, from a file. html.bats has the rest, in Chromium.
load support/common
load support/browser
load support/firefox

teardown() {
    stop_firefox
}

@test "Firefox draws every view, follows a finding, and keeps the view in the address" {
    start_firefox
    tcc-wrap gcc -O2 "$ROOT/examples/pipeline/pipeline.c" -o pipeline
    ./pipeline
    tracewrap export --format html -o page.html
    open_page page.html
    shows 'pixels("#lanes-canvas", "work") > 5000' 'pixels("#over-time-canvas", "series-0") > 1000' \
        'pixels("#series", "accent") > 200' 'one(".frame[aria-label=index]").offsetWidth > 300'
    local whole zoomed
    whole=$(text_of '#timeline-range')
    click "//button[span/b='region']"
    contains "$(text_of '#timeline-status')" 'in index for'
    zoomed=$(text_of '#timeline-range')
    [[ $zoomed != "$whole" ]]
    press / i
    has_no_errors

    drive /refresh '{}'
    same "$(text_of '#timeline-range')" "$zoomed"
    shows 'one("#search").value == "i"' 'all(".frame.match").length > 0'
    drive /back '{}'
    drive /back '{}'
    same "$(text_of '#timeline-range')" "$whole"
    shows 'one("#search").value == ""' 'all(".frame.match").length == 0'
}
