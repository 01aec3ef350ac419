#include "symbols/source_text.h"

#include <errno.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "base/containers.h"
#include "base/strings.h"
#include "common/trim.h"

enum {
    LARGEST_SOURCE = 16 << 20,
    LONGEST_LINE = 1000,
    TAB_WIDTH = 8
};

static char *tidied(const char *line)
{
    char wide[LONGEST_LINE + TAB_WIDTH + 1];
    size_t length = 0;
    for (; *line && length < LONGEST_LINE; line++)
        do
            wide[length++] = (char)(*line == '\t' ? ' ' : *line);
        while (*line == '\t' && length % TAB_WIDTH);
    while (length > 0 && strchr(TW_SPACES, wide[length - 1]))
        length--;
    return tw_valid_text(wide, length);
}

struct tw_source_text tw_read_source(const char *path, double built_s)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    struct tw_source_text text = {
        TW_SOURCE_UNREADABLE, NULL,
        fnmatch("*.@(f|for|ftn|f[0-9][0-9]|fpp)", path, FNM_EXTMATCH | FNM_CASEFOLD) == 0};
    struct stat status;
    if (stat(path, &status) != 0) {
        text.state = errno == EACCES ? TW_SOURCE_UNREADABLE : TW_SOURCE_MISSING;
        return text;
    }
    /* The path is the binary's word, and merely opening a device can have effects. */
    FILE *file = S_ISREG(status.st_mode) && status.st_size > 0 && status.st_size <= LARGEST_SOURCE
                     ? fopen(path, "re")
                     : NULL;
    if (!file)
        return text;
    char *line = NULL;
    size_t size = 0;
    bool is_text = true;
    for (ssize_t length; is_text && (length = getline(&line, &size, file)) >= 0;) {
        bool is_marked = !text.lines && strncmp(line, byte_order_mark, 3) == 0;
        is_text = strlen(line) == (size_t)length;
        arrput(text.lines, tidied(line + (is_marked ? 3 : 0)));
    }
    free(line);
    fclose(file);
    double changed_s = (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9;
    if (is_text)
        text.state =
            built_s > 0 && changed_s > built_s + 1e-6 ? TW_SOURCE_NEWER : TW_SOURCE_AS_BUILT;
    else
        tw_source_text_free(&text);
    return text;
}

void tw_source_text_free(struct tw_source_text *text)
{
    tw_free_texts(text->lines);
    text->lines = NULL;
}

char *tw_source_path(const char *directory, const char *file)
{
    if (!file || file[0] == '/' || !directory)
        return file ? tw_format("%s", file) : NULL;
    return tw_format("%s/%s", directory, file);
}

const struct tw_source_text *tw_cached_source(struct tw_source_cache *cache, const char *directory,
                                              const char *file)
{
    char *path = tw_source_path(directory, file);
    if (!cache->files)
        sh_new_arena(cache->files);
    if (shgeti(cache->files, path) < 0) {
        struct tw_source_text text = tw_read_source(path, cache->built_s);
        if (text.state != TW_SOURCE_AS_BUILT)
            tw_source_text_free(&text);
        shput(cache->files, path, text);
    }
    const struct tw_source_text *text = &shgetp(cache->files, path)->value;
    free(path);
    return text;
}

void tw_source_cache_free(struct tw_source_cache *cache)
{
    for (ptrdiff_t i = 0; i < shlen(cache->files); i++)
        tw_source_text_free(&cache->files[i].value);
    shfree(cache->files);
}
