# The MPI wrappers: a set for each MPI that is found, or for each compiler that MPICC lists.
#
#   libtracewrap-NAME.a             the wrappers, for ld --wrap
#   tracewrap/NAME-exports.o        the same under MPI's own names, which tcc-wrap adds to programs
#   tracewrap/NAME-fortran.o        and those of its Fortran bindings
#   tracewrap/NAME.mpi              the MPI library that they suit, and the functions' names

# NAME:COMPILER, once for each MPI.
MPIS := $(shell mk/probe_mpi.sh names $(or $(MPICC),mpicc mpicc.openmpi mpicc.mpich))
MPI_NAMES := $(foreach mpi,$(MPIS),$(firstword $(subst :, ,$(mpi))))
mpi_compiler = $(patsubst $1:%,%,$(filter $1:%,$(MPIS)))
mpi_includes = $(shell mk/probe_mpi.sh includes $(call mpi_compiler,$1))
MPI_CPPFLAGS := $(if $(MPIS),$(call mpi_includes,$(firstword $(MPI_NAMES))))

ifneq ($(MPICC),)
ifeq ($(MPIS),)
$(error MPICC=$(MPICC) cannot compile a file that includes mpi.h)
endif
endif

MPI_GENERATOR := src/wrap/mpi/per_mpi/generate.awk src/wrap/mpi/mpi.table
MPI_SOURCES := $(wildcard src/wrap/mpi/per_mpi/*.c)

# The generated code only moves arguments, which -O1 does as well in half the time.
MPI_GENERATED_CFLAGS := -O1 -Wno-deprecated-declarations

define mpi_rules
# Rewritten only when the MPI is another, so that all else is then made again.
$(GEN)/$1/includes: always
	@mkdir -p $$(@D)
	$(quiet)echo '$$(call mpi_includes,$1)' > $$@.new && { cmp -s $$@.new $$@ || cp $$@.new $$@; }

$(GEN)/$1/mpi.i: $(GEN)/$1/includes
	$(quiet)$$(CC) $$$$(cat $$<) -include mpi.h -MD -MP -MT $$@ -MF $$@.d -E -x c /dev/null -o $$@
-include $(GEN)/$1/mpi.i.d

$(patsubst %,$(GEN)/$1/%.c,bodies wraps exports fortran): $(GEN)/$1/%.c: $(MPI_GENERATOR) $(GEN)/$1/mpi.i
	$(quiet)awk -v part=$$* -f $$^ > $$@

$(OBJ)/$1/generated/%.o: $(GEN)/$1/%.c
	$$(call compile_runtime,-DTW_STUBS $$$$(cat $(GEN)/$1/includes) $(MPI_GENERATED_CFLAGS))
$(OBJ)/$1/src/%.o: src/%.c $(GEN)/$1/mpi.i
	$$(call compile_runtime,-DTW_STUBS $$$$(cat $(GEN)/$1/includes))

$(BUILD)/lib/libtracewrap-$1.a: $(OBJ)/$1/generated/wraps.o $(OBJ)/$1/generated/bodies.o \
    $(call objects,$1,$(MPI_SOURCES))

# Not archive members, which --exclude-libs would hide.
$(patsubst %,$(BUILD)/lib/tracewrap/$1-%.o,exports fortran): $(BUILD)/lib/tracewrap/$1-%.o: \
    $(OBJ)/$1/generated/%.o $(BUILD)/lib/libtracewrap-$1.a
	@mkdir -p $$(@D)
	$(quiet)$(OBJCOPY) --redefine-syms=$(OBJ)/libtracewrap-$1.names $$< $$@

$(BUILD)/lib/tracewrap/$1.mpi: $(MPI_GENERATOR) $(GEN)/$1/mpi.i
	@mkdir -p $$(@D)
	$(quiet){ mk/probe_mpi.sh library $(call mpi_compiler,$1) && awk -v part=names -f $$^; } > $$@

runtime: $(BUILD)/lib/libtracewrap-$1.a \
    $(addprefix $(BUILD)/lib/tracewrap/$1,-exports.o -fortran.o .mpi)
endef
$(foreach name,$(MPI_NAMES),$(eval $(call mpi_rules,$(name))))

# ---- The Fortran module. Other compilers make their own from its source. ----

$(BUILD)/lib/libtracewrap-stubs.a: $(call objects,stubs,src/cyg_profile/fortran_api.c)

$(BUILD)/include/trace.f90: include/trace.f90
	$(quiet)install -D -m 644 $< $@

$(BUILD)/include/trace.mod: include/trace.f90
	@mkdir -p $(@D)
	$(quiet)gfortran -fsyntax-only -J $(@D) $< && touch $@

runtime: $(BUILD)/include/trace.f90 $(if $(shell command -v gfortran),$(BUILD)/include/trace.mod)
