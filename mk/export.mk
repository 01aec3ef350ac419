# The formats of `tracewrap export`.

TOOL_SOURCES += $(wildcard src/report/export/*.c)
TOOL_LDLIBS += -pthread
