#ifndef TW_COMMON_TRIM_H
#define TW_COMMON_TRIM_H

#include <string.h>

#define TW_SPACES " \t\r\n"

/* Cuts the white space from both ends of `text`, in place. */
static inline char *tw_trim(char *text)
{
    text += strspn(text, TW_SPACES);
    size_t length = strlen(text);
    while (length > 0 && strchr(TW_SPACES, text[length - 1]))
        text[--length] = '\0';
    return text;
}

#endif
