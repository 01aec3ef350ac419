# Include this anywhere in a GNU Makefile to build its programs with tracewrap.
#
#   make TRACE=0                                    builds without it
#   make TRACE_WRAP_FLAGS=--trace-hooks=fentry      takes tcc-wrap's options
#
# Recipes that use none of CFLAGS, CXXFLAGS, FFLAGS, FCFLAGS, LDFLAGS and LDLIBS can use
# TRACE_CFLAGS when compiling, and TRACE_LDFLAGS and TRACE_LDLIBS around a link's inputs.

ifndef trace_prefix

trace_hash := \#
trace_quote = '$(subst ','\'',$1)'

# This file is the longest tail of MAKEFILE_LIST that exists, as its path may have spaces.
trace_prefix := $(call trace_quote,$(shell path=$(call trace_quote,$(strip $(MAKEFILE_LIST))); \
    until test -f "$$path" || test "$$path" = "$${path$(trace_hash)* }"; do path=$${path$(trace_hash)* }; done; \
    cd "$$(dirname "$$(readlink -f "$$path")")/../.." && pwd))

trace_off = $(filter 0 off Off OFF no No NO false False FALSE,$(TRACE))

# $(call trace_ask,WHAT,COMPILER,ARGUMENTS). The arguments include the variables that the answer is
# added to, so inside them it is empty. Only $(call) lets a variable refer to itself.
trace_ask = $(if $(trace_asking),,$(foreach trace_asking,yes,$(shell \
    TRACE_WRAP_FLAGS=$(call trace_quote,$(TRACE_WRAP_FLAGS)) $(trace_prefix)/bin/tcc-wrap \
    --trace-print=$1 $2 $(foreach variable,$3,$(call $(variable))) $4)$(trace_check)))
trace_check = $(if $(filter-out 0,$(.SHELLSTATUS)),$(error tcc-wrap failed))

trace_sources = $(filter %.c %.cc %.cpp %.cxx %.C %.f %.F %.f90 %.F90,$^)
trace_compile = $(if $(trace_off),-DTRACE_DISABLE -idirafter $(trace_prefix)/include,$(call \
    trace_ask,cflags,$1,CPPFLAGS $2,$(trace_sources)))

# A library that this misses gets a whole runtime, which stays idle beside the program's.
trace_shared = $(if $(filter %.so,$@)$(findstring .so.,$(@F)),-shared)
trace_link = $(if $(trace_off),,$(call trace_ask,$1,$2,$3,$(trace_shared)))
trace_link_variables := LDFLAGS LDLIBS LIBS

# Some recipes link with CFLAGS alone, so that has the link's flags too where it may need them.
trace_both = $(call trace_compile,$1,$2) $(if $(filter \
    %.o %.lo %.obj %.d %.i %.s %.gch %.pch %.mod,$@),,$(if $(trace_sources)$(filter \
    %.o %.a,$^),$(call trace_link,ldflags,$1,$(trace_link_variables))))

# The first of these variables that the Makefile sets, else CC.
trace_chosen = $($(firstword $(foreach variable,$1,$(if $(filter default undefined,$(origin \
    $(variable))),,$(variable))) CC))

trace_ldflags = $(call trace_link,ldflags,$(call trace_chosen,CC CXX FC),$1)
trace_ldlibs = $(call trace_link,ldlibs,$(call trace_chosen,MPICC MPICXX CXX CC FC),$1)

TRACE_CFLAGS = $(call trace_compile,$(call trace_chosen,CC CXX FC),)
TRACE_LDFLAGS = $(call trace_ldflags,)
TRACE_LDLIBS = $(call trace_ldlibs,)

# A pattern's variables are added to whatever the Makefile sets, before or after this point.
# One from the command line cannot be set again, and would win over a pattern's.
define trace_add
ifeq ($$(origin $1),command line)
override $1 += $2
else
%: private override $1 += $2
endif
endef
$(eval $(call trace_add,CFLAGS,$$(call trace_both,$$(CC),CFLAGS)))
$(eval $(call trace_add,CXXFLAGS,$$(call trace_both,$$(CXX),CXXFLAGS)))
$(eval $(call trace_add,FFLAGS,$$(call trace_both,$$(FC),FFLAGS)))
$(eval $(call trace_add,FCFLAGS,$$(call trace_both,$$(FC),FCFLAGS)))
$(eval $(call trace_add,LDFLAGS,$$(call trace_ldflags,$(trace_link_variables))))
$(eval $(call trace_add,LDLIBS,$$(call trace_ldlibs,$(trace_link_variables))))

endif
