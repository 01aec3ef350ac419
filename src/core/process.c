#include "core/process.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/limits.h"
#include "output/file.h"

struct tw_process tw_process;

void tw_warn(const char *format, ...)
{
    static unsigned count;
    unsigned earlier = TW_ADD(count, 1);
    if (earlier == TW_MAX_WARNINGS)
        tw_file_note(TW_CHUNK_WARNING, "There were more warnings than are kept.", "");
    if (earlier >= TW_MAX_WARNINGS)
        return;
    char text[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    tw_file_note(TW_CHUNK_WARNING, text, "");
}
