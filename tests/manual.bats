#!/usr/bin/env bats
# The manual says what is so. slow/packages.bats runs the README's commands, in a clone.
load support/common
load support/installed

@test "the tutorial's commands find the bug, and its patch fixes it" {
    commands_of docs/slow.md >tutorial.sh
    run -0 bash -e tutorial.sh
    same "$(grep -c '^24000 words, 4964 distinct$' <<<"$output")" 2
    contains "$output" "for table_lock"
    contains "$output" "If find_word took"
    contains "$output" "Wall time went from"
    grep -q find_word before.html
    tracewrap diff --json trace.out/{before,after} >report.json
    holds '.new.time_s < .base.time_s'
    report trace.out/before
    holds 'any(.findings[]; .kind == "lock" and (.text | contains("count_word (word_count.c:40)")))'
}

# undocumented COMMAND...: the keys in its JSON that docs/json.md lacks.
undocumented() {
    "$@" --json >output.json || (($? == 1))
    jq -r '[paths[] | strings] | unique[]' output.json | sort >keys
    grep -oP '\x60\K[\w.\[\]]+(?=\x60)' "$ROOT/docs/json.md" | grep -oP '\w+' | sort -u | comm -23 keys -
}

@test "the manual has every key of every command's JSON" {
    tcc-wrap mpicc -O2 -DWITH_MPI -I"$ROOT/tests" "$PROGRAMS/known_losses.c" -o app
    TRACE_OUTPUT=runs TRACE_RUN_NAME=1 mpi 1 ./app
    TRACE_OUTPUT=runs TRACE_RUN_NAME=2 mpi 2 ./app
    same "$(undocumented tracewrap report --what-if refine=50% runs/2)" ''
    contains "$(cat keys)" predicted_wall_s
    same "$(undocumented tracewrap report --focus refine runs/2)" ''
    same "$(undocumented tracewrap report --source refine runs/2)" ''
    same "$(undocumented tracewrap diff runs/1 runs/2)" ''
    same "$(undocumented tracewrap scaling runs)" ''
    same "$(undocumented tracewrap status runs/2)" ''
    contains "$(cat keys)" silent_s
}

# anchors PAGE: its headings, as links spell them.
anchors() {
    sed -n 's/^#\+ //p' "$1" | tr -cd '[:alnum:] \n_-' | tr 'A-Z ' 'a-z-'
}

@test "every link leads to a page and a heading, and the README lists every page" {
    local page link file
    for page in "$ROOT"/README.md "$ROOT"/docs/*.md; do
        while read -r link; do
            file=${page%/*}/${link%%#*}
            [[ $link != \#* ]] || file=$page
            [[ -f $file ]] || fail "$page links to $link, which is missing"
            [[ $link != *#* ]] || anchors "$file" | grep -x -- "${link#*#}" >/dev/null ||
                fail "$page links to $link, which has no such heading"
        done < <(grep -oP '\]\(\K[^):]+(?=\))' "$page")
        [[ $page == */README.md ]] || contains "$(cat "$ROOT/README.md")" "(docs/${page##*/})"
    done
}
