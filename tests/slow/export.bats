#!/usr/bin/env bats
# Exports of large runs, and a build without their libraries.
load ../support/common
load ../support/causes
load ../support/exports

@test "memory does not grow with the events" {
    local -A kilobytes
    invent_job small 8 300000
    invent_job large 8 1000000
    for format in perfetto chrome otf2 sqlite 'csv --table calls'; do
        for size in small large; do
            # shellcheck disable=SC2086 # several words
            command time -f %M -o used tracewrap export -o out --format $format $size
            kilobytes[$size]=$(<used)
            rm -r out
        done
        # Four bytes for each further event would be 2,700.
        ((kilobytes[large] - kilobytes[small] < 2500)) || fail "$format: ${kilobytes[*]@K}"
    done
}

@test "OTF2 needs no descriptor for each rank" {
    invent_job run 200 20000 20
    (ulimit -n 64 && to otf2 out.otf2 run)
    print_otf2 out.otf2
    otf2_messages_pair_up
    same "$(grep -c '^LOCATION ' printed)" 200
}

@test "without the optional libraries, make and export name the packages, and the rest works" {
    mkdir -p hidden/otf2 hidden/protobuf-c
    touch hidden/{sqlite3.h,otf2/OTF2_Definitions.h,protobuf-c/protobuf-c.h}
    copy_tree
    run -0 make CPPFLAGS="-I$PWD/hidden" say-formats
    contains "$output" 'exports: none. For perfetto, install libprotobuf-c-dev'
    contains "$output" 'For otf2, install libopen-trace-format2-dev. For sqlite, install libsqlite3-dev.'
    run -1 grep -E 'sqlite|otf2|open-trace|protobuf' <(readelf -d build/bin/tracewrap)
    invent_job run 2 100
    for missing in otf2:libopen-trace-format2-dev sqlite:libsqlite3-dev pprof:libprotobuf-c-dev perfetto:libprotobuf-c-dev; do
        run -2 build/bin/tracewrap export --format "${missing%:*}" -o out run
        contains "$output" "built without ${missing%:*}; install ${missing#*:}"
    done
    build/bin/tracewrap export --format csv -o - run | cmp - <(to csv - run)
}
