#include "core/process.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/limits.h"
#include "output/file.h"

struct tw_process_state tw_process;

static unsigned warnings, warnings_in_handlers;

void tw_warn_once(bool *said, const char *text)
{
    if (!TW_LOAD(*said) && !TW_SWAP(*said, true))
        tw_file_note(TW_CHUNK_WARNING, text, "");
}

void tw_warn(const char *format, ...)
{
    if (tw_in_handler()) {
        TW_ADD(warnings_in_handlers, 1);
        return;
    }
    unsigned earlier = TW_ADD(warnings, 1);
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

void tw_count_dropped_warnings(void)
{
    unsigned count = TW_LOAD(warnings);
    count = (count > TW_MAX_WARNINGS ? count - TW_MAX_WARNINGS : 0) + TW_LOAD(warnings_in_handlers);
    if (!count)
        return;
    char text[48];
    snprintf(text, sizeof text, "Warnings dropped: %u.", count);
    tw_file_note(TW_CHUNK_WARNING, text, "");
}
