/* Records that a reader of a live run looks at, each in a chunk of its own. */
#ifndef TW_WRAP_RECORDS_H
#define TW_WRAP_RECORDS_H

#include "output/arena.h"
#include "output/file.h"

/* Zeroed, and never freed. In private memory if the file is full, and NULL if there is none. */
static inline void *tw_record_new(enum tw_chunk_kind kind, uint32_t thread, size_t size)
{
    struct tw_chunk *chunk = tw_chunk_new(sizeof *chunk + size);
    if (!chunk)
        return tw_alloc(size);
    chunk->thread = thread;
    tw_chunk_publish(chunk, kind);
    return chunk + 1;
}

#endif
