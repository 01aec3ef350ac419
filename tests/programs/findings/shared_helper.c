/* Serial code and a parallel region spend their time in the same untimed helper. */
#include "support/work.h"

KEEP static void set_up(void)
{
    burn(0.25);
}

int main(void)
{
    set_up();
#pragma omp parallel num_threads(2)
    burn(0.015);
    return 0;
}
