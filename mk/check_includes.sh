#!/bin/sh
# Checks that includes under src/ point one way. docs/architecture.md explains the layers.
# The argument is another tree to check, for this script's own test.
set -eu
cd "${1:-src}"

# A directory may include from itself, from those after its colon, and from all that they may.
# An item with a dot is one file. A directory without a row goes with its parent.
layers='
common:
arch: common
output: arch
core: output
cyg_profile: core
wrap: core
sampler: core
kokkos: core
openmp: wrap
usage: wrap sampler
preload: wrap
.: cyg_profile wrap sampler

crew:
analysis: common output/format.h
analysis/replay: analysis crew
report: analysis/replay
report/export: report
report/html: report/export
cli: report/html

tcc-wrap: common
manual: common
'

includes=$(grep -rE '^ *# *include "' --include='*.[chS]' --include='*.def' . |
    sed -E 's|^\./([^:]*):[^"]*"([^"]*)".*|\1 \2|')

echo "$includes" | LAYERS=$layers awk '
    function layer(path) {
        while (sub(/\/[^\/]*$/, "", path))
            if (path in below)
                return path
        return path ~ /\./ ? "." : path
    }
    function may(from, file,    items, i) {
        if (from == layer(file) || from == file)
            return 1
        if (from in below)
            for (i = split(below[from], items, " "); i > 0; i--)
                if (may(items[i], file))
                    return 1
        return 0
    }
    BEGIN {
        for (n = split(ENVIRON["LAYERS"], rows, "\n"); n > 0; n--)
            if (split(rows[n], halves, ":") == 2)
                below[halves[1]] = halves[2]
    }
    $2 ~ /\.\./ || $2 ~ /\// && !may(layer($1), $2) {
        print "src/" $1 " may not include " $2 ": see mk/check_includes.sh"
        wrong = 1
    }
    END { exit wrong }'

# No header may come back to itself. tsort names those that do.
echo "$includes" | tsort >/dev/null
