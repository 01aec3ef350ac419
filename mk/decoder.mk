# Capstone, with which the tool finds loops in machine code. Without it, there are none.

DECODER := tools/tracewrap/symbols/loops
HAS_CAPSTONE := $(call has_header,capstone/capstone.h,,CS_ARCH_ARM64)

TOOL_SOURCES := $(filter-out $(DECODER)/$(if $(HAS_CAPSTONE),no_decoder.c,decode%),$(TOOL_SOURCES))
TOOL_LDLIBS += $(if $(HAS_CAPSTONE),-lcapstone)

.PHONY: say-decoder
all: say-decoder
say-decoder: $(BUILD)/bin/tracewrap
	@$(if $(HAS_CAPSTONE),:,echo 'Reports will have no loops. For those, install libcapstone-dev.')
