# An ordinary Makefile, and one line that brings in tracewrap. `make TRACE=0` builds without it.
CFLAGS = -O2 -Wall
LDLIBS = -pthread

word_count: word_count.o

TRACEWRAP ?= ../../build
include $(TRACEWRAP)/share/tracewrap/trace.mk
