#include "output/ancestors.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/hash.h"
#include "output/sys.h"

static char text[4096];

static const char *path_of(char path[static 64], long pid, const char *name)
{
    snprintf(path, 64, "/proc/%ld/%s", pid, name);
    return path;
}

char *tw_read_proc_file(long pid, const char *name, size_t *length)
{
    char path[64];
    *length = tw_read_file(path_of(path, pid, name), text, sizeof text);
    return text;
}

/* Counting from 1, as proc(5) does. The second is a name, which may have spaces. */
static long long stat_field(long pid, int field)
{
    size_t length;
    const char *at = strrchr(tw_read_proc_file(pid, "stat", &length), ')');
    for (int i = 2; at && i < field; i++)
        at = strchr(at + 1, ' ');
    return at ? strtoll(at, NULL, 10) : 0;
}

enum {
    PARENT_FIELD = 4,
    START_TIME_FIELD = 22
};

long tw_parent_of(long pid)
{
    return (long)stat_field(pid, PARENT_FIELD);
}

uint64_t tw_process_signature(long pid)
{
    uint64_t start = (uint64_t)stat_field(pid, START_TIME_FIELD);
    size_t length = tw_read_file("/proc/sys/kernel/random/boot_id", text, sizeof text);
    return tw_hash_word(tw_hash_word(tw_hash_bytes(TW_HASH_START, text, length) + start) +
                        (uint64_t)pid);
}

/* An environment may be long, so its entries are compared by their hashes as they go by. */
bool tw_shares_variable(long pid, const char *name)
{
    const char *value = getenv(name);
    if (!value)
        return false;
    uint64_t wanted = tw_hash_text(tw_hash_byte(tw_hash_text(TW_HASH_START, name), '='), value);
    uint64_t entry = TW_HASH_START;
    char path[64];
    int fd = tw_open(path_of(path, pid, "environ"), O_RDONLY);
    bool found = false;
    for (long length; !found && (length = TW_SYS(read, fd, text, sizeof text)) > 0;) {
        for (long i = 0; i < length; i++) {
            found |= !text[i] && entry == wanted;
            entry = text[i] ? tw_hash_byte(entry, (unsigned char)text[i]) : TW_HASH_START;
        }
    }
    tw_close(fd);
    return found;
}
