/* sudden_ends exit|finalize: inside a region, ends the program or only its recording. */
#include <omp.h>
#include <stdio.h>
#include <string.h>
#include <trace.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int turns = 0;
    for (int round = 0; round < 3 && argc > 1; round++) {
#pragma omp parallel num_threads(2)
        {
#pragma omp barrier
            if (round == 1 && omp_get_thread_num() == 1 && strcmp(argv[1], "exit") == 0)
                _exit(3);
            if (round == 1 && omp_get_thread_num() == 1)
                trace_finalize();
#pragma omp task
#pragma omp critical
            turns++;
        }
    }
    printf("%d\n", turns);
    return 0;
}
