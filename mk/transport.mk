# tracewrap/NAME-transport.so: what `tracewrap report` loads when that MPI's launcher starts it.

$(BUILD)/lib/tracewrap/%-transport.so: tools/tracewrap/parallel/plugin/mpi_transport.c tools/tracewrap/parallel/plugin/transport.h $(GEN)/%/mpi.i
	@mkdir -p $(@D)
	$(quiet)$(call mpi_compiler,$*) $(TW_CPPFLAGS) $(TOOL_CPPFLAGS) $(CPPFLAGS) $(TW_CFLAGS) $(CFLAGS) $(LDFLAGS) \
	    -fPIC -shared $< -o $@ || echo 'Without $@, a report under mpirun is made by one process.'

all: $(MPI_NAMES:%=$(BUILD)/lib/tracewrap/%-transport.so)
