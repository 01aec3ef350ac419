#include "export/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "base/containers.h"

enum {
    RECORDS_PER_BLOCK = 256
};

static void check(const char *purpose, bool good)
{
    if (!good)
        tw_die("cannot write %s: %s", purpose, strerror(errno));
}

struct tw_spool_file tw_spool_file_open(const char *neighbour, const char *purpose)
{
    char *path = tw_format("%.*s/XXXXXX", (int)(strrchr(neighbour, '/') - neighbour), neighbour);
    int descriptor = mkostemp(path, O_CLOEXEC);
    check(purpose, descriptor >= 0 && unlink(path) == 0);
    free(path);
    return (struct tw_spool_file){.descriptor = descriptor, .purpose = purpose};
}

static size_t block_size(const struct tw_spool *spool)
{
    return spool->record_size * RECORDS_PER_BLOCK;
}

static void write_block(struct tw_spool *spool)
{
    struct tw_spool_file *file = spool->file;
    arrput(spool->offsets, file->size);
    for (size_t done = 0; done < block_size(spool);) {
        ssize_t written = pwrite(file->descriptor, spool->block + done, block_size(spool) - done,
                                 (off_t)file->size);
        check(file->purpose, written > 0);
        done += (size_t)written;
        file->size += (size_t)written;
    }
}

void tw_spool_add(struct tw_spool *spool, const void *record)
{
    size_t place = spool->count % RECORDS_PER_BLOCK;
    if (!spool->block)
        spool->block = tw_zeroed(1, block_size(spool));
    else if (place == 0)
        write_block(spool);
    spool->block_number = spool->count++ / RECORDS_PER_BLOCK;
    memcpy(spool->block + place * spool->record_size, record, spool->record_size);
}

const void *tw_spool_at(struct tw_spool *spool, size_t index)
{
    size_t number = index / RECORDS_PER_BLOCK;
    if (number != spool->block_number) {
        if (spool->block_number == arrlenu(spool->offsets))
            write_block(spool);
        errno = EIO;
        check(spool->file->purpose,
              pread(spool->file->descriptor, spool->block, block_size(spool),
                    (off_t)spool->offsets[number]) == (ssize_t)block_size(spool));
        spool->block_number = number;
    }
    return spool->block + index % RECORDS_PER_BLOCK * spool->record_size;
}

void tw_spool_free(struct tw_spool *spool)
{
    arrfree(spool->offsets);
    free(spool->block);
    *spool = (struct tw_spool){.file = spool->file, .record_size = spool->record_size};
}
