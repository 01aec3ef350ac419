/* Command lines. tcc-wrap is short-lived, so words are shared freely and never freed. */
#ifndef TW_TCC_WRAP_WORDS_H
#define TW_TCC_WRAP_WORDS_H

#include <stdbool.h>
#include <stddef.h>

struct tw_words {
    const char **at; /* ends with NULL, unless there are no words */
    size_t count;
};

void tw_words_add(struct tw_words *words, const char *word);
void tw_words_add_all(struct tw_words *words, const char *const *more); /* up to a NULL */
#define TW_WORDS_ADD(words, ...) tw_words_add_all(words, (const char *const[]){__VA_ARGS__, NULL})

/* Splits `text` at white space, minding quotes and backslashes as compilers do in @files. */
void tw_words_split(struct tw_words *words, const char *text);

bool tw_words_have(const struct tw_words *words, const char *word);
bool tw_is_among(const char *word, const char *const *list);
#define TW_IS_AMONG(word, ...) tw_is_among(word, (const char *const[]){__VA_ARGS__, NULL})

bool tw_starts_with(const char *word, const char *prefix);

char *tw_words_join(const struct tw_words *words, char separator);

/* As one line that a shell would read back. */
char *tw_words_line(const struct tw_words *words);

/* Runs a command with no input. Returns all that it printed, or NULL if it failed. */
char *tw_words_capture(const struct tw_words *command);

/* Anything else, such as a pipe, can be read only once, and the compiler needs it. */
bool tw_is_regular_file(const char *path);

/* A whole file, ended with a NUL, or NULL with errno set. `size` may be NULL. */
char *tw_read_text(const char *path, size_t *size);

#endif
