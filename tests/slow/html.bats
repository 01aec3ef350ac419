#!/usr/bin/env bats
# The HTML export of large runs stays small, says what it has summarised, and keeps the proportions.
# shellcheck disable=SC2016 # jq has variables of its own
load ../support/common
load ../support/browser
load ../support/causes
load ../support/page

export_and_open() {
    tracewrap export --format html -o page.html "$@"
    is_small
    open_page page.html
}

# The share of each rank's row that is in calls that wait, in percent.
waiting_shares='[.lanes[].calls | cells | (map(if .[3] < 0 then 0 else .[0] * .[3] end) | add) / (map(.[0]) | add) / 10]'

@test "1,024 ranks" {
    invent_job run 1024 2000000 64
    export_and_open run
    contains "$(text_of '#timeline-note')" 'Summarised from 1,8'
    contains "$(text_of '#balance')" 'rank 512 spends the most'
    shows 'one("#fit-threads").checked' 'one("#lanes").scrollHeight == one("#lanes").clientHeight'
    finding imbalance
    [[ $(text_of '#timeline-status') =~ in\ MPI_[A-Za-z]+.*waited.*for\ rank\ 512 ]]
    shows 'one("#lanes").scrollTop > 10000' 'pixels("#lanes-canvas", "late_sender") > 1000'
    has_no_errors
}

@test "10 million events" {
    invent_job run 4 11000000
    export_and_open run
    contains "$(text_of '#timeline-note')" 'Summarised from 10,1'
    same "$(data timeline "$waiting_shares | map(round)")" '[50,50,0,50]'
    finding imbalance
    [[ $(text_of '#timeline-status') =~ in\ MPI_[A-Za-z]+.*waited.*for\ rank\ 2 ]]
    has_no_errors
}

@test "tens of thousands of paths and functions with long names" {
    build many_long_regions.c
    ./app
    export_and_open
    [[ $(text_of '#trust') =~ leaves\ out.*call\ paths.*functions ]]
    same "$(text_of '#function-table .name .link')" heaviest
    has_no_errors
}
