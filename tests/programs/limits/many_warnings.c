/* Makes 100 different mistakes. */
#include <stdio.h>

#include "trace.h"

int main(void)
{
    for (int i = 0; i < 100; i++) {
        char name[32];
        snprintf(name, sizeof name, "mistake %d", i);
        trace_pop(name);
    }
    return 0;
}
