# The two ways in which GCC is made to inline the hooks: a header, and a plugin if GCC's own headers
# are installed. tcc-wrap looks for both, and does without what it does not find.

ifneq ($(HAS_INLINE_HOOKS),)
$(call copy,runtime,include/inline_hooks.h,lib/tracewrap/inline_hooks.h)

# The plugin runs in this compiler, which need not be the one that builds the rest.
PLUGIN_CXX ?= g++
PLUGIN_INCLUDE := $(if $(IS_NATIVE),$(patsubst %/gcc-plugin.h,%,$(wildcard \
    $(shell $(PLUGIN_CXX) -print-file-name=plugin 2>/dev/null)/include/gcc-plugin.h)))
PLUGIN := $(BUILD)/lib/tracewrap/inline_hooks.so

ifneq ($(PLUGIN_INCLUDE),)
runtime: $(PLUGIN)
endif

# GCC's headers need GMP's, which may be missing. That must not stop the build.
$(PLUGIN): tools/gcc-plugin/inline_hooks.cpp include/inline_hooks.h $(PLUGIN_INCLUDE)/plugin-version.h
	@mkdir -p $(@D)
	$(quiet)$(PLUGIN_CXX) -O1 -Wall -Wextra $(filter -Werror,$(CFLAGS)) -shared -fPIC -fno-rtti -fno-exceptions \
	    -Iinclude -isystem $(PLUGIN_INCLUDE) $< -o $@ || \
	    { rm -f $@; echo 'Going on without the GCC plugin.' >&2; $(if $(filter -Werror,$(CFLAGS)),false,true); }

$(BUILD)/tidy/tools/gcc-plugin/%.ok: TW_CPPFLAGS += -isystem $(PLUGIN_INCLUDE)
endif
