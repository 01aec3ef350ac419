#!/bin/sh
# install.sh install DESTDIR PREFIX BUILD    copies a build, which is laid out like a prefix
# install.sh uninstall DESTDIR PREFIX        removes what that copied, by the list that it left
set -eu
export LC_ALL=C

prefix=$3
# Not every shell expands the ~ in PREFIX=~/sw.
case $prefix in "~" | "~"/*) prefix=$HOME${prefix#?} ;; esac
prefix=$(realpath -ms "${prefix:-/}")
root=$2${prefix%/}
list=share/tracewrap/installed-files
support=share/tracewrap/tracewrap_gdb.py

refuse() {
    echo "$1" >&2
    exit 2
}

remove_listed() (
    cd "$root/"
    files=$(cat $list)
    echo "$files" | xargs -d '\n' rm -f
    # Only tracewrap's own directories. Others, such as bin, were perhaps there before.
    echo "$files" | sed -n ':up; s|/[^/]*$||; T; /tracewrap/p; b up' | sort -ru |
        xargs -d '\n' rmdir --ignore-fail-on-non-empty
)

# The runtime has a field of 1,024 bytes, which tells debuggers where their support is.
point_at_support() {
    old=$(grep -obUaP -m 1 "/[^\\0]*/$support(?=\\0)" "$1" | head -n 1)
    printf '%.1023s' "${prefix%/}/$support" |
        dd of="$1" seek="${old%%:*}" oflag=seek_bytes bs=1024 iflag=fullblock conv=notrunc,sync status=none
}

if [ "$1" = uninstall ]; then
    [ -f "$root/$list" ] || refuse "tracewrap is not installed in $root/: give the PREFIX and DESTDIR of 'make install'."
    remove_listed
    echo "Removed tracewrap from $root/."
    exit
fi

umask 022
build=$(realpath "$4")
[ "$(realpath -m "$root/")" != "$build" ] || refuse "PREFIX is the build's own directory, which works as it is."
if ! mkdir -p "$root/share/tracewrap" 2>/dev/null || [ ! -w "$root/share/tracewrap" ]; then
    refuse "Cannot write to $root/. Without root, try: make install PREFIX=\$HOME/.local"
fi
[ ! -f "$root/$list" ] || remove_listed
files=$(cd "$build" && find bin include lib share -type f | sort)
mkdir -p "$root/share/tracewrap"
printf '%s\n' "$files" $list >"$root/$list"
echo "$files" | while read -r file; do
    case $file in bin/*) mode=755 ;; *) mode=644 ;; esac
    install -D -m $mode "$build/$file" "$root/$file"
done
point_at_support "$root/lib/libtracewrap.a"
point_at_support "$root/lib/libtracewrap-preload.so"
[ -n "$2" ] || echo "Installed tracewrap in $prefix. To use it: . '${prefix%/}/share/tracewrap/setup.sh'"
