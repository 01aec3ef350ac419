/* Arrays and text as bytes, for another process of this same program. Nothing is checked on the way
 * back, so this is no file format. Pointers within elements are the caller's to pack and replace.
 */
#ifndef TW_BASE_PACKING_H
#define TW_BASE_PACKING_H

#include "base/containers.h"

/* `out` points to an array of char, which grows. */
void tw_pack_bytes(char **out, const void *bytes, size_t size);
void tw_pack_elements(char **out, const void *elements, size_t count, size_t size);
void tw_pack_text(char **out, const char *text); /* which may be NULL */
#define TW_PACK_VALUE(out, value) tw_pack_bytes(out, &(value), sizeof(value))
#define TW_PACK_ARRAY(out, array) tw_pack_elements(out, array, arrlenu(array), sizeof *(array))

/* Each moves `*in` on. Arrays and text are new ones, for the caller to free. */
void tw_unpack_bytes(const char **in, void *bytes, size_t size);
void *tw_unpack_elements(const char **in, size_t size);
char *tw_unpack_text(const char **in);
#define TW_UNPACK_VALUE(in, value) tw_unpack_bytes(in, &(value), sizeof(value))
#define TW_UNPACK_ARRAY(in, array) ((array) = tw_unpack_elements(in, sizeof *(array)))

#endif
