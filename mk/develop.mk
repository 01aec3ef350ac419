# The demo, the tests, the linters and the benchmarks.

.PHONY: demo test test-slow test-truth test-truth-quick test-toolchains lint lint-format lint-includes lint-shell lint-python lint-warnings format bench

# ---- Demo ----

demo: all
	@rm -rf $(BUILD)/demo && mkdir -p $(BUILD)/demo
	$(BUILD)/bin/tcc-wrap $(CC) -O2 -pthread examples/word_count/word_count.c -o $(BUILD)/demo/word_count
	TRACE_OUTPUT=$(BUILD)/demo/trace.out $(BUILD)/demo/word_count
	$(BUILD)/bin/tracewrap report $(BUILD)/demo/trace.out

# ---- Tests: each file's results go to a file in TAP's format, so that `make -j` can share them out ----

RESULTS := $(BUILD)/results
results = $(patsubst tests/%,$(RESULTS)/%.tap,$(basename $1))
TESTS ?= $(wildcard tests/*.bats tests/unit/*.c)
SLOW_TESTS ?= $(wildcard tests/slow/*.bats)

# The checks use every core unless -j says otherwise. There is one job more, since many tests sleep.
ifeq ($(filter-out test test-slow test-truth% test-toolchains lint,$(or $(MAKECMDGOALS),all)),)
MAKEFLAGS += $(if $(findstring -j,$(shell echo "$$MAKEFLAGS")),,-j$(shell expr $$(nproc) + 1))
endif

# These start first, so that no core idles while the last file ends.
LONGEST := $(patsubst %,tests/%.bats,slow/packages slow/builds slow/compilers slow/sanitizers \
    slow/arm slow/duktape html openmp filter links causes fentry export waits debugger trace_mk sources)
longest_first = $(foreach file,$(LONGEST),$(filter $(file),$1)) $(filter-out $(LONGEST),$1)

# Programs that many files need. The tests build the others of mk/fuzz.mk when they come to them.
TEST_TOOLS := compare_slices invent_job show_events replay report_in_shards

# With ALLOWED_SKIPS=FILE, a skip that is not listed there is a failure.
test: $(call results,$(call longest_first,$(TESTS)))
test-slow: $(call results,$(call longest_first,$(SLOW_TESTS)))
test test-slow:
	@awk -v allowed_skips='$(ALLOWED_SKIPS)' -f tests/support/summary.awk $^

$(RESULTS)/%.tap: tests/%.bats all $(TEST_TOOLS:%=$(BUILD)/tests/%) always
	@mkdir -p $(@D)
	@echo 'Testing $<'
	@TRACEWRAP_BUILD='$(abspath $(BUILD))' TRACEWRAP_MADE='$(TEST_TOOLS)' bats --tap --timing $< > $@ 2>&1 || \
	    echo "exit $$?" >> $@

$(RESULTS)/unit/%.tap: $(BUILD)/tests/unit/% always
	@mkdir -p $(@D)
	@echo 'Testing tests/unit/$*.c'
	@CMOCKA_MESSAGE_OUTPUT=TAP $< > $@ 2>&1 || echo "exit $$?" >> $@

$(BUILD)/tests/unit/thinning: $(OBJ)/programs/src/output/thinning.o
.PRECIOUS: $(BUILD)/tests/unit/% $(OBJ)/programs/%.o
$(BUILD)/tests/unit/%: $(OBJ)/programs/tests/unit/%.o $(call objects,programs,$(READER_SOURCES))
	@mkdir -p $(@D)
	$(quiet)$(CC) $(CFLAGS) $(LDFLAGS) $^ -lcmocka $(TOOL_LDLIBS) $(LDLIBS) -o $@

# Four in five have a planted cause. They need the machine to themselves.
FIRST_SEED ?= 2000
PROGRAMS ?= 125

test-truth: all
	@python3 -B tests/truth/score.py '$(BUILD)' $(FIRST_SEED) $(PROGRAMS) $(KEEP)

# Every reason in every model, for a machine that may be too noisy to compare two runs' times.
test-truth-quick: all
	@python3 -B tests/truth/score.py --no-times '$(BUILD)' 0 20 $(KEEP)

TOOLCHAINS ?= $(BUILD)/toolchains

test-toolchains:
	@tests/support/toolchains.sh '$(TOOLCHAINS)'
	@PATH='$(abspath $(TOOLCHAINS))/bin':$$PATH $(MAKE) --no-print-directory BUILD=$(BUILD)/with-toolchains \
	    MPICC='mpicc.openmpi mpicc.mpich' test

# ---- Lint ----

found = $(sort $(shell find $1 -type f \( $(foreach pattern,$2,-name '$(pattern)' -o) -false \)))
C_DIRECTORIES := $(wildcard include src tools examples tests bench)
FORMATTED = $(call found,$(C_DIRECTORIES),*.c *.h *.cpp *.cu *.cuh)
TIDIED := $(patsubst %,$(BUILD)/tidy/%.ok,$(filter-out $(LACKING_HEADERS),$(call found,$(C_DIRECTORIES),*.c *.cpp)))

lint: lint-format lint-includes lint-shell lint-python lint-warnings $(TIDIED)
	@echo 'Lint passed.'

format:
	@clang-format -i $(FORMATTED)

lint-format:
	@clang-format --dry-run --Werror $(FORMATTED)

lint-includes:
	@mk/check_includes.sh

lint-shell:
	@shellcheck --external-sources .ci/run $(call found,mk share src tools tests bench,*.sh *.bash *.bats)

lint-python:
	@flake8 --max-line-length 100 tools/gdb tests/truth
	@mypy --strict --no-error-summary --cache-dir $(BUILD)/lint/mypy tools/gdb

# CI makes GCC's build the one that it tests. Only GCC's warnings depend on optimisation.
LINT_GCC_BUILD ?= $(BUILD)/lint/gcc
UNOPTIMISED := CFLAGS=-Werror RUNTIME_LEVEL=-O0

.PHONY: lint-gcc
lint-gcc:
	@$(MAKE) -s BUILD=$(LINT_GCC_BUILD) CC=gcc CFLAGS='-O2 -g -Werror' all

lint-warnings: lint-gcc
	@mk/check_calls.sh $(LINT_GCC_BUILD)/obj
	@$(MAKE) -s BUILD=$(BUILD)/lint/clang CC=clang $(UNOPTIMISED) all
	@$(MAKE) -s BUILD=$(BUILD)/lint/generic CC=gcc $(UNOPTIMISED) ARCH=generic MPIS= runtime

# The analyser cannot try every path of a large function, and gives up after so many steps. It takes
# unseen code first, so its own limit of 225000 reaches little more, in three times as long.
ANALYSER_STEPS ?= 50000

$(BUILD)/tidy/%.ok: % .clang-tidy $(call found,include src tools,*.h *.def) | $(GEN)/wrapped.def $(FIRST_MPI_INCLUDES)
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(TW_CPPFLAGS) $(TOOL_CPPFLAGS) $$(cat /dev/null $(FIRST_MPI_INCLUDES)) -Itests -DTW_DEBUGGER_SUPPORT='""' -isystem /usr/share/duktape \
	    -Xclang -analyzer-config -Xclang max-nodes=$(ANALYSER_STEPS) \
	    -std=$(if $(filter %.cpp,$<),gnu++20,gnu11) -Wall -Wextra > $@.log 2>&1 || \
	    { cat $@.log; exit 1; }
	@touch $@

# ---- Benchmarks ----

bench: all
	@bench/run.sh '$(abspath $(BUILD))' $(ROWS)
