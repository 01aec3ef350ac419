# The demo, the tests, the linters and the benchmarks.

.PHONY: demo test test-slow lint lint-format lint-includes lint-shell lint-python lint-warnings format bench always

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

test: $(call results,$(TESTS))
test-slow: $(call results,$(SLOW_TESTS))
test test-slow:
	@awk -f tests/support/summary.awk $^

$(RESULTS)/%.tap: tests/%.bats all always
	@mkdir -p $(@D)
	@echo 'Testing $<'
	@MAKEFLAGS= TRACEWRAP_BUILD='$(abspath $(BUILD))' bats --tap $< > $@ 2>&1 || echo "exit $$?" >> $@

$(RESULTS)/unit/%.tap: $(BUILD)/tests/unit/% always
	@mkdir -p $(@D)
	@echo 'Testing tests/unit/$*.c'
	@CMOCKA_MESSAGE_OUTPUT=TAP $< > $@ 2>&1 || echo "exit $$?" >> $@

.PRECIOUS: $(BUILD)/tests/unit/% $(OBJ)/programs/%.o
$(BUILD)/tests/unit/%: $(OBJ)/programs/tests/unit/%.o $(call objects,programs,$(READER_SOURCES))
	@mkdir -p $(@D)
	$(quiet)$(CC) $(CFLAGS) $(LDFLAGS) $^ -lcmocka $(TOOL_LDLIBS) $(LDLIBS) -o $@

# ---- Lint ----

found = $(sort $(shell find $1 -type f \( $(foreach pattern,$2,-name '$(pattern)' -o) -false \)))
C_DIRECTORIES := $(wildcard include src tools examples tests bench)
FORMATTED = $(call found,$(C_DIRECTORIES),*.c *.h *.cpp)
TIDIED := $(patsubst %,$(BUILD)/tidy/%.ok,$(call found,$(C_DIRECTORIES),*.c *.cpp))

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
	@flake8 --max-line-length 100 tools/gdb
	@mypy --strict --no-error-summary --cache-dir $(BUILD)/lint/mypy tools/gdb

# CI makes GCC's build the one that it tests. Only GCC's warnings depend on optimisation.
LINT_GCC_BUILD ?= $(BUILD)/lint/gcc
UNOPTIMISED := CFLAGS=-Werror RUNTIME_LEVEL=-O0

.PHONY: lint-gcc
lint-gcc:
	@$(MAKE) -s BUILD=$(LINT_GCC_BUILD) CC=gcc CFLAGS='-O2 -g -Werror' all

lint-warnings: lint-gcc
	@$(MAKE) -s BUILD=$(BUILD)/lint/clang CC=clang $(UNOPTIMISED) all
	@$(MAKE) -s BUILD=$(BUILD)/lint/generic CC=gcc $(UNOPTIMISED) ARCH=generic MPIS= runtime

$(BUILD)/tidy/%.ok: % .clang-tidy $(call found,include src tools,*.h *.def) | $(GEN)/wrapped.def
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(TW_CPPFLAGS) $(TOOL_CPPFLAGS) $(MPI_CPPFLAGS) -Itests -DTW_DEBUGGER_SUPPORT='""' -isystem /usr/share/duktape \
	    -std=$(if $(filter %.cpp,$<),gnu++17,gnu11) -Wall -Wextra > $@.log 2>&1 || \
	    { cat $@.log; exit 1; }
	@touch $@

# ---- Benchmarks ----

bench: all
	@bench/run.sh '$(abspath $(BUILD))' $(ROWS)
