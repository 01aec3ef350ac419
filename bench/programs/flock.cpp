// Birds that steer by their neighbours: C++ that is full of small inline functions.
#include "flock.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace
{

constexpr int side = 32, bird_count = 4000;

Vec wrapped(const Vec &position)
{
    return {std::fmod(position.x() + side, side), std::fmod(position.y() + side, side)};
}

Vec limited(const Vec &velocity)
{
    return velocity * (1 / std::max(1.0, velocity.length()));
}

Vec steering(const Bird &bird, Grid<const Bird *> &grid)
{
    Vec change;
    int column = static_cast<int>(bird.position().x()), row = static_cast<int>(bird.position().y());
    for (int down = -1; down <= 1; down++)
        for (int across = -1; across <= 1; across++)
            for (const Bird *other : grid.at(column + across, row + down)) {
                Vec away = bird.position() - other->position();
                change = change + away * (0.02 / (0.01 + away.dot(away))) +
                         (other->velocity() - bird.velocity()) * 0.002;
            }
    return change;
}

void sort_into(Grid<const Bird *> &grid, const std::vector<Bird> &birds)
{
    grid.clear();
    for (const Bird &bird : birds)
        grid.at(static_cast<int>(bird.position().x()), static_cast<int>(bird.position().y()))
            .push_back(&bird);
}

void step(std::vector<Bird> &birds, Grid<const Bird *> &grid)
{
    sort_into(grid, birds);
    for (Bird &bird : birds)
        bird.head(limited(bird.velocity() + steering(bird, grid)));
    for (Bird &bird : birds)
        bird.move_to(wrapped(bird.position() + bird.velocity() * 0.1));
}

} // namespace

int main(int argc, char **argv)
{
    std::vector<Bird> birds;
    birds.reserve(bird_count);
    for (int i = 0; i < bird_count; i++)
        birds.emplace_back(Vec(drand48() * side, drand48() * side), Vec(drand48(), drand48()));
    Grid<const Bird *> grid(side);
    for (long steps = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 0; steps > 0; steps--)
        step(birds, grid);
    std::printf("%.6f\n", birds[0].position().length());
}
