/* Has 20,000 regions whose names are long and full of angle brackets, and one that takes time. */
#include <stdio.h>
#include <string.h>
#include <trace.h>
#include <unistd.h>

int main(void)
{
    char brackets[200] = {0}, name[256];
    memset(brackets, '<', sizeof brackets - 1);
    trace_push("heaviest");
    usleep(500 * 1000);
    trace_pop("heaviest");
    for (int i = 0; i < 20000; i++) {
        snprintf(name, sizeof name, "%d %s", i, brackets);
        trace_push(name);
        trace_counter("number", i);
        trace_pop(name);
    }
    return 0;
}
