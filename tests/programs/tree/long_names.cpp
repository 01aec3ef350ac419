/* Functions that can be called by less than their whole names, and some that cannot. */
#include "support/work.h"

namespace physics
{
template <typename T> struct Grid {
    __attribute__((noinline)) void relax(T)
    {
        nap(0.002);
    }
    __attribute__((noinline)) void reset()
    {
        nap(0.001);
    }
};

struct Particles {
    __attribute__((noinline)) void reset()
    {
        nap(0.001);
    }
};
} // namespace physics

int main()
{
    physics::Grid<double> grid;
    for (int i = 0; i < 6; i++)
        grid.relax(1.0);
    grid.reset();
    physics::Particles().reset();
}
