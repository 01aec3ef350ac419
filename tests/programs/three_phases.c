/* Three phases of at least 0.3 s, each with its own short calls, inside one long call. */
#include "support/work.h"

#define PHASE(name)                                                                                \
    KEEP static void name(void)                                                                    \
    {                                                                                              \
        nap(0.01);                                                                                 \
    }
PHASE(early)
PHASE(middle)
PHASE(late)

KEEP static void all(void)
{
    double start = now();
    while (now() - start < 0.3)
        early();
    while (now() - start < 0.6)
        middle();
    while (now() - start < 0.9)
        late();
}

int main(void)
{
    all();
    return 0;
}
