# The processor that $(CC) compiles for, and the programs that handle its objects.

MACHINE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
IS_NATIVE := $(filter $(MACHINE),$(shell cc -dumpmachine 2>/dev/null | cut -d- -f1; uname -m))
ARCH ?= $(if $(wildcard src/arch/$(MACHINE)),$(MACHINE),generic)

# chosen_tool VARIABLE PROGRAM: the user's, or else the compiler's own.
chosen_tool = $(if $(filter default undefined,$(origin $1)),$(or \
    $(shell $(CC) -print-prog-name=$2 2>/dev/null),$2),$($1))
AR := $(call chosen_tool,AR,ar)
NM := $(call chosen_tool,NM,nm)
OBJCOPY := $(call chosen_tool,OBJCOPY,objcopy)
