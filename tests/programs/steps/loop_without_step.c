/* No function holds half of this loop's time. Turn 17 is slow. */
#include "support/work.h"

KEEP void forces(void)
{
    nap(0.005);
}

KEEP void neighbours(int number)
{
    nap(number == 17 ? 0.12 : 0.002);
}

KEEP void move(void)
{
    nap(0.004);
}

KEEP void output(void)
{
    nap(0.004);
}

int main(void)
{
    for (int number = 0; number < 50; number++) {
        neighbours(number);
        move();
        output();
        forces();
    }
    return 0;
}
