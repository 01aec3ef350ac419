# What recording an accelerator costs, on PoCL. run.sh reads this.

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
