// Loops that are written with the standard library, in a function that may throw.
#include <numeric>
#include <stdexcept>
#include <vector>

#include "support/work.h"

KEEP static double scale_and_add(std::vector<double> &values, const std::vector<double> &weights)
{
    for (double &value : values) // range
        value = 0.5 * value + 1;
    for (size_t i = 0; i < values.size(); i++) // checked
        try {
            values.at(i) /= weights.at(i);
        } catch (const std::out_of_range &) {
            values[i] = 0;
        }
    return std::accumulate(values.begin(), values.end(), 0.0); // accumulate
}

int main()
{
    std::vector<double> values(4096, 1), weights(4096, 2);
    double sum = 0;
    FOR_CPU_TIME (0.6)
        sum += scale_and_add(values, weights);
    return sum < 0;
}
