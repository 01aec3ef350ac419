/* Conjugate gradients for Poisson's equation on a square: long loops, and few calls. */
#include <stdio.h>
#include <stdlib.h>

enum {
    SIDE = 200,
    CELLS = SIDE * SIDE,
    ITERATIONS = 200
};

static double solution[CELLS], residual[CELLS], direction[CELLS], product[CELLS];

static void apply_laplacian(double *out, const double *in)
{
    for (int row = 1; row < SIDE - 1; row++)
        for (int i = row * SIDE + 1; i < (row + 1) * SIDE - 1; i++)
            out[i] = 4 * in[i] - in[i - 1] - in[i + 1] - in[i - SIDE] - in[i + SIDE];
}

static double dot(const double *a, const double *b)
{
    double sum = 0;
    for (int i = 0; i < CELLS; i++)
        sum += a[i] * b[i];
    return sum;
}

static void combine(double *out, double keep, double add, const double *in)
{
    for (int i = 0; i < CELLS; i++)
        out[i] = keep * out[i] + add * in[i];
}

static double solve(int source)
{
    for (int i = 0; i < CELLS; i++) {
        solution[i] = 0;
        residual[i] = direction[i] = i == source;
    }
    double norm = dot(residual, residual);
    for (int i = 0; i < ITERATIONS; i++) {
        apply_laplacian(product, direction);
        double step = norm / dot(direction, product), before = norm;
        combine(solution, 1, step, direction);
        combine(residual, 1, -step, product);
        norm = dot(residual, residual);
        combine(direction, norm / before, 1, residual);
    }
    return solution[source];
}

int main(int argc, char **argv)
{
    double sum = 0;
    for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--)
        sum += solve(CELLS / 2 + 1 + (int)(left % (SIDE - 2)));
    printf("%.9f\n", sum);
    return 0;
}
