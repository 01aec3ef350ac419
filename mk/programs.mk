# tcc-wrap, which needs only libc, and tracewrap.

WRAP_SOURCES := $(wildcard tools/tcc-wrap/*.c tools/util/*.c) $(addprefix src/common/,filter.c mpi_library.c names.c)
TOOL_SOURCES := $(wildcard tools/util/*.c tools/tracewrap/*/*.c tools/tracewrap/profile/load/*.c \
    tools/tracewrap/symbols/*/*.c tools/tracewrap/analysis/*/*.c) \
    $(addprefix src/common/,event_list.c event_types.c names.c papi.c settings.c unwind_table.c)
TOOL_CPPFLAGS := -Itools/tracewrap -Itools
TOOL_LDLIBS := -ldw -lelf -ljansson -liberty -lm

include mk/transport.mk mk/export.mk mk/decoder.mk mk/html.mk

# The tool without its command line, for test programs.
READER_SOURCES := $(sort $(filter-out tools/tracewrap/cli/%,$(TOOL_SOURCES)) src/common/filter.c)

$(OBJ)/programs/%.o: %.c | $(GEN)/wrapped.def
	$(call compile,$(TOOL_CPPFLAGS))

$(BUILD)/bin/tcc-wrap: $(call objects,programs,$(WRAP_SOURCES))
TOOL_OBJECTS := $(call objects,programs,$(TOOL_SOURCES) $(call of_formats,SOURCES,$(FOUND_FORMATS)))
$(BUILD)/bin/tracewrap: $(TOOL_OBJECTS)
$(BUILD)/bin/tracewrap: private PROGRAM_LDLIBS := $(TOOL_LDLIBS)

$(BUILD)/bin/%:
	@mkdir -p $(@D)
	$(quiet)$(CC) $(CFLAGS) $(LDFLAGS) $^ $(PROGRAM_LDLIBS) $(LDLIBS) -o $@

$(call objects,programs,$(filter-out src/common/% tools/util/%,$(TOOL_SOURCES))): | $(OBJ)/tool-libraries-found

$(OBJ)/tool-libraries-found:
	@mkdir -p $(@D)
	@printf '#include <%s>\n' elfutils/libdwfl.h jansson.h libiberty/demangle.h stb/stb_ds.h | \
	    $(CC) $(CPPFLAGS) -E -x c - > $@ || { echo 'tracewrap needs libdw-dev, libjansson-dev,' \
	    'libiberty-dev and libstb-dev: try `make setup`. `make runtime` needs none.' >&2; exit 1; }
