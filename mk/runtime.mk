# What goes into users' programs: the archives, trace.h and trace.mk.

FAMILIES := control locks cxx openmp io heap
wrapped = ${shell sed -n 's/^TW_[A-Z_]*(\([A-Za-z0-9_]*\).*/\1/p' src/wrap/$1/$1.def}
wrappers = $(foreach name,$(call wrapped,$1),$(GEN)/wrap/$1/$(name).c)
BASIC_WRAPPERS := $(foreach family,control locks cxx,$(call wrappers,$(family)))

HAS_INLINE_HOOKS := $(wildcard src/arch/$(ARCH)/inline_entries.S)

# Every instrumented module gets these. A shared library gets only these and the stubs.
FRONT_SOURCES := src/core/connect.c src/cyg_profile/api.c src/attachment.c src/wrap/personality.c \
    $(GEN)/plain_api.c $(BASIC_WRAPPERS) $(wildcard $(addprefix src/arch/$(ARCH)/,fentry.S inline_entries.S))
STUB_SOURCES := $(FRONT_SOURCES) src/cyg_profile/stubs.c
RUNTIME_SOURCES := $(filter-out %/stubs.c src/wrap/opencl/% src/wrap/cuda/% $(if $(HAS_INLINE_HOOKS),,%/inline.c %/inline_fast.c),$(sort $(FRONT_SOURCES) $(wildcard src/*.c) \
    $(addprefix src/common/,filter.c names.c settings.c unwind_table.c) \
    $(addprefix src/common/,event_list.c event_types.c papi.c) \
    $(wildcard src/arch/$(ARCH)/*.S) \
    $(wildcard $(patsubst %,src/%/*.c,arch/$(ARCH) output core cyg_profile wrap wrap/* sampler))))

ifeq ($(ARCH),x86_64)
$(OBJ)/runtime/src/cyg_profile/fentry_fast.o: EXTRA_CFLAGS := -mgeneral-regs-only
endif
$(OBJ)/runtime/src/cyg_profile/inline_fast.o: EXTRA_CFLAGS := -mgeneral-regs-only \
    $(if $(filter x86_64,$(ARCH)),-mno-red-zone)

GDB_SUPPORT := $(BUILD)/share/tracewrap/tracewrap_gdb.py
$(OBJ)/runtime/src/core/debugger.o: EXTRA_CFLAGS := -DTW_DEBUGGER_SUPPORT='"$(abspath $(GDB_SUPPORT))"'

# A wrapper's source is its family's shapes.h and its row of the family's table.
define wrapper_rule
$(call wrappers,$1): $(GEN)/wrap/$1/%.c: src/wrap/$1/$1.def
	@mkdir -p $$(@D)
	$(quiet){ echo '#include "wrap/$1/shapes.h"'; \
	    awk '/^[^ ]/ { mine = /^TW_[A-Z_]*\($$*[,)]/ } mine' $$<; } > $$@
endef
$(foreach family,$(FAMILIES),$(eval $(call wrapper_rule,$(family))))

# A program may have functions of its own by these names, and --wrap would catch those too.
ONLY_PRELOADED := sleep poll

$(GEN)/wrapped.def: $(foreach family,$(FAMILIES),src/wrap/$(family)/$(family).def) src/wrap/mpi/mpi.table
	@mkdir -p $(@D)
	$(quiet)printf 'TW_WRAPPED(%s, %s)\n' \
	    $(foreach family,$(FAMILIES),\
	        $(addprefix $(family) ,$(filter-out $(ONLY_PRELOADED),$(call wrapped,$(family))))) \
	    $$(sed -n '/^[A-Z]/s/[^ ]*/mpi MPI_&/gp' src/wrap/mpi/mpi.table) > $@

$(GEN)/plain_api.c: src/cyg_profile/api.c
	@mkdir -p $(@D)
	$(quiet){ echo '#define TRACE_SYMBOL(name)'; cat $<; } > $@

$(OBJ)/runtime/src/common/own_libc.o: EXTRA_CFLAGS := -ffreestanding

$(BUILD)/lib/libtracewrap.a: $(call objects,runtime,$(RUNTIME_SOURCES) src/common/own_libc.c)
$(BUILD)/lib/libtracewrap-stubs.a: $(call objects,stubs,$(STUB_SOURCES)) \
    $(OBJ)/runtime/src/common/own_libc.o

$(BUILD)/include/trace.h: include/trace.h
	$(quiet)install -D -m 644 $< $@

$(BUILD)/share/tracewrap/trace.mk: mk/trace.mk
	$(quiet)install -D -m 644 $< $@

$(GDB_SUPPORT): tools/gdb/tracewrap_gdb.py
	$(quiet)install -D -m 644 $< $@

.PHONY: runtime
runtime: $(GDB_SUPPORT)
runtime: $(BUILD)/bin/tcc-wrap $(BUILD)/include/trace.h $(BUILD)/share/tracewrap/trace.mk \
    $(BUILD)/lib/libtracewrap.a $(BUILD)/lib/libtracewrap-stubs.a

# The MPIs that are installed here are of no use to a cross build, unless MPICC names one.
ifeq ($(IS_NATIVE)$(MPICC)$(MPIS),)
override MPIS :=
endif
