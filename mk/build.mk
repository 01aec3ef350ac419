# What all parts of the build share: flags, probes, and the compile rule.

include mk/tools.mk

CFLAGS ?= -O2 -g

OBJ := $(BUILD)/obj
GEN := $(BUILD)/gen

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
TW_CPPFLAGS := -D_GNU_SOURCE -DTW_MACHINE='"$(MACHINE)"' -Iinclude -Isrc -Isrc/arch/$(ARCH) -I$(GEN)
TW_CFLAGS := -std=gnu11 $(WARNINGS)

# `make V=1` shows the commands.
quiet = $(if $(V),,@)
objects = $(patsubst %,$(OBJ)/$1/%.o,$(basename $2))

define compile
@mkdir -p $(@D)
$(quiet)$(CC) $(TW_CPPFLAGS) $(CPPFLAGS) $(TW_CFLAGS) $(CFLAGS) $1 -MMD -MP -c $< -o $@
endef

# A later `make install` must not build wrappers for another MPI.
MPICC ?= $(if $(filter clean uninstall,$(MAKECMDGOALS)),,$(shell cat $(OBJ)/chosen-mpicc 2>/dev/null))
runtime: $(OBJ)/chosen-mpicc
$(OBJ)/chosen-mpicc: always
	@mkdir -p $(@D)
	@echo '$(MPICC)' | cmp -s - $@ || echo '$(MPICC)' > $@

.PHONY: all always clean
.DELETE_ON_ERROR:

all: runtime $(BUILD)/bin/tracewrap
	@echo 'Built $(BUILD)/bin/tcc-wrap and $(BUILD)/bin/tracewrap for $(MACHINE).' \
	    'MPI: $(or $(MPI_NAMES),none found; install libopenmpi-dev or libmpich-dev to time MPI calls).' \
	    'OpenMP: libgomp$(if $(OMPT_INCLUDE), and libomp, only; install libomp-dev for libomp).'

clean:
	rm -rf $(BUILD)

-include $(shell find $(OBJ) -name '*.d' 2>/dev/null)
