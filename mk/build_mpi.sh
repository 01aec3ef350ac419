#!/bin/sh
# build_mpi.sh DIRECTORY LIBRARY [COMPILER...]: builds the wrappers for the MPI in LIBRARY, from the
# source that is installed beside this script. tcc-wrap runs it. DIRECTORY appears whole, or not at all.
set -eu
destination=$1 library=$2
shift 2
source=$(realpath "$(dirname "$0")/..")
probe=$source/mk/probe_mpi.sh
home=$(dirname "$library")
chosen=${MPICC-}
wanted=$(sh "$probe" identity "$library")

# The user's own build must not steer this one.
unset MAKEFLAGS GNUMAKEFLAGS MAKEFILES MPICC ARCH AR NM OBJCOPY CFLAGS CPPFLAGS LDFLAGS
work=$(mktemp -d "$destination.XXXXXX")
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM

# fits COMMAND...: it finds an mpi.h and links that library. It becomes the script $work/mpicc.
fits() {
    [ $# -gt 0 ] || return 1
    {
        printf '#!/bin/sh\ncd '
        printf '%s\n' "$PWD" | sed "s/'/'\\\\''/g; s/.*/'&'/"
        printf 'exec '
        printf '%s\n' "$@" | sed "s/'/'\\\\''/g; s/.*/'&' \\\\/"
        echo '"$@"'
    } >"$work/mpicc"
    chmod +x "$work/mpicc"
    [ -n "$(sh "$probe" includes "$work/mpicc")" ] &&
        found=$(sh "$probe" library "$work/mpicc" 2>/dev/null) &&
        [ "$(sh "$probe" identity "$found")" = "$wanted" ]
}

# CMake and others link with a plain compiler, so the MPI's own has to be found.
find_compiler() {
    fits "$@" && return
    for compiler in $chosen "$home"/../bin/mpicc* "$home"/../../bin/mpicc* mpicc mpicc.openmpi mpicc.mpich; do
        fits "$compiler" && return
    done
    [ -f "$home/../include/mpi.h" ] && fits cc "-I$home/../include" -Wl,--no-as-needed -Xlinker "$library"
}

if ! find_compiler "$@"; then
    echo "No mpicc that was found links $library. Name the one that does in the variable MPICC."
    exit 1
fi

# Names with spaces are beyond make, so it sees only these links.
cd "$work"
mkdir -p build/lib
ln -s "$source/src" "$source/mk" .
ln -s "$source/../../../lib/libtracewrap-stubs.a" build/lib
# The command of the link may be for C++ or Fortran.
for cc in cc gcc clang; do
    if command -v $cc >/dev/null; then break; fi
done
case $library in *.a) preloaded= ;; *) preloaded=build/lib/tracewrap/mpi.so ;; esac
make -rs -j4 -f mk/build.mk -f mk/runtime_rules.mk -f mk/mpi.mk -o build/lib/libtracewrap-stubs.a \
    BUILD=build CC="$cc" CFLAGS=-O2 MPIS=mpi:./mpicc mpi-wrappers $preloaded
rm -r build/lib/libtracewrap-stubs.a build/obj build/gen
mv -T build "$destination" || [ -d "$destination" ]
