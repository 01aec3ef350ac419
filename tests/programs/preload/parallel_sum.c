/* One OpenMP region, entered three times by two threads. */
#include <stdio.h>

int main(void)
{
    int sum = 0;
    for (int round = 0; round < 3; round++) {
#pragma omp parallel num_threads(2) reduction(+ : sum)
        sum++;
    }
    printf("%d\n", sum);
    return 0;
}
