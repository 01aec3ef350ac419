/* Fork handlers that were registered before the runtime's, so that the child's runs before it. */
#include "support/must.h"

LEAF(prepare)
LEAF(in_parent)
LEAF(in_child)

KEEP static void earliest(void)
{
    pthread_atfork(prepare, in_parent, in_child);
}

__attribute__((section(".preinit_array"), used)) static void (*const preinit)(void) = earliest;

int main(void)
{
    for (int i = 0; i < 3; i++) {
        pid_t child = fork();
        if (child == 0)
            return 0;
        MUST(status_of(child) == 0);
    }
    return 0;
}
