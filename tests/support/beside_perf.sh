#!/bin/bash
# beside_perf.sh PERF_DATA REPORT_JSON COUNT
# For perf's COUNT hottest functions, prints: name, perf's percentage, the report's percentage.
# A compiler's clones and cold parts count with their function, as they do in the report. The
# runtime's functions are left out, since the report has them under one name.
set -euo pipefail

perf report -i "$1" --stdio --quiet --no-children --sort symbol 2>/dev/null |
    awk '$2 == "[.]" && $3 !~ /^(tw_|__cyg_)/ { sub(/\..*/, "", $3); share[$3] += $1 } END { for (name in share) print name, share[name] }' |
    sort -k 2 -g -r | sed -n "1,$3p" |
    while read -r name share; do
        jq -r --arg name "$name" --arg share "$share" '
            (100 * ([.functions[] | select(.name == $name).sampled_with_inlined_s] | add // 0) / .run.sampled_s) as $ours
            | "\($name) \($share) \($ours)"' "$2"
    done
