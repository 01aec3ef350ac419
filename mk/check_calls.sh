#!/bin/sh
# Checks that no files of one folder call each other in a circle. The argument is a directory of
# object files. Between folders, mk/check_includes.sh sees to that.
set -eu

# Prints "CALLER CALLEE" for the objects of a folder. tsort names those that form a circle.
calls() {
    nm --extern-only --print-file-name "$1"/*.o | awk '
        { sub(/:.*/, "", $1) }
        $2 == "U" { users[$3] = users[$3] " " $1 }
        $2 == "T" { home[$3] = $1 }
        END {
            for (name in home)
                for (i = split(users[name], list, " "); i > 0; i--)
                    print list[i], home[name]
        }'
}

status=0
for folder in $(find "$1" -name '*.o' -exec dirname {} + | sort -u); do
    calls "$folder" 2>/dev/null | tsort >/dev/null || status=1
done
exit $status
