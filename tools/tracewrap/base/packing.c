#include "base/packing.h"

#include <string.h>

void tw_pack_bytes(char **out, const void *bytes, size_t size)
{
    if (size)
        memcpy(arraddnptr(*out, size), bytes, size);
}

void tw_pack_elements(char **out, const void *elements, size_t count, size_t size)
{
    TW_PACK_VALUE(out, count);
    tw_pack_bytes(out, elements, count * size);
}

void tw_pack_text(char **out, const char *text)
{
    tw_pack_elements(out, text, text ? strlen(text) + 1 : 0, 1);
}

void tw_unpack_bytes(const char **in, void *bytes, size_t size)
{
    memcpy(bytes, *in, size);
    *in += size;
}

void *tw_unpack_elements(const char **in, size_t size)
{
    size_t count;
    TW_UNPACK_VALUE(in, count);
    void *array = tw_copy_array(*in, count, size);
    *in += count * size;
    return array;
}

char *tw_unpack_text(const char **in)
{
    size_t size;
    TW_UNPACK_VALUE(in, size);
    char *text = size ? memcpy(tw_resize(NULL, size), *in, size) : NULL;
    *in += size;
    return text;
}
