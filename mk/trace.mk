# Include this anywhere in a GNU Makefile to build its programs with tracewrap.
#
#   make TRACE=0                                    builds without it
#   make TRACE_WRAP_FLAGS=--trace-hooks=fentry      takes tcc-wrap's options
#
# Recipes that use none of CFLAGS, CXXFLAGS, FFLAGS, FCFLAGS, LDFLAGS and LDLIBS can use
# TRACE_CFLAGS when compiling, and TRACE_LDFLAGS and TRACE_LDLIBS around a link's inputs.

ifndef trace_prefix

trace_of_the_user := $(filter trace_%,$(.VARIABLES))
trace_asking :=
trace_hash := \#
trace_quote = '$(subst ','\'',$1)'

# This file is the longest tail of MAKEFILE_LIST that exists, as its path may have spaces.
trace_prefix := $(call trace_quote,$(shell path=$(call trace_quote,$(strip $(MAKEFILE_LIST))); \
    until test -f "$$path" || test "$$path" = "$${path$(trace_hash)* }"; do path=$${path$(trace_hash)* }; done; \
    cd "$$(dirname "$$(readlink -f "$$path")")/../.." && pwd))

trace_off = $(filter 0 off Off OFF no No NO false False FALSE,$(TRACE))

# $(call trace_ask,WHAT,COMPILER,VARIABLES,ARGUMENTS). The variables include those that the answer
# is added to, so inside them it is empty. Only $(call) lets a variable refer to itself.
trace_ask = $(if $(trace_asking),,$(foreach trace_asking,yes,$(shell \
    TRACE_WRAP_FLAGS=$(call trace_quote,$(TRACE_WRAP_FLAGS)) $(trace_prefix)/bin/tcc-wrap \
    --trace-print=$1 $(foreach variable,$2 $3,$(call $(variable))) $4 $(if \
    $(filter ld%,$1),$(trace_openmp)))$(trace_check)))
trace_openmp = $(filter -fopenmp%,$(foreach variable,CFLAGS CXXFLAGS FFLAGS FCFLAGS,$(call $(variable))))
trace_check = $(if $(filter-out 0,$(.SHELLSTATUS)),$(error tcc-wrap failed))

trace_sources = $(filter %.c %.cc %.cpp %.cxx %.C %.f %.F %.f90 %.F90,$^)
trace_compile = $(if $(trace_off),-DTRACE_DISABLE -idirafter $(trace_prefix)/include/tracewrap,$(call \
    trace_ask,cflags,$1,CPPFLAGS $2,$(trace_sources)))

# A library that this misses gets a whole runtime, which stays idle beside the program's.
trace_shared = $(if $(filter %.so,$@)$(findstring .so.,$(@F)),-shared)
trace_link = $(if $(trace_off),,$(call trace_ask,$1,$2,$3,$(trace_shared) $(call trace_for_gold)))
trace_link_variables := LDFLAGS LDLIBS LIBS

# With gold, what may be wrapped depends on the inputs. The list can be long, so others do without.
trace_for_gold = $(if $(trace_asking),,$(if $(findstring gold,$(foreach trace_asking,yes,$(call \
    LDFLAGS))),$(filter %.o %.a,$^) $(trace_sources)))

# Some recipes link with CFLAGS alone, so that has the link's flags too where it may need them.
trace_both = $(call trace_compile,$1,$2) $(if $(filter \
    %.o %.lo %.obj %.d %.i %.s %.gch %.pch %.mod,$@),,$(call \
    trace_link,ldflags,$1,$(trace_link_variables)))

# The first of these variables that the Makefile sets, else CC.
trace_chosen = $(firstword $(foreach variable,$1,$(if $(filter default undefined,$(origin \
    $(variable))),,$(variable))) CC)

trace_ldflags = $(call trace_link,ldflags,$(call trace_chosen,CC CXX FC),$1)
trace_ldlibs = $(call trace_link,ldlibs,$(call trace_chosen,MPICC MPICXX CXX CC FC),$1)

TRACE_CFLAGS = $(call trace_compile,$(call trace_chosen,CC CXX FC),)
TRACE_LDFLAGS = $(call trace_ldflags,)
TRACE_LDLIBS = $(call trace_ldlibs,)

# A target that sets CFLAGS, CXXFLAGS or LDFLAGS anew displaces what was added to it. CPPFLAGS or
# LDLIBS then has it instead. $(call trace_if_displaced,VARIABLE,FUNCTION,ARGUMENT)
trace_if_displaced = $(if $(trace_asking)$(filter trace_mark,$(foreach trace_asking,mark,$(call \
    $1))),,$(call $2,$3,$1))
trace_rescue_compile = $(if $(filter %.c,$^),$(call trace_if_displaced,CFLAGS,trace_both,CC),$(if \
    $(trace_sources),$(call trace_if_displaced,CXXFLAGS,trace_both,CXX)))
trace_rescue_link = $(call trace_if_displaced,LDFLAGS,trace_ldflags,$(trace_link_variables))

# A pattern's variables are added to whatever the Makefile sets, before or after this point. They
# need `override` against the two-word origins, `command line` and `environment override`, but
# otherwise it would silence the Makefile's own patterns.
trace_add = $(eval %: private $(if $(word 2,$(origin $1)),override) $1 += $2)
trace_add_flags = $(call trace_add,$1,$$(if $$(filter mark,$$(trace_asking)),trace_mark,$2))

$(call trace_add_flags,CFLAGS,$$(call trace_both,CC,CFLAGS))
$(call trace_add_flags,CXXFLAGS,$$(call trace_both,CXX,CXXFLAGS))
$(call trace_add_flags,FFLAGS,$$(call trace_both,FC,FFLAGS))
$(call trace_add_flags,FCFLAGS,$$(call trace_both,FC,FCFLAGS))
$(call trace_add_flags,LDFLAGS,$$(call trace_ldflags,$(trace_link_variables)))
$(call trace_add_flags,LDLIBS,$$(call trace_rescue_link) $$(call \
    trace_ldlibs,$(trace_link_variables)))
$(call trace_add,CPPFLAGS,$$(call trace_rescue_compile))

# A bare `export` would have make expand each of these for every recipe.
unexport TRACE_CFLAGS TRACE_LDFLAGS TRACE_LDLIBS \
    $(filter-out $(trace_of_the_user),$(filter trace_%,$(.VARIABLES)))

endif
