# The formats of `tracewrap export`. One whose library is not found is left out, and asking for it
# names the package. OTF2_CPPFLAGS and OTF2_LIBS say where an OTF2 of your own is.

PROTOC_C ?= protoc-c
OTF2_CPPFLAGS ?= $(shell pkg-config --cflags otf2 2>/dev/null || otf2-config --cflags 2>/dev/null)
OTF2_LIBS ?= $(shell pkg-config --libs otf2 2>/dev/null || \
    { otf2-config --ldflags && otf2-config --libs; } 2>/dev/null || echo -lotf2)

# $(call has_header,HEADER,FLAGS,WORD): whether it is found, and mentions the word.
has_header = $(shell $(CC) $(CPPFLAGS) $2 -E -dD -include $1 -x c /dev/null 2>/dev/null | \
    grep -qw $3 && echo yes)
HAS_PROTOBUF := $(and $(shell command -v $(PROTOC_C)),\
    $(call has_header,protobuf-c/protobuf-c.h,,protobuf_c_message_pack))

# For each: whether it can be built, what it is made of, and what it needs.
OPTIONAL_FORMATS := perfetto pprof otf2 sqlite
perfetto_FOUND := $(HAS_PROTOBUF)
perfetto_SOURCES := tools/tracewrap/export/perfetto.c $(GEN)/perfetto.pb-c.c
perfetto_LIBS := -lprotobuf-c
perfetto_PACKAGES := libprotobuf-c-dev protobuf-c-compiler
pprof_FOUND := $(and $(HAS_PROTOBUF),$(call has_header,zlib.h,,gzfwrite))
pprof_SOURCES := tools/tracewrap/export/pprof.c $(GEN)/pprof.pb-c.c
pprof_LIBS := -lprotobuf-c -lz
pprof_PACKAGES := $(perfetto_PACKAGES) zlib1g-dev
otf2_FOUND := $(call has_header,otf2/OTF2_Definitions.h,$(OTF2_CPPFLAGS),OTF2_CommFlag)
otf2_SOURCES := $(addprefix tools/tracewrap/export/,otf2.c otf2_definitions.c ordered.c spool.c)
otf2_LIBS = $(OTF2_LIBS)
otf2_PACKAGES := libopen-trace-format2-dev
sqlite_FOUND := $(call has_header,sqlite3.h,,sqlite3_str_new)
sqlite_SOURCES := tools/tracewrap/export/sqlite.c
sqlite_LIBS := -lsqlite3
sqlite_PACKAGES := libsqlite3-dev

FOUND_FORMATS := $(strip $(foreach format,$(OPTIONAL_FORMATS),$(if $($(format)_FOUND),$(format))))
MISSING_FORMATS := $(filter-out $(FOUND_FORMATS),$(OPTIONAL_FORMATS))
of_formats = $(foreach format,$2,$($(format)_$1))

TOOL_SOURCES := $(filter-out $(call of_formats,SOURCES,$(OPTIONAL_FORMATS)),$(TOOL_SOURCES))
TOOL_LDLIBS += -pthread $(call of_formats,LIBS,$(FOUND_FORMATS))

$(call objects,programs,$(otf2_SOURCES)): private TW_CPPFLAGS += $(OTF2_CPPFLAGS)

.PRECIOUS: $(GEN)/%.pb-c.c $(GEN)/%.pb-c.h
$(GEN)/%.pb-c.c $(GEN)/%.pb-c.h: tools/tracewrap/export/%.proto
	@mkdir -p $(@D)
	$(quiet)$(PROTOC_C) -I$(<D) --c_out=$(GEN) $<

$(foreach format,perfetto pprof,$(eval $(OBJ)/programs/tools/tracewrap/export/$(format).o \
    $(BUILD)/tidy/tools/tracewrap/export/$(format).c.ok: $(GEN)/$(format).pb-c.h))

# Rewritten only when something else is found, so that the program is then made again.
HASH := \#
FORMAT_FACTS := $(foreach format,$(OPTIONAL_FORMATS),\
    '$(HASH)define TW_WRITER_$(format) $(if $($(format)_FOUND),tw_export_$(format),NULL)' \
    '$(HASH)define TW_PACKAGES_$(format) "$($(format)_PACKAGES)"')
$(GEN)/formats.h: always
	@mkdir -p $(@D)
	@printf '%s\n' $(FORMAT_FACTS) | cmp -s - $@ || printf '%s\n' $(FORMAT_FACTS) > $@

$(OBJ)/programs/tools/tracewrap/cli/export.o $(BUILD)/tidy/tools/tracewrap/cli/export.c.ok: $(GEN)/formats.h

.PHONY: say-formats
all: say-formats
say-formats: $(BUILD)/bin/tracewrap
	@echo 'Found libraries for these exports: $(or $(FOUND_FORMATS),none).' \
	    $(foreach format,$(MISSING_FORMATS),'For $(format), install $($(format)_PACKAGES).')
