# Installing, and the files that help other tools to find an installation.

PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/.*TW_VERSION "\(.*\)"/\1/p' src/common/version.h)

# ---- Copies. None names the prefix, so the tree can be moved. ----

# $(call copy,PART,SOURCE,PLACE): PART is `runtime` or `all`.
define copy_rule
$1: $(BUILD)/$3
$(BUILD)/$3: $2 src/common/version.h
	@mkdir -p $$(@D)
	$(quiet)$(if $(filter %.in,$2),sed 's/@VERSION@/$(VERSION)/' $$< >,cp $$<) $$@
endef
copy = $(eval $(copy_rule))

$(call copy,runtime,share/setup.sh,share/tracewrap/setup.sh)
$(call copy,runtime,share/modulefile.in,share/modulefiles/tracewrap/$(VERSION))
$(call copy,runtime,share/tracewrap-config.cmake,lib/cmake/tracewrap/tracewrap-config.cmake)
$(call copy,runtime,share/tracewrap-config-version.cmake.in,lib/cmake/tracewrap/tracewrap-config-version.cmake)
$(foreach name,tracewrap tcc-wrap,\
    $(call copy,runtime,share/completion.bash,share/bash-completion/completions/$(name)))
$(call copy,runtime,share/completion.zsh,share/zsh/site-functions/_tracewrap)
$(foreach file,README.md $(wildcard docs/* examples/*/*.c examples/*/Makefile),\
    $(call copy,all,$(file),share/doc/tracewrap/$(file)))

# What goes on users' include paths. PREFIX/include itself would show them other packages' headers.
$(foreach name,trace.h trace.f90 $(if $(shell command -v gfortran),trace.mod),\
    $(call copy,runtime,$(BUILD)/include/$(name),include/tracewrap/$(name)))

# ---- pkg-config: tcc-wrap's own flags, so it has to run here ----

PKG_CONFIG_FILES := $(patsubst %,$(BUILD)/lib/pkgconfig/%.pc,tracewrap $(MPI_NAMES:%=tracewrap-%))

$(PKG_CONFIG_FILES): $(BUILD)/lib/pkgconfig/%.pc: mk/pkg_config.sh $(BUILD)/bin/tcc-wrap \
    $(MPI_NAMES:%=$(BUILD)/lib/tracewrap/%.mpi) $(MPI_NAMES:%=$(BUILD)/lib/libtracewrap-%.a)
	@mkdir -p $(@D)
	$(quiet)$< $* $(VERSION) $(BUILD) $(or $(call mpi_compiler,$(*:tracewrap-%=%)),$(CC)) > $@

runtime: $(if $(IS_NATIVE),$(PKG_CONFIG_FILES))

# ---- Installing ----

.PHONY: install install-runtime uninstall

install: all
install-runtime: runtime
install install-runtime:
	@mk/install.sh install '$(DESTDIR)' '$(PREFIX)' $(BUILD)

uninstall:
	@mk/install.sh uninstall '$(DESTDIR)' '$(PREFIX)'
