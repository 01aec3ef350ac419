# For programs that were not rebuilt. Little is compiled here: the libraries are linked from the
# archives' own objects, as src/preload/relays.h explains.
#
#   libtracewrap-preload.so    the runtime, and the wrappers for locks, OpenMP and OpenCL
#   tracewrap/NAME.so          the wrappers for one MPI, which the former loads when it meets that

PRELOAD := $(OBJ)/preload
PRELOAD_OBJECTS := $(call objects,runtime,$(addprefix src/preload/, \
    start.c choose_mpi.c mpi_names.c launchers.c relays.c caller_filter.c) src/common/mpi_library.c)

# These have older versions with other types, and were in librt until glibc 2.34. Only callers of
# libc's present ones reach the wrappers.
NOTIFYING := timer_create mq_notify
NOTIFYING_VERSION := $(shell $(NM) -D --with-symbol-versions $$($(CC) -print-file-name=libc.so.6) 2>/dev/null | \
    sed -n 's/.* timer_create@@//p')

# libstdc++'s waits are seen when they call pthreads or syscall(), and a process may have several C++
# runtimes.
PRELOADED := $(filter-out __cxa_% $(if $(NOTIFYING_VERSION),,$(NOTIFYING)), \
    $(call wrapped,control) $(call wrapped,locks)) syscall

# Only callers of today's condition variables reach the wrappers. The old ones have another layout.
CONDITION_VERSION = $(or $(shell $(NM) -D --with-symbol-versions $$($(CC) -print-file-name=libc.so.6) | \
    sed -n 's/.* pthread_cond_wait@@//p'),$(error Cannot read the version of pthread_cond_wait in libc.so.6))

$(GEN)/relays.def: src/wrap/control/control.def src/wrap/locks/locks.def $(MPI_GENERATOR)
	@mkdir -p $(@D)
	$(quiet){ echo '#define TW_CONDITION_VERSION "$(CONDITION_VERSION)"'; \
	    echo '#define TW_NOTIFYING_VERSION "$(NOTIFYING_VERSION)"'; \
	    printf 'TW_REAL(%s)\n' $(filter-out pthread_create,$(PRELOADED)); \
	    awk -v part=relays -f $(MPI_GENERATOR) | LC_ALL=C sort; \
	    } > $@

$(GEN)/mpis.def: $(MPI_NAMES:%=$(BUILD)/lib/tracewrap/%.mpi)
	@mkdir -p $(@D)
	$(quiet)for name in $(MPI_NAMES); do \
	    sed -n "2s/.*/TW_MPI(\"$$name\", \"&\")/p" $(BUILD)/lib/tracewrap/$$name.mpi; done > $@

$(foreach name,relays mpi_names,$(OBJ)/runtime/src/preload/$(name).o $(BUILD)/tidy/src/preload/$(name).c.ok): \
    $(GEN)/relays.def
$(OBJ)/runtime/src/preload/choose_mpi.o $(BUILD)/tidy/src/preload/choose_mpi.c.ok: $(GEN)/mpis.def

$(PRELOAD)/own.a: $(PRELOAD_OBJECTS) $(BUILD)/lib/libtracewrap.a
	@mkdir -p $(@D)
	$(quiet)rm -f $@ && $(AR) qcD $@ $(PRELOAD_OBJECTS)
	$(quiet)$(OBJCOPY) -D --redefine-syms=$(OBJ)/libtracewrap.names $@

# The runtime's own calls of wrapped functions go to the real ones.
$(PRELOAD)/renamed.a: $(BUILD)/lib/libtracewrap.a
	@mkdir -p $(@D)
	$(quiet)$(OBJCOPY) -D $(foreach name,$(PRELOADED), \
	    --redefine-sym __wrap_$(name)=$(name) --redefine-sym $(name)=__real_$(name)) $< $@

# A library of the program's may have a function with one of trace.h's plain names.
$(PRELOAD)/exports.map: $(GEN)/relays.def
	@mkdir -p $(@D)
	$(quiet)echo $(if $(filter-out $(CONDITION_VERSION),$(NOTIFYING_VERSION)), \
	        '$(NOTIFYING_VERSION) { global: $(NOTIFYING:%=%;) };') \
	    '$(CONDITION_VERSION) { global:' \
	    '$(patsubst %,%;,$(filter-out %clockwait,$(filter pthread_cond_%,$(PRELOADED))))' \
	    'local: __real_*; __start_*; __stop_*; trace_*[a-z]; };' > $@

WHOLE_IN_PRELOAD := $(PRELOAD)/own.a $(BUILD)/lib/libtracewrap-gomp.a $(BUILD)/lib/libtracewrap-opencl.a \
    $(if $(OMPT_INCLUDE),$(BUILD)/lib/libtracewrap-ompt.a)

$(BUILD)/lib/libtracewrap-preload.so: $(WHOLE_IN_PRELOAD) $(PRELOAD)/renamed.a $(PRELOAD)/exports.map
	$(LINK_LIBRARY) -Wl,--version-script=$(PRELOAD)/exports.map \
	    $(addprefix -u ,trace_push_v1 __real_pthread_create $(PRELOADED)) \
	    -Wl,--whole-archive $(WHOLE_IN_PRELOAD) -Wl,--no-whole-archive $(PRELOAD)/renamed.a -ldl

runtime: $(BUILD)/lib/libtracewrap-preload.so $(MPI_NAMES:%=$(BUILD)/lib/tracewrap/%.so)
