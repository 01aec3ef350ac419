# What goes into users' programs: the archives, trace.h and trace.mk.

FAMILIES := control locks cxx openmp io heap
wrapped = ${shell sed -n 's/^TW_[A-Z_]*(\([A-Za-z0-9_]*\).*/\1/p' src/wrap/$1/$1.def}
wrappers = $(foreach name,$(call wrapped,$1),$(GEN)/wrap/$1/$(name).c)
BASIC_WRAPPERS := $(foreach family,control locks cxx,$(call wrappers,$(family)))

# Every instrumented module gets these. A shared library gets only these and the stubs.
FRONT_SOURCES := src/core/connect.c src/cyg_profile/api.c src/attachment.c \
    $(GEN)/plain_api.c $(BASIC_WRAPPERS) $(wildcard src/arch/$(ARCH)/fentry.S)
STUB_SOURCES := $(FRONT_SOURCES) src/cyg_profile/stubs.c
RUNTIME_SOURCES := $(filter-out %/stubs.c,$(sort $(FRONT_SOURCES) $(wildcard src/*.c) \
    $(addprefix src/common/,filter.c names.c settings.c unwind_table.c) \
    $(addprefix src/common/,event_list.c event_types.c papi.c) \
    $(wildcard src/arch/$(ARCH)/*.S) \
    $(wildcard $(patsubst %,src/%/*.c,arch/$(ARCH) output core cyg_profile wrap wrap/* sampler))))

# After the user's CFLAGS, since the runtime depends on them. -fno-plt keeps the loader's lazy
# binding out of signal handlers, and -O2 makes a wrapper's last call a jump.
RUNTIME_LEVEL := -O2
RUNTIME_CFLAGS := $(RUNTIME_LEVEL) -g1 -fPIC -fno-plt -fvisibility=hidden -fno-lto -fno-function-sections \
    -fno-stack-protector -U_FORTIFY_SOURCE -fno-tree-vectorize

include mk/arm.mk

# The runtime's code gets a section of its own, by which the report knows samples of overhead.
define compile_runtime
$(call compile,$(RUNTIME_CFLAGS) $1)
$(quiet)$(OBJCOPY) $(foreach s,.text .text.unlikely .text.startup,--rename-section $s=tw_text) $@
endef

ifeq ($(ARCH),x86_64)
$(OBJ)/runtime/src/cyg_profile/fentry_fast.o: EXTRA_CFLAGS := -mgeneral-regs-only
endif

GDB_SUPPORT := $(BUILD)/share/tracewrap/tracewrap_gdb.py
$(OBJ)/runtime/src/core/debugger.o: EXTRA_CFLAGS := -DTW_DEBUGGER_SUPPORT='"$(abspath $(GDB_SUPPORT))"'

$(OBJ)/runtime/%.o: %.c
	$(call compile_runtime,$(EXTRA_CFLAGS))
$(OBJ)/runtime/%.o: %.S
	$(call compile_runtime)
$(OBJ)/stubs/%.o: %.c
	$(call compile_runtime,-DTW_STUBS)
$(OBJ)/stubs/%.o: %.S
	$(call compile_runtime,-DTW_STUBS)

# A wrapper's source is its family's shapes.h and its row of the family's table.
define wrapper_rule
$(call wrappers,$1): $(GEN)/wrap/$1/%.c: src/wrap/$1/$1.def
	@mkdir -p $$(@D)
	$(quiet){ echo '#include "wrap/$1/shapes.h"'; \
	    awk '/^[^ ]/ { mine = /^TW_[A-Z_]*\($$*[,)]/ } mine' $$<; } > $$@
endef
$(foreach family,$(FAMILIES),$(eval $(call wrapper_rule,$(family))))

$(GEN)/wrapped.def: $(foreach family,$(FAMILIES),src/wrap/$(family)/$(family).def) src/wrap/mpi/mpi.table
	@mkdir -p $(@D)
	$(quiet)printf 'TW_WRAPPED(%s, %s)\n' \
	    $(foreach family,$(FAMILIES),$(addprefix $(family) ,$(call wrapped,$(family)))) \
	    $$(sed -n '/^[A-Z]/s/[^ ]*/mpi MPI_&/gp' src/wrap/mpi/mpi.table) > $@

$(GEN)/plain_api.c: src/cyg_profile/api.c
	@mkdir -p $(@D)
	$(quiet){ echo '#define TRACE_SYMBOL(name)'; cat $<; } > $@

$(BUILD)/lib/libtracewrap.a: $(call objects,runtime,$(RUNTIME_SOURCES))
$(BUILD)/lib/libtracewrap-stubs.a: $(call objects,stubs,$(STUB_SOURCES))

# Internal names get a suffix that C cannot spell, so they cannot collide with a program's.
$(BUILD)/lib/%.a:
	@mkdir -p $(@D)
	$(quiet)rm -f $@ && $(AR) qcD $@ $^
	$(quiet)$(NM) -g $@ | awk '$$NF ~ /^tw_/ && !seen[$$NF]++ { print $$NF, $$NF ".rt" }' \
	    > $(OBJ)/$*.names
	$(quiet)$(OBJCOPY) -D --redefine-syms=$(OBJ)/$*.names $@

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
