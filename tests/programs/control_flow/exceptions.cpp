/* Throws through three frames, with a destructor that runs on the way and a rethrow. */
#include "support/must.h"

LEAF(cleanup)
LEAF(noticed)
LEAF(after)

struct Guard {
    KEEP ~Guard()
    {
        cleanup();
    }
};

KEEP static void thrower(int value)
{
    throw value;
}

KEEP static void guarded(int value)
{
    Guard guard;
    thrower(value);
}

KEEP static void rethrower(int value)
{
    try {
        guarded(value);
    } catch (...) {
        noticed();
        throw;
    }
}

int main()
{
    int sum = 0;
    for (int i = 0; i < 100; i++) {
        try {
            rethrower(i);
        } catch (int value) {
            sum += value;
        }
        after();
    }
    printf("%d\n", sum);
    return 0;
}
