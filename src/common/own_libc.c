/* The runtime's own versions of the libc functions that it uses while the program runs. A program
 * or a sanitizer may replace libc's, and a replacement would then run inside hooks and handlers.
 *
 * mk/runtime.mk renames these, and all calls of them, so that the program never sees them. That
 * covers the calls that the compiler makes up, too. */
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* libc's headers are left out, since they may make macros of these names. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

/* ---- Memory ---- */

typedef char block __attribute__((vector_size(16), aligned(1), may_alias));

void *memmove(void *to, const void *from, size_t size)
{
    char *target = to;
    const char *source = from;
    if ((uintptr_t)to - (uintptr_t)from < size) {
        while (size--)
            target[size] = source[size];
        return to;
    }
    size_t done = 0;
    for (; done + sizeof(block) <= size; done += sizeof(block))
        *(block *)(target + done) = *(const block *)(source + done);
    for (; done < size; done++)
        target[done] = source[done];
    return to;
}

void *memcpy(void *to, const void *from, size_t size)
{
    return memmove(to, from, size);
}

void *mempcpy(void *to, const void *from, size_t size)
{
    return (char *)memmove(to, from, size) + size;
}

void *memset(void *to, int byte, size_t size)
{
    const block pattern = (block){0} + (char)byte;
    char *next = to;
    for (; size >= 4 * sizeof(block); size -= 4 * sizeof(block), next += 4 * sizeof(block))
        ((block *)next)[0] = ((block *)next)[1] = ((block *)next)[2] = ((block *)next)[3] = pattern;
    for (; size >= sizeof(block); size -= sizeof(block), next += sizeof(block))
        *(block *)next = pattern;
    while (size--)
        *next++ = (char)byte;
    return to;
}

int memcmp(const void *left, const void *right, size_t size)
{
    for (const unsigned char *a = left, *b = right; size--; a++, b++)
        if (*a != *b)
            return *a - *b;
    return 0;
}

/* Clang calls this for a memcmp() that is only compared with 0. */
int bcmp(const void *left, const void *right, size_t size)
{
    return memcmp(left, right, size);
}

void *memchr(const void *memory, int byte, size_t size)
{
    for (const char *at = memory; size--; at++)
        if (*at == (char)byte)
            return (void *)at;
    return NULL;
}

/* ---- Strings ---- */

size_t strnlen(const char *text, size_t most)
{
    size_t length = 0;
    while (length < most && text[length])
        length++;
    return length;
}

size_t strlen(const char *text)
{
    return strnlen(text, SIZE_MAX);
}

char *stpcpy(char *to, const char *from)
{
    return (char *)mempcpy(to, from, strlen(from) + 1) - 1;
}

char *strcpy(char *to, const char *from)
{
    stpcpy(to, from);
    return to;
}

char *strncpy(char *to, const char *from, size_t size)
{
    size_t length = strnlen(from, size);
    memset(mempcpy(to, from, length), 0, size - length);
    return to;
}

static int folded(char letter, bool ignores_case)
{
    return ignores_case && letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a'
                                                          : (unsigned char)letter;
}

static int compare(const char *left, const char *right, size_t most, bool ignores_case)
{
    for (; most--; left++, right++) {
        int difference = folded(*left, ignores_case) - folded(*right, ignores_case);
        if (difference || !*left)
            return difference;
    }
    return 0;
}

int strcmp(const char *left, const char *right)
{
    return compare(left, right, SIZE_MAX, false);
}

int strncmp(const char *left, const char *right, size_t most)
{
    return compare(left, right, most, false);
}

int strcasecmp(const char *left, const char *right)
{
    return compare(left, right, SIZE_MAX, true);
}

int strncasecmp(const char *left, const char *right, size_t most)
{
    return compare(left, right, most, true);
}

char *strchrnul(const char *text, int letter)
{
    while (*text && *text != (char)letter)
        text++;
    return (char *)text;
}

char *strchr(const char *text, int letter)
{
    char *found = strchrnul(text, letter);
    return *found == (char)letter ? found : NULL;
}

char *strrchr(const char *text, int letter)
{
    for (size_t left = strlen(text) + 1; left--;)
        if (text[left] == (char)letter)
            return (char *)text + left;
    return NULL;
}

char *basename(const char *path)
{
    char *slash = strrchr(path, '/');
    return slash ? slash + 1 : (char *)path;
}

char *strstr(const char *text, const char *part)
{
    for (size_t length = strlen(part); strncmp(text, part, length) != 0; text++)
        if (!*text)
            return NULL;
    return (char *)text;
}

size_t strspn(const char *text, const char *letters)
{
    size_t length = 0;
    while (text[length] && strchr(letters, text[length]))
        length++;
    return length;
}

size_t strcspn(const char *text, const char *letters)
{
    size_t length = 0;
    while (!strchr(letters, text[length]))
        length++;
    return length;
}

char *strpbrk(const char *text, const char *letters)
{
    text += strcspn(text, letters);
    return *text ? (char *)text : NULL;
}

char *strsep(char **rest, const char *separators)
{
    char *field = *rest, *end = field ? strpbrk(field, separators) : NULL;
    if (end)
        *end++ = '\0';
    *rest = end;
    return field;
}

/* ---- Formatting, which is glibc's under a name that is left alone ---- */

int __vsnprintf(char *text, size_t size, const char *format, va_list arguments);

int vsnprintf(char *text, size_t size, const char *format, va_list arguments)
{
    return __vsnprintf(text, size, format, arguments);
}

int snprintf(char *text, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = __vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return length;
}
