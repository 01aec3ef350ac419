#!/usr/bin/env bats
# The tool's command line, the look of its text, and bad input.
load support/common

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    build known_calls.c
    build_plain known_calls.c
}

record() {
    ln -sf "$BATS_FILE_TMPDIR"/{app,plain} .
    run -3 ./app
}

# refused TEXT ARGUMENT...: tracewrap exits 2, with one line that has TEXT and no other output.
refused() {
    run -2 --separate-stderr tracewrap "${@:2}"
    same "$output" ""
    # shellcheck disable=SC2154 # set by run
    same "${#stderr_lines[@]}" 1
    contains "${stderr_lines[0]}" "$1"
}

@test "--help and --version work everywhere" {
    for command in "" $(tracewrap --help | sed -n '/^Commands/,$ s/^  \([a-z]*\) .*/\1/p'); do
        run -0 tracewrap ${command:+"$command"} --help
        contains "$output" "Usage: tracewrap $command"
        run -0 tracewrap ${command:+"$command"} --version
        [[ $output =~ ^tracewrap\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
    done
}

@test "mistakes on the command line are named" {
    refused 'no command "reprot"' reprot
    refused "--jsno is not an option" report --jsno
    refused "--top needs a value" report --top
    refused 'not "ten"' report --top ten
    refused 'unexpected argument "b"' report a b
}

@test "a missing, empty or foreign run directory gets one clear message" {
    refused "there is no trace.out" report
    mkdir empty foreign fake
    refused "empty is empty" report empty
    echo hello >foreign/notes.txt
    refused "foreign is not a tracewrap run" report foreign
    refused "Not a directory" report foreign/notes.txt
    seq 1000 >fake/host-1.twr
    refused "not one of tracewrap's" report --json fake
}

@test "a bad setting gets one message, the default, and a repeat in the report" {
    record
    for setting in TRACE_MODE=fast TRACE_BUDGET=-1 TRACE_MAX_SIZE=12Q TRACE_EVENTS=cputime@f0 \
        TRACE_RUN_NAME=a/b; do
        run -3 --separate-stderr env "$setting" ./app
        same "$output" "done"
        same "${#stderr_lines[@]}" 1
        contains "${stderr_lines[0]}" "${setting%%=*}=\"${setting#*=}\" is not valid: it takes"
        report
        holds "warns(\"${setting%%=*}\")" 'calls("leaf") == 222'
        run -2 env "$setting" tracewrap config --check
        contains "$output" "${setting%%=*}"
    done
    run -0 tracewrap config --check
    same "$output" ""
}

@test "an unwritable output directory gets one message, and the program runs on" {
    record
    touch file
    TRACE_OUTPUT=file/runs run -3 --separate-stderr ./app
    same "$output" "done"
    same "${#stderr_lines[@]}" 1
    contains "${stderr_lines[0]}" "cannot write to file/runs: Not a directory"
    TRACE_OUTPUT=file/runs refused TRACE_OUTPUT config --check
}

@test "the newest run is taken, and a named run is never overwritten" {
    export TRACE_OUTPUT="my runs/today" TRACE_RUN_NAME=trial
    record
    record
    report
    holds '.run.directory == "my runs/today/trial.2"'
    report "my runs/today/trial"
    holds 'calls("leaf") == 222'
}

@test "the first screen has findings, top functions and trust, in that order" {
    record
    run -0 tracewrap report --top 3
    same "$(grep -E '^(What|Where|How)' <<<"$output" | cut -d' ' -f1 | xargs)" "What Where How"
    contains "$(head -n 24 <<<"$output")" "The run is complete. Estimated overhead"
    same "$(sed -n '/^Where/,/^$/p' <<<"$output" | grep -c '%')" 3
}

@test "--tree indents callees under their callers" {
    record
    run -0 tracewrap report --tree
    grep -E ' 2  worker ' <<<"$output"
    grep -E ' 2   branch ' <<<"$output"
    grep -E ' 200    leaf +known_calls.c:[0-9]+$' <<<"$output"
}

@test "text fits the terminal's width" {
    record
    for width in 40 60 80 132; do
        for view in "" --all --tree; do
            COLUMNS=$width tracewrap report $view >page
            (($(wc -L <page) <= width)) || fail "wider than $width:" "$(cat page)"
        done
    done
    script -qec 'stty cols 50; NO_COLOR=1 tracewrap report' /dev/null | tr -d '\r' >page
    (($(wc -L <page) <= 50 && $(wc -L <page) > 40))
}

@test "colour, and the line about the run, appear only on a terminal" {
    record
    same "$output" "done"
    lacks "$(tracewrap report)" $'\e'
    contains "$(TERM=xterm script -qec 'tracewrap report' /dev/null)" $'\e[1m'
    lacks "$(TERM=xterm NO_COLOR=1 script -qec 'tracewrap report' /dev/null)" $'\e'
    contains "$(script -qc ./app /dev/null)" "tracewrap: recorded $PWD/trace.out/app-"
}

@test "output that cannot be written is an error" {
    record
    run -2 bash -c 'tracewrap report --json >/dev/full'
    contains "$output" "cannot write the output"
}

@test "config shows paths and settings" {
    TRACE_BUDGET=5 run -0 tracewrap config
    contains "$output" "/lib/libtracewrap.a"
    contains "$output" "TRACE_BUDGET=5"
    contains "$output" "TRACE_MAX_SIZE=256M (default)"
}
