#!/usr/bin/env bats
# Where an export goes, what it leaves behind when it fails, and what it says.
load support/common
load support/causes
load support/exports

FORMATS=(perfetto chrome otf2 pprof folded csv sqlite)

setup_file() {
    export RUN=$BATS_FILE_TMPDIR/run
    cd "$BATS_FILE_TMPDIR" || return
    invent_job "$RUN" 4 20000
}

snapshot() {
    find place -type d | sort
    find place -type f -exec cksum {} + | sort
}

has_draft() {
    compgen -G 'place/.tracewrap-*' >/dev/null
}

@test "a failed export leaves the good one in place, and nothing else" {
    mkdir place
    for format in "${FORMATS[@]}"; do
        to "$format" "place/$format.$format" "$RUN"
    done
    before=$(snapshot)
    for format in "${FORMATS[@]}"; do
        for path in "place/$format.$format" place/new; do
            # shellcheck disable=SC2016 # for the inner shell
            run -2 bash -c 'ulimit -f 0; exec "$@"' - tracewrap export --format "$format" -o "$path" "$RUN"
            contains "$output" "cannot write $path: "
            run -2 to "$format" "$path" no-such-run
        done
    done
    same "$(snapshot)" "$before"
    for format in perfetto chrome pprof folded csv; do
        run -2 to $format /dev/full "$RUN"
        contains "$output" 'No space left'
    done
}

@test "an interrupted export leaves the good one in place, and nothing else" {
    local status=0
    mkdir place
    to chrome place/out.json "$RUN"
    before=$(snapshot)
    invent_job long 2 2000000
    tracewrap export --format chrome -o place/out.json long 3>&- &
    wait_for has_draft
    kill -TERM $!
    wait $! || status=$?
    same "$status" 143
    same "$(snapshot)" "$before"
}

@test "an export replaces the last, through a link and with its mode, and may go to a pipe" {
    echo old >target && chmod 600 target && ln -s target link
    to ' Folded ' link "$RUN"
    same "$(stat -c '%F %a' link target | xargs)" 'symbolic link 777 regular file 600'
    to folded - "$RUN" | cmp - target
    to folded >(cat >piped) "$RUN"
    wait_for cmp -s piped target
    to sqlite file:odd?mode=memory "$RUN"
    to sqlite file:odd?mode=memory "$RUN"
    contains "$(head -c 15 file:odd?mode=memory)" 'SQLite format 3'
}

@test "an OTF2 archive replaces only an archive" {
    invent_job small 2 100
    to otf2 out.otf2 "$RUN"
    to otf2 out.otf2 small
    same "$(echo out*) $(echo out/*)" 'out out.def out.otf2 out/0.def out/0.evt out/1.def out/1.evt'
    print_otf2 out.otf2

    mkdir -p place/traces && echo mine | tee place/app place/names.def place/traces/notes
    before=$(snapshot)
    for path in place/app.otf2 place/names.otf2 place; do
        run -2 to otf2 $path small
        contains "$output" 'is in use'
    done
    run -2 to otf2 place/app small
    same "$(snapshot)" "$before"
}

@test "without a timeline, the formats that need one say how to get it" {
    build hostile_names.c
    TRACE_MODE=profile ./app
    for arguments in perfetto chrome otf2 'csv --table calls'; do
        # shellcheck disable=SC2086 # several words
        run -2 tracewrap export -o out --format $arguments
        contains "$output" 'a timeline, and this run has none; record it with TRACE_MODE=trace'
        [[ ! -e out ]]
    done
    for format in pprof folded csv sqlite; do
        to $format out
        [[ -s out ]]
    done
}

@test "a run that was cut short is exported as far as it goes, with a note" {
    cp -r "$RUN" cut
    truncate -s $(($(stat -c %s cut/rank-1.twr) / 2)) cut/rank-1.twr
    for format in "${FORMATS[@]}"; do
        run -0 to "$format" "$format.$format" cut
        contains "$output" 'tracewrap: note: '
    done
    print_otf2 otf2.otf2
    otf2_messages_pair_up
}

@test "mistakes are named" {
    mistake() {
        run -2 tracewrap export "${@:2}" "$RUN"
        contains "$output" "$1"
    }
    mistake 'needs --format, which is' -o out
    mistake 'csv or sqlite, not "xml"' --format xml -o out
    mistake 'needs -o' --format csv
    mistake 'not "nope"' --format csv -o out --table nope
    mistake '--table goes with --format csv' --format chrome -o out --table calls
    mistake 'folded has only totals' --format folded -o out --min-duration 1ms
    mistake '--min-duration takes a time' --format chrome -o out --min-duration -1
    mistake '--to must be later' --format chrome -o out --from 2 --to 1
    mistake 'that is a directory' --format csv -o .
    mistake 'cannot write missing/out: No such file' --format csv -o missing/out
    mistake 'cannot go to a pipe' --format sqlite -o -
    run -2 script -qec "tracewrap export --format pprof -o - '$RUN'" /dev/null
    contains "$output" 'is not text'
    same "$(find . -mindepth 1)" ''
}

@test "progress shows on a terminal after a second, and nowhere else" {
    local stalled="tracewrap export --format chrome -o - '$RUN' | { until [ -e go ]; do sleep 0.05; done; cat >/dev/null; }"
    bash -c "$stalled" 2>errors 3>&- &
    local piped=$!
    script -qfec "$stalled" /dev/null >shown 3>&- &
    wait_for grep -Eq 'Writing [0-9]+%' shown || true
    touch go
    wait "$piped" $!
    grep -Eq 'Writing [0-9]+% ' shown
    contains "$(tr '\r' '\n' <shown | sed -n 1p)" '(1 s)'
    same "$(tr '\r' '\n' <shown | tail -n 1 | tr -d ' ')" ''
    same "$(<errors)" ''
}
