# For running the tests' programs on another processor, under qemu.

# emulate PROCESSOR DIRECTORY [FILE...] cross-builds those files of the runtime, or else all of it.
# From then on tcc-wrap, gcc and g++ are that processor's, and tracewrap is still the host's.
emulate() {
    local bin=$2/host/bin files=("${@:3}") goals
    export EMULATED=$1 EMULATED_BUILD=$2/cross QEMU_LD_PREFIX=/usr/$1-linux-gnu
    goals=("${files[@]/#/$EMULATED_BUILD/}")
    make -s -C "$ROOT" CC="$1-linux-gnu-gcc" CFLAGS=-Werror BUILD="$EMULATED_BUILD" "${goals[@]:-runtime}"
    mkdir -p "$bin"
    ln -sf "$BUILD/bin/tracewrap" "$bin"
    ln -sf "$ROOT/tests/support/emulated_compiler.sh" "$bin/gcc"
    ln -sf "$ROOT/tests/support/emulated_compiler.sh" "$bin/g++"
    printf '#!/bin/sh\nexec qemu-%s "%s/bin/tcc-wrap" "$@"\n' "$1" "$EMULATED_BUILD" >"$bin/tcc-wrap"
    chmod +x "$bin/tcc-wrap"
    export TRACEWRAP_BUILD=$2/host
}

# repeats FILE NAME...: the tests of tests/FILE.bats that have those in their names, one each, pass.
repeats() {
    local IFS='|'
    passes --filter "${*:2}" "$ROOT/tests/$1.bats"
    same "$(grep -c '^ok' results.tap)" $(($# - 1))
}
