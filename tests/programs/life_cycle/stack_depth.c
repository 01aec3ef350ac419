/* Prints how much of the stack is written during a function's first call. */
#include "support/must.h"

enum {
    PAINT = 0xa5
};

static unsigned char stack[256 * 1024] __attribute__((aligned(4096)));

KEEP static void earlier_call(void)
{
    __asm__ volatile("");
}

KEEP static void first_call(void)
{
    __asm__ volatile("");
}

KEEP static void *work(void *unused)
{
    earlier_call(); /* the loader may have symbols to bind */
    volatile unsigned char *top = (unsigned char *)__builtin_frame_address(0) - 128, *low = stack;
    for (volatile unsigned char *byte = low; byte < top; byte++)
        *byte = PAINT;
    first_call();
    while (*low == PAINT)
        low++;
    printf("bytes %td\n", top - low);
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_attr_t own_stack;
    pthread_attr_init(&own_stack);
    MUST(pthread_attr_setstack(&own_stack, stack, sizeof stack) == 0);
    MUST(pthread_create(&thread, &own_stack, work, NULL) == 0);
    join_thread(thread);
    return 0;
}
