# How the code that goes into users' programs is compiled and packed.

# After the user's CFLAGS, since the runtime depends on them. -fno-plt keeps the loader's lazy
# binding out of signal handlers, and -O2 makes a wrapper's last call a jump.
RUNTIME_LEVEL := -O2
RUNTIME_CFLAGS := $(RUNTIME_LEVEL) -g1 -fPIC -fno-plt -fvisibility=hidden -fno-lto -fno-function-sections \
    -fno-stack-protector -U_FORTIFY_SOURCE -fno-tree-vectorize

include mk/arm.mk

# The runtime's code gets a section of its own, by which the report knows samples of overhead.
define compile_runtime
$(call compile,$(RUNTIME_CFLAGS) $1)
$(quiet)$(OBJCOPY) $(foreach s,.text .text.unlikely .text.startup,--rename-section $s=tw_text) $@
endef

$(OBJ)/runtime/%.o: %.c
	$(call compile_runtime,$(EXTRA_CFLAGS))
$(OBJ)/runtime/%.o: %.S
	$(call compile_runtime)
$(OBJ)/stubs/%.o: %.c
	$(call compile_runtime,-DTW_STUBS)
$(OBJ)/stubs/%.o: %.S
	$(call compile_runtime,-DTW_STUBS)

# Internal names get a suffix that C cannot spell, so they cannot collide with a program's. So do
# the runtime's own versions of libc's functions.
$(BUILD)/lib/%.a:
	@mkdir -p $(@D)
	$(quiet)rm -f $@ && $(AR) qcD $@ $^
	$(quiet)$(NM) -g $@ | awk '/:$$/ { own = $$1 == "own_libc.o:" } \
	    ($$NF ~ /^tw_/ || own && $$2 == "T") && !seen[$$NF]++ { print $$NF, $$NF ".rt" }' \
	    > $(OBJ)/$*.names
	$(quiet)$(OBJCOPY) -D --redefine-syms=$(OBJ)/$*.names $@

LINK_LIBRARY = $(quiet)$(CC) $(CFLAGS) $(LDFLAGS) -shared -pthread -Wl,--build-id,-z,defs,-z,nodelete -o $@
