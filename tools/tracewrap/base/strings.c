#include "base/strings.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "common/names.h"
#include "util/program.h"

/* The program runs in a UTF-8 locale. */
char *tw_valid_text(const char *text, size_t size)
{
    enum {
        LAST_CODE_POINT = 0x10ffff
    };
    size = strnlen(text, size);
    char *copy = memcpy(tw_zeroed(size + 1, 1), text, size);
    for (size_t at = 0, length; at < size; at += length) {
        wchar_t character;
        length = mbrtowc(&character, copy + at, size - at, &(mbstate_t){0});
        if (length == 0 || length > size - at || character > LAST_CODE_POINT) {
            copy[at] = '?';
            length = 1;
        }
    }
    return copy;
}

char *tw_valid_copy(const char *text)
{
    return text ? tw_valid_text(text, SIZE_MAX) : NULL;
}

void tw_append(char **text, const char *format, ...)
{
    struct tw_text_buffer buffer;
    va_list arguments;
    fputs(*text ? *text : "", tw_text_buffer_begin(&buffer));
    va_start(arguments, format);
    vfprintf(buffer.out, format, arguments);
    va_end(arguments);
    free(*text);
    *text = tw_text_buffer_finish(&buffer);
}

char *tw_bare_name(const char *name)
{
    struct tw_span stem = tw_name_stem(name);
    const char *start = stem.start, *end = start + stem.length;
    int depth = 0;
    for (const char *c = start; c < end && strncmp(start, "operator", 8) != 0; c++) {
        depth += (strchr("(<[{", *c) != NULL) - (strchr(")>]}", *c) != NULL);
        if (depth == 0 && c > start && c[-1] == ':' && *c == ':')
            start = c + 1;
    }
    return tw_format("%.*s", (int)(end - start), start);
}

char *tw_name_and_line(const char *name, const char *file, int line)
{
    return file ? tw_format("%s (%s:%d)", name, basename(file), line) : tw_format("%s", name);
}

FILE *tw_text_buffer_begin(struct tw_text_buffer *buffer)
{
    buffer->out = open_memstream(&buffer->text, &buffer->size);
    if (!buffer->out)
        tw_die("out of memory");
    return buffer->out;
}

char *tw_text_buffer_finish(struct tw_text_buffer *buffer)
{
    if (ferror(buffer->out) || fclose(buffer->out) != 0)
        tw_die("out of memory");
    return buffer->text;
}
