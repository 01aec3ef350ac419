/* What a mirror's copy holds of the live file, piece by piece, so that only changes are sent.
 * The copying process and the program both make copies, so this is kept in a file beside the live
 * one. Both use it under the mirror's lock. */
#ifndef TW_OUTPUT_MANIFEST_H
#define TW_OUTPUT_MANIFEST_H

#include <stddef.h>

#include "output/format.h"

/* A chunk that holds events or has held them; or up to a page of other chunks, which never move. */
struct tw_piece {
    uint64_t offset;
    uint64_t held;     /* a fingerprint of what the copy has here, or 0 */
    uint64_t live;     /* and of what the live file has */
    uint64_t use;      /* tw_chunk_use(), or 0 while it is empty */
    uint32_t since_ms; /* when this use was first seen */
    uint32_t size;
    bool is_events;
    bool is_written; /* the copy has something here */
    bool is_joined;  /* in the copy, it is still part of one chunk with the piece before */
};

struct tw_manifest {
    struct tw_manifest_summary {
        uint64_t checksum, count;
        uint64_t copy_size;
        uint64_t header;      /* a fingerprint of the copy's */
        uint32_t lifetime_ms; /* of the chunks that were used again of late, or 0 if none was */
        uint32_t lag_s;       /* as in the header */
    } summary;
    struct tw_piece *pieces;
    size_t mapped;
    bool is_lost; /* nothing is known of the copy */
};

/* Never 0. */
uint64_t tw_fingerprint(const void *bytes, size_t size);

/* Differs each time that a chunk's space is used again. 0 if it has no events now. */
uint64_t tw_chunk_use(const struct tw_chunk *chunk);

/* Of a chunk of events. One that is full is not read. */
uint64_t tw_events_fingerprint(const struct tw_chunk *header, const void *whole);

/* Reads the manifest in `fd`, which may be invalid, and brings it up to date with the live file.
 * Returns false if there is no memory. */
bool tw_manifest_open(struct tw_manifest *manifest, int fd, const char *live, size_t size,
                      uint32_t now_ms);

/* Saves it, and frees its memory. */
void tw_manifest_close(struct tw_manifest *manifest, int fd);

#endif
