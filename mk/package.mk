# What is handed to others. Each lands in build/.

.PHONY: dist deb dist-bin

NAME := tracewrap-$(VERSION)
STAGE := $(BUILD)/stage
PACK := tar --owner=0 --group=0 --mode=go-w --sort=name -czf

# ---- The source ----

dist:
	@git ls-files --error-unmatch Makefile > /dev/null || { echo 'make dist needs a git checkout.' >&2; exit 2; }
	@mkdir -p $(BUILD)
	$(quiet)git ls-files -z | $(PACK) $(BUILD)/$(NAME).tar.gz --transform='s|^|$(NAME)/|S' --null -T -
	@echo 'Made $(BUILD)/$(NAME).tar.gz'

# ---- A Debian package ----

deb: all
	$(quiet)mk/deb.sh $(BUILD) $(VERSION)

# ---- Binaries for any Linux. With SYSROOT, the runtime is built against that glibc, not this one. ----

STATIC_TOOL := $(OBJ)/static/tracewrap
PORTABLE := $(if $(SYSROOT),$(BUILD)/portable,$(BUILD))
PORTABLE_NAME := $(NAME)-linux-$(MACHINE)

$(STATIC_TOOL): $(TOOL_OBJECTS) $(call objects,programs,tools/tracewrap/cli/static/no_plugins.c)
	@mkdir -p $(@D)
	$(quiet)$(CC) $(CFLAGS) $(LDFLAGS) -static -s -Wl,--wrap=dlopen $^ $(TOOL_LDLIBS) \
	    $(shell pkg-config --static --libs libdw) -lm $(LDLIBS) -o $@

# Debian's GCC looks in its own library directories before the sysroot's.
$(BUILD)/sysroot-cc: always
	@test -e '$(SYSROOT)/usr/include/stdio.h' || { echo 'SYSROOT=$(SYSROOT) has no usr/include/stdio.h.' >&2; exit 2; }
	@mkdir -p $(@D)
	@printf '#!/bin/sh\nexec %s "$$@"\n' '$(CC) $(foreach root,$(abspath $(SYSROOT)),\
	    --sysroot=$(root) -B$(root)/usr/lib64 -L$(root)/usr/lib64 -L$(root)/lib64)' > $@.new
	@cmp -s $@.new $@ || { rm -rf $(BUILD)/portable && install $@.new $@; }

dist-bin: all $(STATIC_TOOL) $(if $(SYSROOT),$(BUILD)/sysroot-cc)
	$(if $(SYSROOT),@$(MAKE) -s BUILD=$(PORTABLE) CC=$(abspath $(BUILD)/sysroot-cc) MPICC='$(MPICC)' runtime)
	@rm -rf $(STAGE)/bin-tarball
	$(quiet)mk/install.sh install $(STAGE)/bin-tarball /$(PORTABLE_NAME) $(PORTABLE)
	$(quiet)tree=$(STAGE)/bin-tarball/$(PORTABLE_NAME) && install $(STATIC_TOOL) $$tree/bin && \
	    cp -R $(BUILD)/share/doc $(BUILD)/share/man $$tree/share && \
	    rm -f $$tree/lib/tracewrap/*-transport.so $$tree/lib/tracewrap/inline_hooks.so \
	        $$tree/share/tracewrap/installed-files && \
	    strip --strip-debug $$tree/bin/tcc-wrap $$(find $$tree/lib -name '*.[ao]' -o -name '*.so')
	$(quiet)$(PACK) $(BUILD)/$(PORTABLE_NAME).tar.gz -C $(STAGE)/bin-tarball $(PORTABLE_NAME)
	@echo 'Made $(BUILD)/$(PORTABLE_NAME).tar.gz. Its tool runs on any Linux, and the rest needs' \
	    '$(if $(SYSROOT),the glibc of SYSROOT,$(shell getconf GNU_LIBC_VERSION)) or later.'
