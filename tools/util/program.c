#include "util/program.h"

#include <errno.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void complain(const char *format, va_list arguments)
{
    fprintf(stderr, "%s: ", tw_program_name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
}

void tw_complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
}

void tw_die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
    exit(TW_EXIT_ERROR);
}

static void *or_die(void *memory)
{
    if (!memory)
        tw_die("out of memory");
    return memory;
}

void *tw_resize(void *memory, size_t size)
{
    return or_die(realloc(memory, size ? size : 1));
}

void *tw_zeroed(size_t count, size_t size)
{
    return or_die(calloc(count ? count : 1, size));
}

char *tw_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return or_die(length < 0 ? NULL : text);
}

char *tw_installed(const char *relative_path)
{
    char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        tw_die("cannot find my own installation through /proc/self/exe: %s", strerror(errno));
    char *path = tw_format("%s/%s", dirname(dirname(self)), relative_path);
    free(self);
    return path;
}
