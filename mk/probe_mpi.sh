#!/bin/sh
# Asks MPI compilers about themselves, in ways that all of them understand.
#
#   names COMPILER...    NAME:COMPILER for the first of each MPI
#   includes COMPILER    the flag that finds its mpi.h
#   library COMPILER     the real path of the library that has its MPI_Init

preprocess() {
    printf '#include <mpi.h>\n%s\n' "$2" | "$1" -E -x c - 2>/dev/null
}

question=$1
shift
case $question in
names)
    for compiler; do
        name=$(preprocess "$compiler" '#if defined OPEN_MPI
@openmpi
#elif defined MPICH_VERSION
@mpich
#elif defined MPI_VERSION
@mpi
#endif' | sed -n 's/^@//p')
        [ -z "$name" ] || echo "$name:$compiler"
    done | awk -F: '!seen[$1]++'
    ;;
includes)
    preprocess "$1" | sed -n 's|^# 1 "\(.*\)/mpi\.h".*|-isystem \1|p' | head -n 1
    ;;
library)
    program=$(mktemp) || exit
    file=$(echo 'int MPI_Init(void); int main(void) { return MPI_Init(); }' |
        LC_ALL=C "$1" -x c - -x none -Wl,-y,MPI_Init -o "$program" 2>&1 |
        sed -n 's/^\([^:]*: \)\{0,1\}\([^(:]*\).*definition of MPI_Init.*/\2/p' | head -n 1)
    rm -f "$program"
    realpath -e "$file"
    ;;
esac
