/* Counts primes by trial division, with OpenMP.
 *
 * The bug: larger numbers take longer to test, and the default schedule gives all the largest to
 * the last thread. schedule(dynamic) mends it.
 *
 *     tcc-wrap gcc -O2 -fopenmp primes.c -o primes && ./primes && tracewrap report
 */
#include <stdbool.h>
#include <stdio.h>

enum {
    BLOCKS = 64,
    BLOCK_SIZE = 1000
};

static bool is_prime(int number)
{
    for (int divisor = 2; divisor < number; divisor++)
        if (number % divisor == 0)
            return false;
    return number > 1;
}

static int count_in_block(int block)
{
    int count = 0;
    for (int number = block * BLOCK_SIZE; number < (block + 1) * BLOCK_SIZE; number++)
        count += is_prime(number);
    return count;
}

static int count_primes(void)
{
    int count = 0;
#pragma omp parallel for num_threads(4) reduction(+ : count)
    for (int block = 0; block < BLOCKS; block++)
        count += count_in_block(block);
    return count;
}

int main(void)
{
    printf("%d primes below %d\n", count_primes(), BLOCKS * BLOCK_SIZE);
    return 0;
}
