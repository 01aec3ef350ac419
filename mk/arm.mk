# What is particular to aarch64, whether it is built for or only linted.

# A linker turns branch protection off for a whole program if one object lacks it. Processors that
# do not have it pass over its instructions.
ifeq ($(ARCH),aarch64)
RUNTIME_CFLAGS += $(shell $(CC) -mbranch-protection=standard -E -x c /dev/null > /dev/null 2>&1 && \
    echo -mbranch-protection=standard)
endif

$(BUILD)/tidy/src/arch/aarch64/%.ok: TW_CPPFLAGS += --target=aarch64-linux-gnu
$(BUILD)/tidy/src/arch/x86_64/%.ok: TW_CPPFLAGS += --target=x86_64-linux-gnu
