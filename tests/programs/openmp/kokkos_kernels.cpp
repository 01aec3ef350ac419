// One Kokkos kernel of each kind, inside a Kokkos region.
#include <Kokkos_Core.hpp>

#include "support/work.h"

int main(int argc, char **argv)
{
    Kokkos::ScopeGuard guard(argc, argv);
    long sum = 0;
    Kokkos::Profiling::pushRegion("step");
    for (int i = 0; i < 3; i++)
        Kokkos::parallel_for("fill", 2, [](int) { tell("fill", nap(0.02)); });
    Kokkos::parallel_reduce(
        "sum", 10, [](int i, long &part) { part += i; }, sum);
    Kokkos::parallel_scan("offsets", 10, [](int i, long &part, bool) { part += i; });
    Kokkos::Profiling::popRegion();
    return sum != 45;
}
