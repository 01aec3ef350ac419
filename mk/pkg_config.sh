#!/bin/sh
# pkg_config.sh NAME VERSION BUILD COMPILER...: prints a pkg-config file with tcc-wrap's flags.
# shellcheck disable=SC2016 # the variables in single quotes are pkg-config's
set -eu
name=$1 version=$2 build=$(realpath "$3")
shift 3

# pkg-config drops a word that repeats, such as -Xlinker, and parts -idirafter from its directory.
flags() {
    which=$1
    shift
    answer=$(TRACE_WRAP_FLAGS='' "$build/bin/tcc-wrap" --trace-print="$which" "$@")
    answer=$(eval "printf '%s ' $answer")
    while [ "${answer#*"$build"}" != "$answer" ]; do
        answer=${answer%%"$build"*}'${prefix}'${answer#*"$build"}
    done
    echo "$answer" | sed 's/-Xlinker /-Wl,/g; s/-idirafter /-I/'
}

cflags=$(flags cflags "$@")
libs=$(flags ldflags "$@")$(flags ldlibs "$@")
cat <<END
prefix=\${pcfiledir}/../..
tcc_wrap=\${prefix}/bin/tcc-wrap
trace_mk=\${prefix}/share/tracewrap/trace.mk

Name: $name
Description: Profiler and tracer for threaded, OpenMP and MPI programs
Version: $version
Cflags: $cflags
Libs: $libs
END
