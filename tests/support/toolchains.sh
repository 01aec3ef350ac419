#!/bin/bash
# toolchains.sh DIRECTORY: installs new compilers and MPIs there from conda-forge, unless they are
# there already, and gives them the names of Debian's in DIRECTORY/bin.
set -euo pipefail

mkdir -p "$1/bin"
top=$(realpath "$1")
machine=$(/usr/bin/gcc -dumpmachine)

# install NAME PROGRAM PACKAGE...
install() {
    [[ ! -x $top/$1/bin/$2 ]] || return 0
    command -v micromamba >/dev/null || { echo 'make test-toolchains needs micromamba.' >&2 && exit 2; }
    echo "Installing ${*:3}"
    micromamba create -qy -c conda-forge -p "$top/$1" "${@:3}" >/dev/null
}

# command_named NAME WORD...
command_named() {
    printf '#!/bin/bash\nexec %s"$@"\n' "$(printf '%q ' "${@:2}")" >"$top/bin/$1"
    chmod +x "$top/bin/$1"
}

install compilers clang {gcc,gxx,gfortran}=15 {clang,clangxx,compiler-rt,llvm-openmp,lld}=20
install openmpi mpicc openmpi=5
install mpich mpicc mpich=4.3

# conda-forge's GCC passes this to the linker in a spelling that gold does not know.
sed -i 's/ -disable-new-dtags/ --disable-new-dtags/' "$top"/compilers/lib/gcc/*/*/*specs

# It also gives a static PIE a run path, with which no program starts.
sed -i 's/%{!static:-rpath \([^}]*\)}/%{!static:%{!static-pie:-rpath \1}}/' "$top"/compilers/lib/gcc/*/*/*specs

# Like a cluster's modules, the compilers use the system's C library and not a copy of their own.
for name in cc c++ gcc g++ gfortran; do
    command_named $name "$top/compilers/bin/$name" --sysroot=/ "-B/usr/lib/$machine" -idirafter "/usr/include/$machine"
done
for name in clang clang++; do
    command_named $name "$top/compilers/bin/$name" --sysroot=/
    # This Clang has no plug-in by which the GNU linker could read its bitcode.
    # shellcheck disable=SC2016 # it is for the script
    sed -i '1a [[ " $* " != *" -flto "* || " $* " == *" -c "* ]] || set -- -fuse-ld=lld "$@"' "$top/bin/$name"
    # Its configuration gives a static PIE a run path too.
    # shellcheck disable=SC2016 # likewise
    sed -i '1a [[ " $* " != *" -static-pie "* ]] || set -- --no-default-config "$@"' "$top/bin/$name"
done

for name in mpicc mpicxx mpif90; do
    command_named $name.openmpi env OMPI_{CC=gcc,CXX=g++,FC=gfortran} "$top/openmpi/bin/$name"
    command_named $name.mpich env MPICH_{CC=gcc,CXX=g++,FC=gfortran} "$top/mpich/bin/$name"
done

# Open MPI 5 has no option that keeps it to loopback, and complains of the one that did. So jobs get
# a network of their own that has nothing else.
cat >"$top/bin/on-loopback" <<'END'
#!/bin/bash
words=()
while (($#)); do
    if [[ $1 == --mca && $2 == oob_tcp_if_include ]]; then shift 2; else words+=("$1"); fi
    shift
done
((EUID == 0)) || as_root=--map-root-user
exec unshare --net $as_root sh -c 'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@"' - "${words[@]}"
END
chmod +x "$top/bin/on-loopback"
command_named mpirun.openmpi "$top/bin/on-loopback" "$top/openmpi/bin/mpirun"
command_named mpirun.mpich "$top/bin/on-loopback" "$top/mpich/bin/mpirun"
command_named mpiexec.gforker "$top/bin/on-loopback" "$top/mpich/bin/mpiexec.gforker"
