# make             build everything into build/, laid out like an installed prefix
# make setup       install the packages that are missing (Debian), or list them
# make demo        build and run an example, and print its report
# make runtime     build only what goes into programs, and tcc-wrap; needs only a compiler and libc
# make install     install into PREFIX (/usr/local), under DESTDIR; also install-runtime and uninstall
# make dist        pack the source; `deb` makes a Debian package, and `dist-bin` a binary tarball
# make test        run the tests, on all cores
# make test-slow   run the slow tests: real builds, kills, fuzzing
# make test-gpu    run CUDA kernels, where there is a GPU
# make test-toolchains   run the tests with new compilers and MPIs from conda-forge
# make lint        check format, clang-tidy, shellcheck, and warnings under GCC and Clang
# make format      format the C sources
# make docs        bring the reference tables in docs/ up to date with the code
# make bench       measure overhead, beside other tools
# make clean       remove build/

.DEFAULT_GOAL := all
BUILD ?= build
MAKEFLAGS += --no-builtin-rules

# Probes and rules must see what `setup` installs, so with `setup` the other goals get a new make.
ifneq ($(filter setup,$(MAKECMDGOALS)),)
include mk/setup.mk
else
include mk/build.mk mk/runtime_rules.mk mk/runtime.mk mk/openmp.mk mk/devices.mk mk/mpi.mk mk/preload.mk mk/io_heap.mk mk/programs.mk
include mk/install.mk mk/inline_hooks.mk mk/manual.mk mk/package.mk mk/develop.mk mk/fuzz.mk
endif
