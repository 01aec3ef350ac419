# OpenMP and Kokkos. libtracewrap.a has what both OpenMP runtimes share, and the --wrap wrappers.

# Clang keeps omp-tools.h among its own headers, behind which it suits any compiler.
OMPT_INCLUDE ?= $(patsubst %/omp-tools.h,%,$(firstword $(wildcard $(addsuffix /include/omp-tools.h, \
    $(shell $(CC) -print-resource-dir 2>/dev/null || clang -print-resource-dir 2>/dev/null) \
    /usr/lib/llvm-*/lib/clang/* /usr/lib/clang/* /usr))))
OMPT_CPPFLAGS := $(addprefix -idirafter ,$(OMPT_INCLUDE))
OMPT_OBJECTS := $(call objects,runtime,$(wildcard src/wrap/openmp/ompt/*.c))

$(OMPT_OBJECTS): EXTRA_CFLAGS := $(OMPT_CPPFLAGS)
$(BUILD)/tidy/%.ok: TW_CPPFLAGS += $(OMPT_CPPFLAGS) -isystem /usr/include/trilinos -fopenmp

$(OBJ)/gomp/%.o: %.c
	$(call compile_runtime,-DTW_FORWARDING)

$(BUILD)/lib/libtracewrap.a: $(call objects,runtime,$(call wrappers,openmp))
$(BUILD)/lib/libtracewrap-gomp.a: $(call objects,gomp,$(call wrappers,openmp))
$(BUILD)/lib/libtracewrap-ompt.a: $(OMPT_OBJECTS)

$(BUILD)/lib/libtracewrap-kokkos.so: $(call objects,stubs,src/wrap/kokkos/tool.c $(STUB_SOURCES))
	@mkdir -p $(@D)
	$(quiet)$(CC) $(CFLAGS) $(LDFLAGS) -shared $(filter-out $(call objects,stubs,$(BASIC_WRAPPERS)),$^) -o $@

runtime: $(BUILD)/lib/libtracewrap-gomp.a $(BUILD)/lib/libtracewrap-kokkos.so \
    $(if $(OMPT_INCLUDE),$(BUILD)/lib/libtracewrap-ompt.a)
