/* Every region has a name of its own. */
#include "support/must.h"
#include "trace.h"

LEAF(after)

int main(void)
{
    char name[32];
    for (int i = 0; i < 1000000; i++) {
        snprintf(name, sizeof name, "request %d", i);
        trace_push(name);
        trace_pop(name);
    }
    after();
    return 0;
}
