#include "base/printable.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "base/strings.h"

int tw_put_printable(FILE *out, const char **text, const char *end, int room)
{
    int used = 0;
    while (*text < end) {
        wchar_t character = 0;
        size_t length = mbrtowc(&character, *text, (size_t)(end - *text), &(mbstate_t){0});
        bool valid = length > 0 && length <= (size_t)(end - *text);
        bool reorders = (character >= 0x202a && character <= 0x202e) ||
                        (character >= 0x2066 && character <= 0x2069);
        bool printable = valid && iswprint((wint_t)character) && !reorders;
        int width = printable ? wcwidth(character) : 1;
        if (used + width > room)
            break;
        if (out)
            fwrite(printable ? *text : "?", 1, printable ? length : 1, out);
        used += width;
        *text += valid ? length : 1;
    }
    return used;
}

char *tw_printable(const char *text)
{
    struct tw_text_buffer buffer;
    tw_put_printable(tw_text_buffer_begin(&buffer), &text, strchr(text, '\0'), INT32_MAX - 2);
    return tw_text_buffer_finish(&buffer);
}
