/* The process's mapped file. What is stored in a chunk is in the kernel's hands at once, so it
 * survives SIGKILL. No descriptor is kept: the program may close or reuse any.
 * All but tw_file_create() is lock-free and signal-safe. */
#ifndef TW_OUTPUT_FILE_H
#define TW_OUTPUT_FILE_H

#include <stddef.h>

#include "output/format.h"

/* The header of the open file. Before there is one, a private stand-in. */
extern struct tw_header *tw_header;

/* Makes a new file in `directory` with a header copied from `header`. In a forked child, this
 * leaves the parent's file behind. Returns 0 or an errno value. */
int tw_file_create(const char *directory, const char *stem, const struct tw_header *header);

/* Creates an empty file with a name made from `stem` that no file has yet, and writes its path to
 * `name`, of PATH_MAX bytes. Returns a descriptor, or minus errno. */
int tw_file_claim_name(char *name, const char *directory, const char *stem);

/* Prints the process's first failure to write. */
void tw_file_say_failure(const char *file, int error);

/* Stops using the file, without touching it. */
void tw_file_abandon(void);

const char *tw_file_path(void);

/* Counts the files that this process and its forked ancestors have had. */
uint32_t tw_file_epoch(void);

/* A zeroed chunk with at least `size` bytes in all, or NULL if the file cannot grow.
 * Readers ignore it until it is published. */
struct tw_chunk *tw_chunk_new(size_t size);

/* The same, but leaves the last of the disk's space for totals and for the program. */
struct tw_chunk *tw_chunk_new_optional(size_t size);

/* That again. If the chunk is large enough for a mapping of its own, sets its offset in the file.
 */
struct tw_chunk *tw_chunk_new_placed(size_t size, uint64_t *offset);

/* For what all threads want at one moment, and can do without. Like tw_chunk_new_optional(), but
 * only one caller at a time extends the file, and the others get NULL. Signals must be blocked. */
struct tw_chunk *tw_chunk_try_new(size_t size);

/* Appends a copy of a published chunk of whole pages, with the same care for the disk. Returns its
 * offset, or 0. */
uint64_t tw_chunk_save_optional(const struct tw_chunk *chunk);

/* Writes such a copy over a chunk of the same size. */
bool tw_chunk_save_at(const struct tw_chunk *chunk, uint64_t offset);

/* Maps a chunk of whole pages that is in the file already, to be used again; or returns NULL. */
struct tw_chunk *tw_chunk_map(uint64_t offset, size_t size);

/* Whether the file may take that many more bytes of optional chunks. */
bool tw_file_can_spare(size_t size);

/* Whether the disk that holds `place` would still have that reserve after `size` more bytes. */
bool tw_disk_can_spare(const char *place, uint64_t size);

void tw_chunk_publish(struct tw_chunk *chunk, enum tw_chunk_kind kind);

/* Stores FIRST and SECOND, joined, as a chunk of text. */
void tw_file_note(enum tw_chunk_kind kind, const char *first, const char *second);

void tw_file_count_loss(enum tw_loss loss, uint64_t amount);

#endif
