#!/bin/bash
# record.sh DIRECTORY: records sample.c with the present build, as a run to keep in the tests.
# It works in namespaces of its own, so that the run has no path or name of this machine.
set -euo pipefail

if [[ ${1:-} != --inside ]]; then
    mkdir "${1:?give a directory to make, such as tests/stored/v2}"
    exec unshare --map-root-user --mount --uts --net --pid --fork --mount-proc "$0" --inside "$1"
fi

stored=$(realpath "$2")
root=$(realpath "$(dirname "$0")/../..")
tries=0
hostname node
ip link set lo up
mount -t tmpfs none /mnt
cd /mnt
cp -r "$root"/build/{bin,include,lib} "$root/tests/stored/sample.c" .
strip --strip-debug lib/*.a

bin/tcc-wrap mpicc -O1 -g -fno-inline -pthread sample.c -o sample
# Again if a thread of MPI's own was sampled: that would tie the run to this system's libraries.
until [[ -d trace.out ]] && ! grep -qar /lib/ trace.out/run/*.twr; do
    ((++tries <= 20))
    rm -rf trace.out
    env -i PATH=/usr/bin:/bin HOME=/mnt TMPDIR=/mnt TRACE_RUN_NAME=run \
        mpirun --allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,vader \
        --mca btl_vader_single_copy_mechanism none --mca oob_tcp_if_include lo -n 2 ./sample
done

# Names and lines need none of the code.
mkdir "$stored/modules"
cp trace.out/run/*.twr "$stored"
for module in trace.out/run/modules/*; do
    objcopy --only-keep-debug --compress-debug-sections "$module" "$stored/modules/${module##*/}"
done
chmod a-x "$stored"/modules/*
