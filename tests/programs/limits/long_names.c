/* Names at and past the limits of length. */
#include <string.h>

#include "trace.h"

static char name[5001];

int main(void)
{
    memset(name, 'a', 1023);
    trace_push(name);
    trace_pop(name);
    memset(name, 'b', 5000);
    trace_push(name);
    trace_pop(name);
    trace_thread_name(name);
    return 0;
}
