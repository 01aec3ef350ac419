#!/bin/bash
# Called as gcc or g++, this is the cross compiler for EMULATED, such as aarch64. A program that it
# links becomes a script that runs it under qemu, so the tests need not know the difference.

"$EMULATED-linux-gnu-${0##*/}" ${EMULATED_FLAGS:+"$EMULATED_FLAGS"} "$@" || exit
program=
while (($#)); do
    case $1 in
    -c | -E | -S | -r | -shared | '-###') exit 0 ;;
    -o) program=$2 ;;
    esac
    shift
done
[[ -f $program ]] || exit 0
mv "$program" "$program.elf"
# shellcheck disable=SC2016 # for the script to expand
printf '#!/bin/bash\nexec qemu-%s -0 "$0" "$0.elf" "$@"\n' "$EMULATED" >"$program"
chmod +x "$program"
