# The man pages, and the reference tables in docs/. Both come from the tables in the code.

.PHONY: docs lint-docs

FILL := awk -v build='$(BUILD)' -v version=$(VERSION) -f tools/manual/fill.awk
MAN := $(BUILD)/share/man
FILLED_DOCS = $(shell grep -l '^<!-- from the code: ' docs/*.md)

$(OBJ)/list_settings: $(call objects,programs,tools/manual/list_settings.c \
    $(addprefix src/common/,settings.c event_types.c))
	$(quiet)$(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@

$(OBJ)/list_tables: $(call objects,programs,tools/manual/list_tables.c \
    $(filter-out tools/tracewrap/cli/%,$(TOOL_SOURCES)))
	$(quiet)$(CC) $(CFLAGS) $(LDFLAGS) $^ $(TOOL_LDLIBS) $(LDLIBS) -o $@

# $(call man_page,PART,NAME,SECTION,WHAT IT IS FILLED FROM)
define man_rule
$1: $(MAN)/man$3/$2.$3
$(MAN)/man$3/$2.$3: man/$2.$3 $4 tools/manual/fill.awk tools/manual/rows.sh src/common/version.h
	@mkdir -p $$(@D)
	$(quiet)$(FILL) $$< > $$@
endef
man_page = $(if $(IS_NATIVE),$(eval $(man_rule)))

$(call man_page,all,tracewrap,1,$(BUILD)/bin/tracewrap)
$(call man_page,runtime,tcc-wrap,1,$(BUILD)/bin/tcc-wrap)
$(call man_page,runtime,trace.h,3,include/trace.h)
$(call man_page,runtime,tracewrap-settings,7,$(OBJ)/list_settings)

$(MAN)/man3/trace_%.3:
	@mkdir -p $(@D)
	$(quiet)echo '.so man3/trace.h.3' > $@

API := ${shell sed -n 's/^void \(trace_[a-z_]*\)(.*/\1/p' include/trace.h}
runtime: $(if $(IS_NATIVE),$(patsubst %,$(MAN)/man3/%.3,$(filter-out trace_scope_end,$(API))))

docs: all $(OBJ)/list_tables
	@for page in $(FILLED_DOCS); do $(FILL) $$page > $(OBJ)/page.md && cp $(OBJ)/page.md $$page || exit; done

lint: lint-docs
lint-docs: all $(OBJ)/list_tables
	@for page in $(FILLED_DOCS); do $(FILL) $$page | diff $$page - || \
	    { echo "$$page is behind the code: run make docs"; exit 1; }; done
	@mandoc -T lint -W warning $(addprefix $(MAN)/,man1/* man3/trace.h.3 man7/*)
