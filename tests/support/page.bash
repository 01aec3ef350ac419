# For tests of the HTML export: one browser for each file of tests.

setup_file() {
    start_browser
}

teardown_file() {
    stop_browser
}

# view [ARGUMENT...] exports the newest run to page.html and opens that. It reads the report too.
view() {
    tracewrap export --format html -o page.html "$@"
    report "$@"
    open_page page.html
}

# data ID FILTER prints part of a document in page.html: profile or timeline.
data() {
    sed -n "s|^<script id=\"$1-data\" type=\"application/json\">\(.*\)</script>$|\1|p" page.html |
        jq -c "def cells: [range(0; length; 5) as \$i | .[\$i:\$i + 5]]; $2"
}

# finding KIND clicks on it.
finding() {
    click "//ol[@id='finding-list']//button[span/b='$1']"
}

# How much of the timeline is in view, as the page says it.
in_view() {
    text_of '#timeline-range'
}

# The page has the report's findings, and its first functions with their calls and times.
agrees_with_report() {
    same "$(page 'all("#finding-list .finding:has(.reason:not(:empty)) .words > *").map(each => each.textContent)' |
        jq -c 'map(sub(" A (cure|tenth less) would save [^%]*% of the run\\)\\.$"; ""))')" \
        "$(value '[.findings[] | .text, .advice]')"
    same "$(data profile '[.functions[:100][] | [((.signature | select(. != "")) // .name)[:200], .calls, .self_s, .total_s]]')" \
        "$(value '[.functions[:100][] | [.name[:200], .calls, .estimated_self_s, .estimated_inclusive_s]]')"
    same "$(page 'all("#finding-list .reason:not(:empty)").map(each => each.textContent)' | jq -c .)" \
        "$(value '[.findings[].reason | "reason: " + {work: "work", no_cpu: "no CPU", blocked: "asleep or in I/O",
            kernel: "in the kernel", unknown: "not known"}[. // "unknown"]]')"
    same "$(page 'one("#function-table .name .link").title' | jq -r .)" \
        "$(value 'first(.functions[] | select(.kind | IN("wait", "device", "overhead") | not)).name')"
}

is_small() {
    (($(stat -c %s page.html) < 10000000)) || fail "page.html has $(stat -c %s page.html) bytes"
}

# follow SECTION TEXT clicks the first row there that has the text.
follow() {
    click "//*[@id='$1']//tbody/tr[contains(., '$2')]/td"
}

timeline_status() {
    text_of '#timeline-status'
}
