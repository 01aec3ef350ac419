#!/bin/sh
# rows.sh BUILD TABLE: prints one of the code's tables for fill.awk, a row to a line.
#
#   TERM <tab> TEXT [<tab> DEFAULT]     a row
#   <tab> HEADING <tab> TEXT            the start of a group of rows
#
# A row of `tables` has six fields: its place in the JSON, its exported table, what a row is, and the
# names that are in both, only in the JSON, and only in the table.
set -eu
build=$1

case $2 in
settings)
    "$build/obj/list_settings"
    ;;
tables)
    "$build/obj/list_tables"
    ;;
commands)
    for command in $("$build/bin/tracewrap" --help | sed -n '/^Commands/,$ s/^  \([a-z]*\) .*/\1/p'); do
        "$build/bin/tracewrap" "$command" --help | sed -n '
            1 { N; s/^Usage: \(.*[^ ]\) *\n/\t\1\t/p }
            /^  --\(help\|version\) /d
            s/^  \(-.*[^ ]\)   */\1\t/p'
    done
    ;;
wrap-options)
    "$build/bin/tcc-wrap" --help | sed -n '/^  --/ { N; s/^  \(.*\)\n */\1\t/p }'
    ;;
functions)
    # A comment, then the declarations that it is about.
    awk '/^\/\* .* \*\/$/ { text = substr($0, 4, length($0) - 6); next }
        /^void .*TRACE_SYMBOL/ || /^#define TRACE_SCOPE/ && text {
            sub(/^#define /, ""); sub(/ *(TRACE_SYMBOL.*|\\)$/, "")
            terms = terms (terms ? "; " : "") $0; next }
        { if (terms && text !~ /^For TRACE_SCOPE only/) print terms "\t" text; terms = text = "" }' include/trace.h
    ;;
esac
