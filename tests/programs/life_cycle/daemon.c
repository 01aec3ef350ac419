/* Becomes a daemon, which changes directory but keeps its output. */
#include "support/must.h"

LEAF(before)
LEAF(in_daemon)

int main(void)
{
    before();
    MUST(daemon(0, 1) == 0);
    in_daemon();
    puts("served");
    return 0;
}
