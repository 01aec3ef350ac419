lib_LTLIBRARIES = libtally.la
libtally_la_SOURCES = tally.c tally.h
libtally_la_LDFLAGS = -no-undefined
# Has libtool link the library as C++, which it does with -nostdlib.
nodist_EXTRA_libtally_la_SOURCES = absent.cpp

bin_PROGRAMS = app
app_SOURCES = main.c
app_LDADD = libtally.la
