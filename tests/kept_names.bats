#!/usr/bin/env bats
# A run keeps its names whatever becomes of the program, and names stay text whatever they are.

# shellcheck disable=SC2030,SC2031 # each test has its own environment
load support/common

has_its_names() {
    report "$@"
    holds 'called == {"main": 1, "main/first_work": 3}' 'warns("changed or gone") | not'
}

has_its_lines() {
    has_its_names "$@"
    holds 'fn("first_work") | (.file | endswith("gets_rebuilt.c")) and .line == 11'
}

# For ordinary calls of hooks. Inline ones carry their functions' names into the run.
has_offsets_only() {
    local address
    address=$(nm "$1" | awk '$3 == "first_work" { sub(/^0*/, "", $1); print $1 }')
    report
    holds "calls(\"app+0x$address\") == 3"
    lacks "$(cat report.json)" _work
}

split_debug_file() {
    objcopy --only-keep-debug app app.debug
    objcopy --strip-all --add-gnu-debuglink=app.debug app
}

@test "a program that is rebuilt or deleted keeps its names in the run" {
    build gets_rebuilt.c -g
    ./app >app.out
    build gets_rebuilt.c -g -DWORK=other_work
    has_its_lines
    rm app
    has_its_lines
}

@test "so does one that was killed, and is then overwritten in place" {
    build gets_rebuilt.c -g -DWORK=other_work
    mv app other
    build gets_rebuilt.c -g
    run -137 ./app die
    cat other >app
    has_its_lines
}

@test "so does one that is stripped after the run" {
    build gets_rebuilt.c -g
    ./app >app.out
    strip app
    has_its_lines
}

@test "a run that is copied elsewhere keeps its names, with or without a build id" {
    local id
    for id in sha1 none; do
        build gets_rebuilt.c -g -Wl,--build-id=$id
        ./app >app.out
        cp -r trace.out/* "else where $id"
        rm -r app trace.out
        has_its_lines "else where $id"
    done
}

@test "a run without its copy never takes another build's names, with or without a build id" {
    export HOOKS=calls
    local id
    for id in sha1 none; do
        rm -rf trace.out
        build gets_rebuilt.c -g -Wl,--build-id=$id
        ./app >app.out
        rm -r trace.out/*/modules
        has_its_lines
        mv app first
        build gets_rebuilt.c -g -Wl,--build-id=$id -DWORK=other_work
        has_offsets_only first
        holds 'warns("app has changed or gone")'
    done
}

@test "nor does a run that had room only for a link, when the program is overwritten in place" {
    export HOOKS=calls
    local id
    for id in sha1 none; do
        rm -rf trace.out
        build gets_rebuilt.c -Wl,--build-id=$id -DWORK=other_work
        mv app other
        build gets_rebuilt.c -Wl,--build-id=$id
        truncate -s 2M app other
        cp app first
        prlimit --fsize=1000000 ./app >app.out
        mv app moved
        has_its_names
        cat other >moved
        rm moved
        has_offsets_only first
    done
}

@test "a stripped program's functions are shown by module and offset" {
    export HOOKS=calls
    build gets_rebuilt.c
    mv app first
    strip first -o app
    ./app >app.out
    has_offsets_only first
}

@test "a split debug file gives names and lines, unless it is another build's" {
    export HOOKS=calls
    build gets_rebuilt.c -g
    cp app first
    split_debug_file
    ./app >app.out
    has_its_lines
    build gets_rebuilt.c -g -DWORK=other_work
    split_debug_file
    has_offsets_only first
}

@test "split DWARF gives lines, and the names outlast it" {
    build gets_rebuilt.c -g -gsplit-dwarf
    ./app >app.out
    has_its_lines
    build gets_rebuilt.c -g -gsplit-dwarf -DWORK=other_work
    has_its_names
    rm ./*.dwo
    has_its_names
}

@test "hostile names stay text in the report, the tree and the JSON" {
    local plain=('say "hi", \ twice' '<script>alert(1)</script>' '=SUM(A1)' '%s%n%999d' 'Ωμέγα 計算 مرحبا')
    local controls=($'two\nlines\r' $'\e[31mred\e]0;title\a' $'c1\xc2\x9b2J\x7f' $'bidi\xe2\x80\xaeevil')
    local program=$'a "b"\t\e[1m%s' view name
    build hostile_names.c -g
    mv app "$program"
    "./$program" $'bad\xff\xed\xa0\x80' "${plain[@]}" "${controls[@]}"

    report
    iconv -f UTF-8 -t UTF-8 report.json >/dev/null
    for name in 'bad????' "${plain[@]}" "${controls[@]}"; do
        jq -e --arg name "$name" 'any(.paths[]; .path == ["main", $name, "größe_計算"] and .calls == 1)
            and any(.marks[]; .name == $name) and any(.counters[]; .name == $name)' report.json
    done
    jq -e --arg name "$program" '.run.program == $name' report.json

    for view in "" --all --tree; do
        COLUMNS=200 tracewrap report --top 100 $view >text
        iconv -f UTF-8 -t UTF-8 text >/dev/null
        run -1 env LC_ALL=C grep -aP '[\x00-\x1f\x7f]|\xc2[\x80-\x9f]|\xe2\x80\xae' text
        for name in "${plain[@]}" größe_計算 'two?lines?' '?[31mred?]0;title?' 'a "b"??[1m%s' \
            'never ?[2J pushed %n'; do
            contains "$(cat text)" "$name"
        done
    done
}
