#include "base/packing.h"

#include <string.h>

static void append(struct tw_packer *packer, const void *bytes, size_t size)
{
    if (size)
        memcpy(arraddnptr(packer->out, size), bytes, size);
}

void tw_pack_bytes(struct tw_packer *packer, void *bytes, size_t size)
{
    if (!packer->in) {
        append(packer, bytes, size);
        return;
    }
    memcpy(bytes, packer->in, size);
    packer->in += size;
}

void tw_pack_elements(struct tw_packer *packer, const void *elements, size_t count, size_t size)
{
    append(packer, &count, sizeof count);
    append(packer, elements, count * size);
}

void *tw_unpack_elements(struct tw_packer *packer, size_t size)
{
    size_t count = 0;
    TW_PACK_VALUE(packer, count);
    void *array = tw_copy_array(packer->in, count, size);
    packer->in += count * size;
    return array;
}

void tw_pack_text(struct tw_packer *packer, char **text)
{
    size_t size = !packer->in && *text ? strlen(*text) + 1 : 0;
    TW_PACK_VALUE(packer, size);
    if (packer->in)
        *text = size ? tw_resize(NULL, size) : NULL;
    if (size)
        tw_pack_bytes(packer, *text, size);
}

void tw_pack_texts(struct tw_packer *packer, char ***texts)
{
    TW_PACK_ARRAY(packer, *texts);
    TW_EACH (text, *texts)
        tw_pack_text(packer, text);
}
