# The `io` and `heap` families, which are off unless asked for. Each is one unit, in three forms:
#
#   tracewrap/NAME-exports.o    under the real names, which tcc-wrap adds to programs
#   tracewrap/NAME-static.o     for ld --wrap, in static programs
#   tracewrap/libtracewrap-NAME.so, for `tracewrap run --wrap`

$(GEN)/io_heap/%.c:
	@mkdir -p $(@D)
	$(quiet)printf '#include "wrap/$*/%s"\n' shapes.h $*.def > $@

$(OBJ)/io_heap/%-exports.o: $(GEN)/io_heap/%.c
	$(call compile_runtime,-DTW_FORWARDING -fno-builtin -U_FILE_OFFSET_BITS)
$(OBJ)/io_heap/%-static.o: $(GEN)/io_heap/%.c
	$(call compile_runtime,-fno-builtin -U_FILE_OFFSET_BITS)

IO_HEAP_OBJECTS := $(foreach name,io heap,$(name)-exports.o $(name)-static.o)
IO_HEAP_LIBRARIES := $(BUILD)/lib/tracewrap/libtracewrap-io.so $(BUILD)/lib/tracewrap/libtracewrap-heap.so
.SECONDARY: $(GEN)/io_heap/io.c $(GEN)/io_heap/heap.c

$(IO_HEAP_OBJECTS:%=$(BUILD)/lib/tracewrap/%): $(BUILD)/lib/tracewrap/%: $(OBJ)/io_heap/% \
    $(BUILD)/lib/libtracewrap.a
	@mkdir -p $(@D)
	$(quiet)$(OBJCOPY) --redefine-syms=$(OBJ)/libtracewrap.names $< $@

$(IO_HEAP_LIBRARIES): $(BUILD)/lib/tracewrap/libtracewrap-%.so: $(BUILD)/lib/tracewrap/%-exports.o \
    $(BUILD)/lib/libtracewrap-stubs.a
	$(LINK_LIBRARY) $^ -ldl

runtime: $(IO_HEAP_OBJECTS:%=$(BUILD)/lib/tracewrap/%) $(IO_HEAP_LIBRARIES)
