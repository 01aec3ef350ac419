/* Two threads that never wait for each other. */
#include <pthread.h>

#include "support/work.h"

static void *compute(void *unused)
{
    burn(0.15);
    return unused;
}

int main(void)
{
    pthread_t other;
    if (pthread_create(&other, NULL, compute, NULL) != 0)
        return 1;
    compute(NULL);
    return pthread_join(other, NULL);
}
