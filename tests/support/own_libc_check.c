/* Compares the runtime's string functions, which are linked in with own_ before their names, with
 * libc's: on every pair of short strings from a few letters, and on overlapping memory. */
#include <assert.h>
#include <string.h>

#define OWN(name)                                                                                  \
    ({                                                                                             \
        extern __typeof__(name) own_##name;                                                        \
        own_##name;                                                                                \
    })
#define SAME(name, ...) assert(OWN(name)(__VA_ARGS__) == (name)(__VA_ARGS__))
#define SIGN(number) (((number) > 0) - ((number) < 0))
#define SAME_SIGN(name, ...) assert(SIGN(OWN(name)(__VA_ARGS__)) == SIGN((name)(__VA_ARGS__)))

enum {
    LETTERS = 5,
    LONGEST = 3,
    STRINGS = LETTERS * LETTERS * LETTERS
};

static void spell(char *text, int number)
{
    for (int i = 0; i < LONGEST; i++, number /= LETTERS)
        text[i] = "\0aA,\xe9"[number % LETTERS];
}

static void compare_searches(const char *a, const char *b, size_t size)
{
    SAME(strlen, a);
    SAME(strnlen, a, size);
    SAME(memchr, a, *b, size);
    SAME(strchr, a, *b);
    SAME(strchrnul, a, *b);
    SAME(strrchr, a, *b);
    SAME(strstr, a, b);
    SAME(strspn, a, b);
    SAME(strcspn, a, b);
    SAME(strpbrk, a, b);
    SAME_SIGN(memcmp, a, b, size);
    SAME_SIGN(strcmp, a, b);
    SAME_SIGN(strncmp, a, b, size);
    SAME_SIGN(strcasecmp, a, b);
    SAME_SIGN(strncasecmp, a, b, size);
}

static void compare_copies(const char *a, const char *b, size_t size)
{
    char own[] = "xxxxxxxx", libcs[] = "xxxxxxxx", *own_rest = own, *libcs_rest = libcs;
    assert(OWN(stpcpy)(own, a) - own == stpcpy(libcs, a) - libcs);
    assert(OWN(strsep)(&own_rest, b) - own == strsep(&libcs_rest, b) - libcs);
    assert(own_rest ? own_rest - own == libcs_rest - libcs : !libcs_rest);
    assert(OWN(strncpy)(own + 4, b, size) - own == strncpy(libcs + 4, b, size) - libcs);
    assert(memcmp(own, libcs, sizeof own) == 0);
}

static void compare_moves(size_t to, size_t from, size_t size)
{
    char own[200], libcs[sizeof own];
    for (size_t i = 0; i < sizeof own; i++)
        own[i] = libcs[i] = (char)i;
    assert(OWN(memmove)(own + to, own + from, size) == own + to);
    memmove(libcs + to, libcs + from, size);
    assert(memcmp(own, libcs, sizeof own) == 0);
    assert(OWN(memset)(own + to, (int)from - 9, size) == own + to);
    memset(libcs + to, (int)from - 9, size);
    assert(memcmp(own, libcs, sizeof own) == 0);
}

int main(void)
{
    char a[LONGEST + 1] = "", b[LONGEST + 1] = "";
    for (int pair = 0; pair < STRINGS * STRINGS; pair++) {
        spell(a, pair / STRINGS);
        spell(b, pair % STRINGS);
        for (size_t size = 0; size <= LONGEST + 1; size++) {
            compare_searches(a, b, size);
            compare_copies(a, b, size);
        }
    }
    for (size_t to = 0; to < 20; to++)
        for (size_t from = 0; from < 20; from++)
            for (size_t size = 0; size < 150; size++)
                compare_moves(to, from, size);
    return 0;
}
