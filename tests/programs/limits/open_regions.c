/* Opens 5,000 regions inside each other, and then closes them. */
#include "support/must.h"
#include "trace.h"

LEAF(after)

int main(void)
{
    for (int i = 0; i < 5000; i++)
        trace_push("nested");
    for (int i = 0; i < 5000; i++)
        trace_pop("nested");
    after();
    return 0;
}
