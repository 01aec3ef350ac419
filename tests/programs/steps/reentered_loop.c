/* An interpreter's loop, which is entered for a moment many times, and for long a few times. */
#include "support/work.h"

KEEP static void interpret(int kind)
{
    if (kind == 2)
        interpret(0);
    if (kind)
        nap(0.05);
    else
        spin(1000);
}

int main(void)
{
    for (int i = 0; i < 400; i++)
        interpret(i % 100 == 50 ? 2 : 0);
    return 0;
}
