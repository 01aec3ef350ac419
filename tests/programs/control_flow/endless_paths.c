/* Two functions each call both, down to the depth given, so that every call has a new path. */
#include "support/must.h"

static void right(int levels);

KEEP static void left(int levels)
{
    if (levels > 1) {
        left(levels - 1);
        right(levels - 1);
    }
}

KEEP static void right(int levels)
{
    if (levels > 1) {
        right(levels - 1);
        left(levels - 1);
    }
}

int main(int argc, char **argv)
{
    MUST(argc == 2);
    left(atoi(argv[1]));
    right(atoi(argv[1]));
    return 0;
}
