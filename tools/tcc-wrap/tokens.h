/* Splits preprocessed C or C++ into words, literals and single characters. */
#ifndef TW_TCC_WRAP_TOKENS_H
#define TW_TCC_WRAP_TOKENS_H

/* Calls `read` with each token of the line, which is changed meanwhile. */
void tw_read_tokens(char *line, void (*read)(void *context, const char *token), void *context);

#endif
