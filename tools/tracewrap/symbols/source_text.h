/* The text of source files, for as long as it is the text that was compiled. */
#ifndef TW_SYMBOLS_SOURCE_TEXT_H
#define TW_SYMBOLS_SOURCE_TEXT_H

#include <stdbool.h>
#include <string.h>

enum tw_source_state {
    TW_SOURCE_AS_BUILT,
    TW_SOURCE_NEWER, /* than the program */
    TW_SOURCE_MISSING,
    TW_SOURCE_UNREADABLE, /* or too large, or not text */
};

struct tw_source_text {
    enum tw_source_state state;
    char **lines; /* an array of valid text, without line ends and with spaces for tabs */
    bool is_fortran;
};

/* `built_s` is the Unix time at which the program was linked, or 0 if that is not known. */
struct tw_source_text tw_read_source(const char *path, double built_s);
void tw_source_text_free(struct tw_source_text *text);

/* `file` as debug information has it, made absolute if `directory` allows. The caller frees it. */
char *tw_source_path(const char *directory, const char *file);

/* The files of one binary. Set `built_s`, and leave the rest zero. */
struct tw_source_cache {
    double built_s;
    struct {
        char *key;
        struct tw_source_text value;
    } * files;
};

/* It has no lines unless it is as it was built, and lasts until the next call. */
const struct tw_source_text *tw_cached_source(struct tw_source_cache *cache, const char *directory,
                                              const char *file);
void tw_source_cache_free(struct tw_source_cache *cache);

/* Clang spells the path of libstdc++'s headers through its own directory. */
static inline bool tw_is_system_header(const char *file)
{
    return file &&
           (strstr(file, "/usr/include/") || (strstr(file, "/include/") && strstr(file, "/c++/")));
}

#endif
