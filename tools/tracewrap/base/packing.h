/* Arrays and text as bytes, for another process of this same program. Nothing is checked on the way
 * back, so this is no file format.
 *
 * One function describes a structure for both directions: each call here either appends its operand
 * to the bytes, or sets it from them. Unpacked arrays and text are new ones, for the caller to
 * free. A structure comes with its sender's pointers, so each must then be packed itself, or left
 * out. */
#ifndef TW_BASE_PACKING_H
#define TW_BASE_PACKING_H

#include "base/containers.h"

struct tw_packer {
    char *out;      /* an array, which grows */
    const char *in; /* if set, the bytes are unpacked from here */
};

void tw_pack_bytes(struct tw_packer *packer, void *bytes, size_t size);
#define TW_PACK_VALUE(packer, value) tw_pack_bytes(packer, &(value), sizeof(value))

/* The text may be NULL. */
void tw_pack_text(struct tw_packer *packer, char **text);

/* An array of texts. */
void tw_pack_texts(struct tw_packer *packer, char ***texts);

void tw_pack_elements(struct tw_packer *packer, const void *elements, size_t count, size_t size);
void *tw_unpack_elements(struct tw_packer *packer, size_t size);

#define TW_PACK_ARRAY(packer, array)                                                               \
    ((packer)->in ? (void)((array) = tw_unpack_elements(packer, sizeof *(array)))                  \
                  : tw_pack_elements(packer, array, arrlenu(array), sizeof *(array)))

#define TW_PACK_MAP(packer, map)                                                                   \
    do {                                                                                           \
        if (!(packer)->in) {                                                                       \
            tw_pack_elements(packer, map, hmlenu(map), sizeof *(map));                             \
            break;                                                                                 \
        }                                                                                          \
        __typeof__(map) entries_ = tw_unpack_elements(packer, sizeof *(map));                      \
        (map) = NULL;                                                                              \
        TW_EACH (entry_, entries_)                                                                 \
            hmputs(map, *entry_);                                                                  \
        arrfree(entries_);                                                                         \
    } while (0)

#define TW_LEAVE_OUT(packer, pointer) ((packer)->in ? (void)((pointer) = NULL) : (void)0)

#endif
