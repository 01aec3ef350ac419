// Regions in static functions that are inlined. With an argument that is not empty, one takes
// longer.
#include <cstdlib>

extern "C" void GOMP_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags);

static double cells[64];

namespace mesh
{
static inline void check_all_the_cells(const double *values, long count, long turns, double least)
{
#pragma omp parallel for num_threads(1)
    for (long i = 0; i < count; i++)
        for (volatile long turn = 0; turn < turns; turn = turn + 1) // the hot line
            if (values[i] < least)
                std::abort();
}
} // namespace mesh

// GCC's scheduling can put the call that opens a region of host() among the code of a function that
// is inlined beside it. This spells that out, so that it does not depend on the compiler's mood.
static void body(void *) __asm__("_ZL4hostv._omp_fn.0");
static void body(void *)
{
}

__attribute__((always_inline, no_instrument_function)) static inline void neighbour()
{
    GOMP_parallel(body, nullptr, 1, 0);
}

static void host()
{
    neighbour();
}

int main(int argc, char **argv)
{
    host();
    mesh::check_all_the_cells(cells, 64, argc > 1 && *argv[1] ? 6000000 : 2000000, -argc);
}
