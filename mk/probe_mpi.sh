#!/bin/sh
# Asks MPI compilers about themselves, in ways that all of them understand.
#
#   names COMPILER...    NAME:COMPILER for each different mpi.h, and :COMPILER for one that has none
#   includes COMPILER    the flags that find its mpi.h, quoted for a shell or an @file
#   library COMPILER     the real path of the library that has its MPI_Init
#   identity LIBRARY     what tw_mpi_identity() says of that library
export LC_ALL=C

preprocess() {
    printf '#include <mpi.h>\n%s\n' "$2" | "$1" -E -x c - 2>/dev/null
}

# With the standard ABI, MPICH's mpi.h gives way to another header.
FAMILY='#if defined MPI_ABI || defined MPI_ABI_VERSION
@mpi-abi
#elif defined OPEN_MPI
@openmpi
#elif defined MPICH_VERSION
@mpich
#elif defined MPI_VERSION
@mpi
#endif'
HEADER='s|^# 1 "\(.*/mpi\.h\)".*|\1|p'

question=$1
shift
case $question in
names)
    for compiler; do
        answers=$(preprocess "$compiler" "$FAMILY" | sed -n "$HEADER; s/^@//p")
        printf '%s %s %s\n' "$compiler" "$(echo "$answers" | tail -n 1)" \
            "$(realpath -q "$(echo "$answers" | head -n 1)")"
    done | awk '!$3 { print ":" $1 } $3 && !seen[$2, $3]++ { print $2 (count[$2]++ ? "-" count[$2] : "") ":" $1 }'
    ;;
includes)
    preprocess "$1" "$FAMILY" | sed -n "$HEADER; /^@/p" |
        sed -n '1s|[^[:alnum:]/._+-]|\\&|g; 1s|\(.*\)/mpi\.h$|-isystem \1|p; s/^@mpi-abi/-DMPI_ABI/p' | paste -sd ' '
    ;;
library)
    program=$(mktemp) || exit
    file=$(echo 'int MPI_Init(void); int main(void) { return MPI_Init(); }' |
        "$1" -x c - -x none -Wl,-y,MPI_Init -o "$program" 2>&1 |
        sed -n 's/^\([^:]*: \)\{0,1\}\([^(:]*\).*definition of MPI_Init.*/\2/p' | head -n 1)
    rm -f "$program"
    realpath -e "$file"
    ;;
identity)
    case $1 in
    *.a) echo "${1##*/}-$(stat -L -c %s "$1")" ;;
    *) readelf -W --dynamic --dyn-syms "$1" | awk -v name="$1" '
        /\(SONAME\)/ { name = substr($NF, 2, length($NF) - 2) }
        / PMPI_/ && !/ UND / { count++ }
        END { sub(/.*\//, "", name); print name "-" count + 0 }' ;;
    esac
    ;;
esac
