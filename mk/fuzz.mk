# Test programs that are built from the product's own sources. The tests make them on demand.
# To fuzz for longer:   make build/tests/fuzz/reader && build/tests/fuzz/reader CORPUS tests/stored/v1

FUZZ_CC ?= clang

# ---- Fuzzers, under ASan and UBSan ----

FUZZ_CFLAGS := -O1 -gline-tables-only -fsanitize=address,undefined -fno-sanitize-recover=all

$(OBJ)/fuzz/%.o: CC := $(FUZZ_CC)
$(OBJ)/fuzz/%.o: %.c mk/fuzz.mk | $(GEN)/wrapped.def
	$(call compile,$(TOOL_CPPFLAGS) $(FUZZ_CFLAGS) $(COVERAGE))
$(OBJ)/fuzz/%.o: COVERAGE := -fsanitize=fuzzer-no-link
# stb_ds shifts into an int's sign bit and has an array of open size. It is not worth steering by.
$(OBJ)/fuzz/tools/tracewrap/base/containers.o: COVERAGE := -fno-sanitize=shift-base,array-bounds

$(BUILD)/tests/fuzz/reader $(BUILD)/tests/fuzz/machine_code: $(call objects,fuzz,$(READER_SOURCES))
$(BUILD)/tests/fuzz/settings: $(call objects,fuzz,src/common/settings.c src/common/event_types.c)
$(BUILD)/tests/fuzz/filter: $(call objects,fuzz,src/common/filter.c src/common/names.c)

.PRECIOUS: $(OBJ)/fuzz/%.o
$(BUILD)/tests/fuzz/%: $(OBJ)/fuzz/tests/fuzz/%.o
	@mkdir -p $(@D)
	$(quiet)$(FUZZ_CC) $(FUZZ_CFLAGS) -fsanitize=fuzzer $^ $(TOOL_LDLIBS) -o $@

# ---- The lock-free parts, under ThreadSanitizer ----

LOCK_FREE_SOURCES := $(wildcard src/output/*.c src/common/unwind_table.c) \
    $(addprefix src/core/,module_archive.c labels.c maps.c modules.c process.c thread.c thread_pool.c)

$(OBJ)/races/%.o: CC := $(FUZZ_CC)
$(OBJ)/races/%.o: %.c
	$(call compile,-O1 -fsanitize=thread -ffunction-sections -fdata-sections)

$(BUILD)/tests/races: $(call objects,races,tests/support/races.c $(LOCK_FREE_SOURCES))
	@mkdir -p $(@D)
	$(quiet)$(FUZZ_CC) -fsanitize=thread -Wl,--gc-sections,--wrap=syscall $^ -o $@

# ---- The timeline's checker, and a runtime whose counter the program sets ----

$(addprefix $(BUILD)/tests/,replay report_in_shards show_events show_instructions): $(BUILD)/tests/%: \
    $(call objects,programs,tests/support/%.c $(READER_SOURCES))
	@mkdir -p $(@D)
	$(quiet)$(CC) $(CFLAGS) $(LDFLAGS) $^ $(TOOL_LDLIBS) $(LDLIBS) -o $@

$(BUILD)/tests/compare_slices: $(call objects,programs,tests/support/compare_slices.c \
    tests/support/slices.c $(READER_SOURCES))
	@mkdir -p $(@D)
	$(quiet)$(CC) $(CFLAGS) $(LDFLAGS) $^ $(TOOL_LDLIBS) $(LDLIBS) -o $@

$(BUILD)/bench/thin_again: $(call objects,programs,bench/thin_again.c $(READER_SOURCES))
	@mkdir -p $(@D)
	$(quiet)$(CC) $(CFLAGS) $(LDFLAGS) $^ $(TOOL_LDLIBS) $(LDLIBS) -o $@

# The least that builds a C program, for tests that need an altered runtime.
.PHONY: least-runtime
least-runtime: $(addprefix $(BUILD)/,bin/tcc-wrap include/tracewrap/trace.h lib/libtracewrap.a)

$(BUILD)/tests/invented_clock: always
	@$(MAKE) BUILD=$@ CPPFLAGS='-iquote tests/support/invented_clock' least-runtime

# ---- Invented runs, made with the runtime's writer ----

INVENTOR := $(call objects,programs,tests/support/invent.c \
    $(filter-out %/run_dir.c,$(wildcard src/output/*.c)))

$(OBJ)/programs/tests/%.o: private TW_CPPFLAGS += -Itests
$(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/replay_*.c)): $(INVENTOR) \
    $(call objects,programs,tests/support/wait_analysis.c)
$(BUILD)/tests/unit/replay_slices: $(call objects,programs,tests/support/slices.c)
$(BUILD)/tests/unit/mirror_copy: $(filter-out %/invent.o %/mirror.o,$(INVENTOR))
$(BUILD)/tests/invent_job: $(INVENTOR) $(call objects,programs,tests/support/invent_job.c)
	@mkdir -p $(@D)
	$(quiet)$(CC) $(CFLAGS) $(LDFLAGS) $^ -lm $(LDLIBS) -o $@
