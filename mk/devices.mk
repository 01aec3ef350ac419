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
