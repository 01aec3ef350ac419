# OpenMP and Kokkos. libtracewrap.a has what both OpenMP runtimes share, and the --wrap wrappers.

# Clang keeps omp-tools.h among its own headers, behind which it suits any compiler.
OMPT_INCLUDE ?= $(patsubst %/omp-tools.h,%,$(firstword $(wildcard $(addsuffix /include/omp-tools.h, \
    $(shell $(CC) -print-resource-dir 2>/dev/null || clang -print-resource-dir 2>/dev/null) \
    /usr/lib/llvm-*/lib/clang/* /usr/lib/clang/* /usr))))
OMPT_CPPFLAGS := $(addprefix -idirafter ,$(OMPT_INCLUDE))
OMPT_OBJECTS := $(call objects,runtime,$(wildcard src/wrap/openmp/ompt/*.c))

$(OMPT_OBJECTS): EXTRA_CFLAGS := $(OMPT_CPPFLAGS)
$(BUILD)/tidy/%.ok: TW_CPPFLAGS += $(OMPT_CPPFLAGS) -isystem /usr/include/trilinos -fopenmp

# For a shared libgomp: a copy of the wrappers for each that a process may have.
GOMP_WRAPPERS := src/wrap/openmp/gomp/wrappers.c
GOMP_COPIES := $(patsubst %,$(OBJ)/gomp/wrappers_%.o,1 2 3 4 5 6)

$(GEN)/gomp_names.def: src/wrap/openmp/openmp.def
	@mkdir -p $(@D)
	$(quiet){ printf 'TW_WRAPS(%s)\n' $(call wrapped,openmp); \
	    printf 'TW_CALLS(omp_get_%s)\n' max_threads num_threads thread_num; } | LC_ALL=C sort -t '(' -k 2 > $@

$(call objects,runtime,$(GOMP_WRAPPERS)) $(BUILD)/tidy/$(GOMP_WRAPPERS).ok: $(GEN)/gomp_names.def

$(GOMP_COPIES): $(OBJ)/gomp/wrappers_%.o: $(call objects,runtime,$(GOMP_WRAPPERS))
	@mkdir -p $(@D)
	$(quiet)$(OBJCOPY) --redefine-sym tw_gomp_wrappers=tw_gomp_wrappers_$* $< $@

$(BUILD)/lib/libtracewrap.a: $(call objects,runtime,$(call wrappers,openmp))
$(BUILD)/lib/libtracewrap-gomp.a: $(call objects,runtime,src/wrap/openmp/gomp/copies.c) $(GOMP_COPIES)
$(BUILD)/lib/libtracewrap-ompt.a: $(OMPT_OBJECTS)

$(BUILD)/lib/libtracewrap-kokkos.so: $(call objects,stubs,src/wrap/kokkos/tool.c $(STUB_SOURCES))
	@mkdir -p $(@D)
	$(quiet)$(CC) $(CFLAGS) $(LDFLAGS) -shared $(filter-out $(call objects,stubs,$(BASIC_WRAPPERS)),$^) -o $@

runtime: $(BUILD)/lib/libtracewrap-gomp.a $(BUILD)/lib/libtracewrap-kokkos.so \
    $(if $(OMPT_INCLUDE),$(BUILD)/lib/libtracewrap-ompt.a)
