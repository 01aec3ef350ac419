// A region in a member function, whose second thread takes longer.
#include <omp.h>

#include "support/work.h"

namespace mesh
{
KEEP void guilty()
{
    nap(0.15);
}

struct Grid {
    int late = 1;
    KEEP void sweep() const
    {
#pragma omp parallel num_threads(2)
        if (omp_get_thread_num() == late)
            guilty();
        EFFECT();
    }
};
} // namespace mesh

int main()
{
    mesh::Grid().sweep();
}
