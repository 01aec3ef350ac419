# What recording an accelerator costs, on PoCL and on a GPU. run.sh reads this.

# offloading TITLE TARGET ARGUMENTS. In turns, the host and the device share a CPU, so the cost of
# both counts in full.
offloading() {
    local variants=(plain '' "./offloads.plain $3"
        rebuilt "$2" "./offloads.functions $3"
        'tracewrap run' "$2" "tracewrap run -- ./offloads.plain $3")
    compare printed "$1" 'us a launch' "${variants[@]}"
    [[ ! $2 ]] || compare in_turns "$1, in turns" 'CPU s' "${variants[@]}"
}

# The device has one thread, so that on two cores it does not compete with the host.
group_devices() {
    [[ -f /usr/include/CL/cl.h ]] || { printf '\nDevices are measured on PoCL: run make setup.\n' && return; }
    build offloads.{plain,functions}
    local -x OCL_ICD_VENDORS=pocl.icd POCL_MAX_PTHREAD_COUNT=1
    local turns
    turns=$(./offloads.plain)
    offloading 'kernels of 100 us, 100 at a time' 1.02 "20000 100 $turns"
    offloading 'kernels of 100 us, each awaited' 1.02 "20000 1 $turns"
    offloading 'empty kernels, 100 at a time' '' '200000 100 0'
}

launching() {
    compare printed "$1" 'us a launch' plain '' "./launches.plain $3" rebuilt "$2" "./launches.functions $3" \
        'tracewrap run' "$2" "tracewrap run --wrap cuda -- ./launches.plain $3"
}

group_cuda() {
    local flags=(-O2 -arch=native -I"$ROOT/tests" "$SOURCES/launches.cu")
    if ! { nvcc "${flags[@]}" -o launches.plain && ./launches.plain 1 1 0; } >/dev/null 2>&1; then
        printf '\nCUDA is measured only where there is a GPU, and nvcc on PATH.\n'
        return
    fi
    tcc-wrap --trace-wrap=locks,cuda nvcc "${flags[@]}" -o launches.functions
    launching 'CUDA kernels of 100 us, 100 at a time' 1.02 '5000 100 100'
    launching 'CUDA kernels of 100 us, each awaited' 1.02 '5000 1 100'
    launching 'empty CUDA kernels, 100 at a time' '' '100000 100 0'
}
