# For tests of the programs in tests/programs/devices.

# From setup_file. The file's tests share PoCL's cache of compiled kernels.
need_opencl() {
    [[ -f /usr/include/CL/cl.h && -f /etc/OpenCL/vendors/pocl.icd ]] ||
        skip_file "PoCL or OpenCL's headers are not installed"
    export OCL_ICD_VENDORS=pocl.icd POCL_DEVICES=pthread POCL_MAX_PTHREAD_COUNT=2
    export POCL_CACHE_DIR=$BATS_FILE_TMPDIR/pocl
}

# build_opencl PROGRAM makes ./app, and build_plain_opencl ./plain.
build_opencl() {
    build "devices/$1" -lOpenCL "${@:2}"
}

build_plain_opencl() {
    build_plain "devices/$1" -lOpenCL "${@:2}"
}

# From setup_file. Sets CUDA to the part of NVIDIA's toolkit that `make setup` installs.
need_cuda_toolkit() {
    local targets=("$BUILD"/cuda/targets/*)
    [[ -x $BUILD/cuda/bin/nvcc ]] || skip_file "\`make setup\` has not installed nvcc and CUPTI's headers"
    export CUDA=${targets[0]} PATH=$BUILD/cuda/bin:$PATH
}
