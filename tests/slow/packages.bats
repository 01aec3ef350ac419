#!/usr/bin/env bats
# Each way in which tracewrap is handed out, used after the tree that it was built in is gone.
load ../support/common
load ../support/installed

# To save time, only the runtime is optimised, and only one MPI is built for.
QUICKLY=(-s -j2 CFLAGS=-O0)
OLD=$(echo "$BUILD"/old-glibc/*/sysroot)

# In the clone, with a home of its own. `make setup test` is what .ci/run itself runs.
follow_readme() {
    cp "$ROOT/examples/word_count/word_count.c" clone/app.c
    commands_of README.md | grep -v '^make setup test' >readme.sh
    env -C clone HOME="$PWD/home" PATH="${PATH//"$BUILD/bin:"/}" bash -e ../readme.sh
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    [[ -e $ROOT/.git ]] || { skip_file "this is not a git checkout" && return; }
    local sysroot=()
    [[ ! -d $OLD || $(uname -m) != x86_64 ]] || sysroot=(SYSROOT="$OLD")
    git clone -q "file://$ROOT" clone
    make -C clone "${QUICKLY[@]}" MPICC=mpicc.openmpi
    follow_readme >readme.log 2>&1 || echo "A command failed." >>readme.log
    make -C clone "${QUICKLY[@]}" "${sysroot[@]}" dist deb dist-bin
    mv clone/build/*.{deb,tar.gz} .
    mv clone/{Makefile,mk} .
    rm -rf clone
}

@test "the README's commands work in a clone" {
    run cat "$BATS_FILE_TMPDIR/readme.log"
    lacks "$output" "A command failed."
    same "$(grep -c '^What to look at' <<<"$output")" 2
    contains "$output" "for table_lock"
}

@test "from that clone: make install, with the MPI that was built for, and make uninstall" {
    local prefix=$BATS_FILE_TMPDIR/home/.local
    use "$prefix"
    threaded_job
    mpi_job
    same "$(basename -a "$prefix"/lib/tracewrap/*.mpi)" openmpi.mpi
    make -s -C "$BATS_FILE_TMPDIR" uninstall PREFIX="$prefix"
    same "$(find "$prefix" -type f)" ""
}

@test "from the Debian package" {
    local package=("$BATS_FILE_TMPDIR"/*.deb)
    contains "$(dpkg-deb --field "${package[0]}" Depends)" libdw1
    apt-get --simulate --no-install-recommends install "${package[0]}" | grep '^Inst tracewrap'
    # A root of its own, so that the machine is left as it was.
    mkdir -p root/var/lib/dpkg
    PATH=$PATH:/usr/sbin:/sbin dpkg --root="$PWD/root" --log=log --force-not-root,depends --install "${package[0]}"
    use "$PWD/root/usr"
    threaded_job
    mpi_job
    job_that_was_not_rebuilt
    PATH=$PATH:/usr/sbin:/sbin dpkg --root="$PWD/root" --log=log --force-not-root --purge tracewrap
    [[ ! -e root/usr ]]
}

@test "from the source tarball, with none of the optional libraries" {
    tar -xf "$BATS_FILE_TMPDIR"/tracewrap-*[0-9].[0-9].tar.gz
    mkdir -p hidden/{otf2,protobuf-c,capstone} tools
    echo '#error' | tee hidden/{mpi,papi,sqlite3,zlib,otf2/OTF2_Definitions,protobuf-c/protobuf-c,capstone/capstone}.h
    for tool in make cc as ld ar nm objcopy readelf sed awk grep find cmp xargs $(dpkg -L coreutils | grep bin/.); do
        ln -s "$(command -v "$tool")" tools
    done
    run -0 env PATH="$PWD/tools" CPATH="$PWD/hidden" \
        make -C tracewrap-* "${QUICKLY[@]}" OMPT_INCLUDE= PREFIX="$PWD/bare" install
    contains "$output" "MPI: none found"
    contains "$output" "exports: none"
    rm -rf tracewrap-*
    use "$PWD/bare"
    threaded_job
    job_that_was_not_rebuilt
    tracewrap export --format html -o run.html
    run -2 tracewrap export --format sqlite -o run.db
    contains "$output" "install libsqlite3-dev"
    contains "$(tracewrap report --focus main)" "Install libcapstone-dev"
}

@test "from the binary tarball, whose tool needs no library" {
    tar -xf "$BATS_FILE_TMPDIR"/tracewrap-*-linux-*.tar.gz
    use "$PWD/$(echo tracewrap-*)"
    lacks "$(readelf --program-headers "$(command -v tracewrap)")" DYNAMIC
    threaded_job
    job_that_was_not_rebuilt
    mpi_job
    for format in perfetto otf2 pprof sqlite; do
        tracewrap export --format $format -o run.$format
    done
    same "$(sqlite3 run.sqlite "select calls from functions where name = 'relax'")" 300
}

@test "that runtime, built with nothing but glibc 2.28, links and runs there" {
    [[ -d $OLD && $(uname -m) == x86_64 ]] || skip "it needs x86-64, and micromamba for 'make setup' to install glibc 2.28"
    tar -xf "$BATS_FILE_TMPDIR"/tracewrap-*-linux-*.tar.gz
    use "$PWD/$(echo tracewrap-*)"
    same "$(objdump -T tracewrap-*/{bin/tcc-wrap,lib/*.so,lib/*/*.so} | grep -cE 'UND.*GLIBC_2\.(29|[3-9][0-9])')" 0
    local old_cc=(gcc -O2 -pthread --sysroot="$OLD" -B"$OLD/usr/lib64" -L"$OLD/usr/lib64" -L"$OLD/lib64"
        "-Wl,--dynamic-linker=$OLD/lib64/ld-linux-x86-64.so.2,--disable-new-dtags,-rpath,$OLD/lib64"
        "$ROOT/examples/word_count/word_count.c")
    tcc-wrap "${old_cc[@]}" -o app
    contains "$(LD_TRACE_LOADED_OBJECTS=1 ./app)" "$OLD/lib64/libc.so.6"
    ./app
    found_the_lock
    holds 'any(.paths[]; .path[-1] | test("strcmp"))' '.run.samples > 0'
    "${old_cc[@]}" -o plain
    tracewrap run -- ./plain
    report
    holds 'lock("table_lock").acquisitions == 24000'
}
