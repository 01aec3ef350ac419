# The `io` and `heap` families, which are off unless asked for. Each is one unit, in three forms:
#
#   tracewrap/NAME-exports.o    under the real names, which tcc-wrap adds to programs
#   tracewrap/NAME-static.o     for ld --wrap, in static programs
#   tracewrap/libtracewrap-NAME.so, for `tracewrap run --wrap`

$(BUILD)/lib/libtracewrap.a: $(call objects,runtime,$(wildcard src/usage/*.c))

$(GEN)/usage/%.c:
	@mkdir -p $(@D)
	$(quiet)printf '#include "wrap/$*.%s"\n' h def > $@

$(OBJ)/usage/%-exports.o: $(GEN)/usage/%.c
	$(call compile_runtime,-DTW_FORWARDING -fno-builtin -U_FILE_OFFSET_BITS)
$(OBJ)/usage/%-static.o: $(GEN)/usage/%.c
	$(call compile_runtime,-fno-builtin -U_FILE_OFFSET_BITS)

USAGE_OBJECTS := $(foreach name,io heap,$(name)-exports.o $(name)-static.o)
USAGE_LIBRARIES := $(BUILD)/lib/tracewrap/libtracewrap-io.so $(BUILD)/lib/tracewrap/libtracewrap-heap.so
.SECONDARY: $(GEN)/usage/io.c $(GEN)/usage/heap.c

$(USAGE_OBJECTS:%=$(BUILD)/lib/tracewrap/%): $(BUILD)/lib/tracewrap/%: $(OBJ)/usage/% \
    $(BUILD)/lib/libtracewrap.a
	@mkdir -p $(@D)
	$(quiet)$(OBJCOPY) --redefine-syms=$(OBJ)/libtracewrap.names $< $@

$(USAGE_LIBRARIES): $(BUILD)/lib/tracewrap/libtracewrap-%.so: $(BUILD)/lib/tracewrap/%-exports.o \
    $(BUILD)/lib/libtracewrap-stubs.a
	$(LINK_LIBRARY) $^ -ldl

runtime: $(USAGE_OBJECTS:%=$(BUILD)/lib/tracewrap/%) $(USAGE_LIBRARIES)
