# The MPI wrappers: a set for each MPI that is found, or for each compiler that MPICC lists.
#
#   libtracewrap-NAME.a             the wrappers, for ld --wrap
#   tracewrap/NAME-exports.o        the same under MPI's own names, which tcc-wrap adds to programs
#   tracewrap/NAME-fortran.o        and those of its Fortran bindings
#   tracewrap/NAME.mpi              the MPI library's path and identity, and the functions' names
#   tracewrap/NAME.so               all of them, for the preload library to load

# NAME:COMPILER, once for each MPI.
MPI_ANSWERS := $(if $(MPIS),,$(shell sh mk/probe_mpi.sh names $(or $(MPICC),mpicc mpicc.openmpi mpicc.mpich)))
MPIS := $(filter-out :%,$(MPI_ANSWERS))
MPI_NAMES := $(foreach mpi,$(MPIS),$(firstword $(subst :, ,$(mpi))))
mpi_compiler = $(patsubst $1:%,%,$(filter $1:%,$(MPIS)))
FIRST_MPI_INCLUDES := $(if $(MPIS),$(GEN)/$(firstword $(MPI_NAMES))/includes)

ifneq ($(and $(MPICC),$(filter :%,$(MPI_ANSWERS))),)
$(error MPICC=$(patsubst :%,%,$(filter :%,$(MPI_ANSWERS))) cannot compile a file that includes mpi.h)
endif

MPI_GENERATOR := src/wrap/mpi/per_mpi/generate.awk src/wrap/mpi/mpi.table
MPI_SOURCES := $(wildcard src/wrap/mpi/per_mpi/*.c)

# The generated code only moves arguments, which -O1 does as well in half the time.
MPI_GENERATED_CFLAGS := -O1 -Wno-deprecated-declarations

define mpi_rules
# Rewritten only when the MPI is another, so that all else is then made again.
$(GEN)/$1/includes: always
	@mkdir -p $$(@D)
	$(quiet)sh mk/probe_mpi.sh includes $(call mpi_compiler,$1) > $$@.new && { cmp -s $$@.new $$@ || cp $$@.new $$@; }

$(GEN)/$1/mpi.i: $(GEN)/$1/includes mk/probe_mpi.sh
	$(quiet)$$(CC) @$$< -include mpi.h -MD -MP -MT $$@ -MF $$@.d -E -x c /dev/null -o $$@
-include $(GEN)/$1/mpi.i.d

$(patsubst %,$(GEN)/$1/%.c,bodies wraps exports fortran): $(GEN)/$1/%.c: $(MPI_GENERATOR) $(GEN)/$1/mpi.i
	$(quiet)awk -v part=$$* -f $$^ > $$@

$(OBJ)/$1/generated/%.o: $(GEN)/$1/%.c
	$$(call compile_runtime,-DTW_STUBS @$(GEN)/$1/includes $(MPI_GENERATED_CFLAGS))
$(OBJ)/$1/src/%.o: src/%.c $(GEN)/$1/mpi.i
	$$(call compile_runtime,-DTW_STUBS @$(GEN)/$1/includes)

$(BUILD)/lib/libtracewrap-$1.a: $(OBJ)/$1/generated/wraps.o $(OBJ)/$1/generated/bodies.o \
    $(call objects,$1,$(MPI_SOURCES))

# Not archive members, which --exclude-libs would hide.
$(patsubst %,$(BUILD)/lib/tracewrap/$1-%.o,exports fortran): $(BUILD)/lib/tracewrap/$1-%.o: \
    $(OBJ)/$1/generated/%.o $(BUILD)/lib/libtracewrap-$1.a
	@mkdir -p $$(@D)
	$(quiet)$(OBJCOPY) --redefine-syms=$(OBJ)/libtracewrap-$1.names $$< $$@

$(BUILD)/lib/tracewrap/$1.mpi: $(MPI_GENERATOR) $(GEN)/$1/mpi.i
	@mkdir -p $$(@D)
	$(quiet)library=$$$$(sh mk/probe_mpi.sh library $(call mpi_compiler,$1)) && { echo "$$$$library" && \
	    sh mk/probe_mpi.sh identity "$$$$library" && awk -v part=names -f $$^; } > $$@

$(BUILD)/lib/tracewrap/$1.so: $(addprefix $(BUILD)/lib/tracewrap/$1,-exports.o -fortran.o) \
    $(OBJ)/stubs/src/preload/mpi_module.o $(BUILD)/lib/libtracewrap-$1.a \
    $(BUILD)/lib/libtracewrap-stubs.a $(BUILD)/lib/tracewrap/$1.mpi
	$$(LINK_LIBRARY) -Wl,--wrap=dlsym $$(filter-out %.mpi,$$^) "$$$$(head -n 1 $$(filter %.mpi,$$^))" -ldl

mpi-wrappers: $(BUILD)/lib/libtracewrap-$1.a \
    $(addprefix $(BUILD)/lib/tracewrap/$1,-exports.o -fortran.o .mpi)
endef
$(foreach name,$(MPI_NAMES),$(eval $(call mpi_rules,$(name))))

.PHONY: mpi-wrappers
runtime: mpi-wrappers

# ---- Their source is installed too. mk/build_mpi.sh builds it when tcc-wrap meets another MPI. ----

MPI_SOURCE_COPY := $(BUILD)/share/tracewrap/mpi-source
MPI_COMPILED := $(MPI_SOURCES) src/preload/mpi_module.c
MPI_COPIED := $(MPI_GENERATOR) \
    $(addprefix mk/,arm.mk build.mk mpi.mk runtime_rules.mk tools.mk build_mpi.sh probe_mpi.sh)

# What is built from it is kept under its checksum, so another build of tracewrap never takes that.
$(GEN)/mpi_source_version.h: $(MPI_COPIED) $(MPI_COMPILED) $(BUILD)/lib/libtracewrap-stubs.a \
    $(wildcard src/*/*.h src/*/*.def src/wrap/mpi/*.h src/wrap/mpi/per_mpi/*.h)
	@rm -rf $(MPI_SOURCE_COPY) && mkdir -p $(MPI_SOURCE_COPY) $(@D)
	$(quiet)files=$$($(CC) $(TW_CPPFLAGS) -DTW_STUBS -MM -MG $(MPI_COMPILED) | tr ' ' '\n' | grep ^src/ | sort -u) && \
	    cp --parents $(MPI_COPIED) $$files $(MPI_SOURCE_COPY) && \
	    cat $(MPI_COPIED) $$files $(filter %.a,$^) | cksum | sed 's/\([0-9]*\).*/#define TW_MPI_SOURCE_VERSION "\1"/' > $@

$(patsubst %,$(OBJ)/%/src/common/mpi_library.o,runtime programs) $(BUILD)/tidy/src/common/mpi_library.c.ok: \
    $(GEN)/mpi_source_version.h

# ---- The Fortran module. Other compilers make their own from its source. ----

$(BUILD)/lib/libtracewrap-stubs.a: $(call objects,stubs,src/cyg_profile/fortran_api.c)

$(BUILD)/include/trace.f90: include/trace.f90
	$(quiet)install -D -m 644 $< $@

$(BUILD)/include/trace.mod: include/trace.f90
	@mkdir -p $(@D)
	$(quiet)gfortran -fsyntax-only -J $(@D) $< && touch $@

runtime: $(BUILD)/include/trace.f90 $(if $(shell command -v gfortran),$(BUILD)/include/trace.mod)
