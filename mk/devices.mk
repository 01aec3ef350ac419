# The back ends for accelerators. libtracewrap.a has what they share. They declare what they need of
# each interface themselves, so they are built everywhere.

OPENCL_OBJECTS := $(call objects,runtime,$(wildcard src/wrap/opencl/*.c))

# The table's names in order, each with the place of the library's own function.
$(GEN)/opencl_names.def: src/wrap/opencl/opencl.def
	@mkdir -p $(@D)
	$(quiet)sed -En -e 's/^TW_CL_CALLED\((\w+).*/\1 CALLS/p' -e 's/^TW_CL_(NEW_QUEUE|QUERY)\((\w+).*/\2 REPLACES/p' \
	    -e 's/^TW_CL_\w+\((\w+).*/\1 WRAPS/p' $< | LC_ALL=C sort | sed -E 's/(.*) (.*)/TW_\2(\1)/' > $@

$(OBJ)/runtime/src/wrap/opencl/wrappers.o $(BUILD)/tidy/src/wrap/opencl/wrappers.c.ok: $(GEN)/opencl_names.def

$(BUILD)/lib/libtracewrap-opencl.a: $(OPENCL_OBJECTS)

runtime: $(BUILD)/lib/libtracewrap-opencl.a

# NVIDIA's driver loads a tool by its path, so a rebuilt program gets only what loads the library.
CUDA_SOURCES := $(filter-out %/load.c,$(wildcard src/wrap/cuda/*.c))

$(BUILD)/lib/libtracewrap-cuda.a: $(call objects,runtime,src/wrap/cuda/load.c)

$(BUILD)/lib/tracewrap/libtracewrap-cuda.so: $(call objects,stubs,$(CUDA_SOURCES) \
    $(filter-out $(BASIC_WRAPPERS),$(STUB_SOURCES)))
	@mkdir -p $(@D)
	$(LINK_LIBRARY) $^ -ldl

runtime: $(BUILD)/lib/libtracewrap-cuda.a $(BUILD)/lib/tracewrap/libtracewrap-cuda.so

# ---- Tests. `make setup` puts parts of NVIDIA's toolkit into the build. ----

CUDA_INCLUDE := $(wildcard $(BUILD)/cuda/targets/*/include)
CUDA_PROGRAMS := $(patsubst %,tests/programs/devices/%.c,stand_in_driver drives_the_stand_in cupti_layouts nvtx_ranges)
LACKING_HEADERS := $(if $(CUDA_INCLUDE),,$(CUDA_PROGRAMS))

$(GEN)/callback_names.def: $(CUDA_INCLUDE)/cupti_driver_cbid.h
	@mkdir -p $(@D)
	$(quiet)sed -En 's/^ *CUPTI_DRIVER_TRACE_CBID_(cu\w+) .*/CALLBACK(\1)/p' $< > $@

$(BUILD)/tests/libcuda.so.1: tests/programs/devices/stand_in_driver.c $(GEN)/callback_names.def
	@mkdir -p $(@D)
	$(quiet)$(CC) -D_GNU_SOURCE -Itests -I$(GEN) -isystem $(CUDA_INCLUDE) -O1 -g -fPIC -shared -pthread \
	    -Wl,-soname,$(@F) $< -o $@

$(CUDA_PROGRAMS:%=$(BUILD)/tidy/%.ok): TW_CPPFLAGS += -isystem $(CUDA_INCLUDE)
$(BUILD)/tidy/tests/programs/devices/stand_in_driver.c.ok: $(GEN)/callback_names.def

.PHONY: test-gpu
test-gpu: all
	@TRACEWRAP_BUILD='$(abspath $(BUILD))' bats tests/gpu
