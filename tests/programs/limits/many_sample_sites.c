/* Burns CPU time under 40 different paths. */
#include "support/must.h"

KEEP static void descend(int levels)
{
    burn(0.008);
    if (levels > 1)
        descend(levels - 1);
}

int main(void)
{
    descend(40);
    return 0;
}
