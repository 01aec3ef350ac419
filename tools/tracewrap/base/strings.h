/* Making strings. The caller frees each, and running out of memory exits. */
#ifndef TW_BASE_STRINGS_H
#define TW_BASE_STRINGS_H

#include <stddef.h>
#include <stdio.h>

/* A copy of at most `size` bytes of text, with a ? for each byte that is not UTF-8. */
char *tw_valid_text(const char *text, size_t size);

/* The same of all of it. NULL stays NULL. */
char *tw_valid_copy(const char *text);

/* Lengthens *text, which is from malloc() or NULL. */
void tw_append(char **text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A C++ name without its scopes, result and parameters: at, for ns::Vec<int>::at(int) const. It is
 * all that GCC's debug information has for a static function that was inlined everywhere. */
char *tw_bare_name(const char *name);

/* "NAME (FILE:LINE)" without the file's directory, or only the name if there is no file. */
char *tw_name_and_line(const char *name, const char *file, int line);

/* Text that is printed in pieces, and then taken as one string. It must not move meanwhile. */
struct tw_text_buffer {
    FILE *out;
    char *text;
    size_t size;
};

FILE *tw_text_buffer_begin(struct tw_text_buffer *buffer);
char *tw_text_buffer_finish(struct tw_text_buffer *buffer);

#endif
