#!/bin/sh
# Checks that includes under src/ and tools/ point one way. docs/architecture.md explains the layers.
# The argument is another tree to check, for this script's own test.
set -eu
cd "${1:-.}"

# A directory may include from itself, from those after its colon, and from all that they may.
# An item with a dot is one file. A directory without a row goes with its parent.
# Names are as includes spell them: from src/, tools/ or tools/tracewrap/.
layers='
common:
arch: common
output: arch
core: output
cyg_profile: core sampler/frame_rules.h
sampler: core
wrap: core sampler/frame_rules.h sampler/native_stack.h
wrap/redirect: wrap
wrap/control: wrap
wrap/locks: wrap
wrap/cxx: wrap/locks
wrap/openmp: wrap/locks wrap/redirect
wrap/mpi: wrap
wrap/io: wrap
wrap/heap: wrap
wrap/kokkos: core
wrap/devices: wrap
wrap/opencl: wrap/redirect
wrap/cuda: wrap
preload: wrap/redirect wrap/locks/futexes.h
.: cyg_profile sampler wrap/devices wrap/locks wrap/redirect

util: common
tcc-wrap: util

base: util
parallel: base
read: parallel output/format.h output/format_series.h
symbols: read
profile: symbols
profile/load: profile
replay: profile/load
analysis: replay
text: analysis
schema: analysis
json: schema
export: json
html: export text
cli: html
manual: export
'

includes=$(grep -rE '^ *# *include "' --include='*.[chS]' --include='*.def' src tools |
    sed -E 's#^(src|tools/tracewrap|tools)/([^:]*):[^"]*"([^"]*)".*#\2 \3 \1#')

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
        print $3 "/" $1 " may not include " $2 ": see mk/check_includes.sh"
        wrong = 1
    }
    END { exit wrong }'

# A struct's tag means one thing, so that a search for it finds that.
twice=$(grep -rhoE --include='*.[ch]' 'struct [a-z_0-9]+ \{' src tools | sort | uniq -d)
[ -z "$twice" ] || { echo "$twice" | sed 's/{/is defined twice/' && exit 1; }

# No header may come back to itself. tsort names those that do.
echo "$includes" | cut -d " " -f 1,2 | tsort >/dev/null
