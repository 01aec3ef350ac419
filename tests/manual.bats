#!/usr/bin/env bats
# The manual says what is so. slow/packages.bats runs the README's commands, in a clone.
load support/common
load support/installed

@test "the tutorial's commands find the bug, and its patch fixes it" {
    commands_of docs/tutorial.md >tutorial.sh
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
