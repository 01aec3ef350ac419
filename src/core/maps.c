#include "core/maps.h"

#include <string.h>

#include "output/sys.h"

static uint64_t read_hex(char **text)
{
    uint64_t value = 0;
    for (; (**text >= '0' && **text <= '9') || (**text >= 'a' && **text <= 'f'); ++*text)
        value = value << 4 | (uint64_t)(**text <= '9' ? **text - '0' : **text - 'a' + 10);
    return value;
}

static char *next_field(char *text)
{
    text += strcspn(text, " ");
    return text + strspn(text, " ");
}

/* The kernel spells a newline in a path as \012, and escapes nothing else. */
static void restore_newlines(char *path)
{
    static const char escape[] = "\\012";
    for (char *at = path; (at = strchr(at, '\\')); at++)
        if (strncmp(at, escape, strlen(escape)) == 0) {
            *at = '\n';
            memmove(at + 1, at + strlen(escape), strlen(at + strlen(escape)) + 1);
        }
}

/* A line is: start-end permissions offset device inode path */
static void read_line(struct tw_mapping *mapping, char *line)
{
    mapping->start = read_hex(&line);
    line++;
    mapping->end = read_hex(&line);
    char *permissions = next_field(line);
    line = next_field(permissions);
    uint64_t offset = read_hex(&line);
    char *path = next_field(next_field(next_field(line)));

    /* A file's mappings are neighbours, and several may have offset 0. The first is its start. */
    if (*path && strcmp(path, mapping->path) == 0)
        return;
    bool may_be_elf = *path == '/' || strcmp(path, "[vdso]") == 0;
    mapping->image = may_be_elf && offset == 0 && *permissions == 'r' ? mapping->start : 0;
    *(char *)mempcpy(mapping->path, path, strnlen(path, sizeof mapping->path - 1)) = '\0';
}

static bool search(struct tw_mapping *mapping, int fd, uintptr_t address)
{
    char *buffer = mapping->buffer;
    size_t held = 0;
    long got;
    while ((got = TW_SYS(read, fd, buffer + held, sizeof mapping->buffer - held)) > 0) {
        char *line = buffer, *end = buffer + held + got, *newline;
        for (; (newline = memchr(line, '\n', (size_t)(end - line))); line = newline + 1) {
            *newline = '\0';
            read_line(mapping, line);
            if (address < mapping->end)
                return address >= mapping->start;
        }
        held = (size_t)(end - line);
        memmove(buffer, line, held);
    }
    return false;
}

bool tw_mapping_find(struct tw_mapping *mapping, uintptr_t address)
{
    /* /proc/self is the main thread's, and has no maps once that has called pthread_exit(). */
    int fd = tw_open("/proc/thread-self/maps", O_RDONLY);
    fd = fd >= 0 ? fd : tw_open("/proc/self/maps", O_RDONLY);
    bool found = search(mapping, fd, address);
    tw_close(fd);
    restore_newlines(mapping->path);
    return found;
}
