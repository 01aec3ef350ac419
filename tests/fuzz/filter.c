/* Takes its input as a filter file, and each entry also as a symbol to look up. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "common/filter.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void add(void *context, enum tw_filter_kind kind, const char *entry)
{
    (void)context, (void)kind;
    assert(*entry && !strpbrk(entry, "\r\n"));
    char *name = strdup(entry); /* alone, so that reading past either end shows */
    tw_filter_entry hash = tw_filter_hash((struct tw_span){name, strlen(name)});
    struct tw_filter filter = {&hash, 1};
    assert(tw_filter_has(&filter, "_Z1fv", name));
    tw_filter_has(&filter, name, NULL);
    assert(tw_name_stem(name).length <= strlen(name));
    free(name);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = calloc(size + 1, 1);
    size_t line;
    memcpy(text, data, size);
    const char *problem = tw_filter_parse(text, size, &line, add, NULL);
    assert(!problem || (line >= 1 && line <= size + 1));
    free(text);
    return 0;
}
