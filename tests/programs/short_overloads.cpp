/* Short, hot C++ functions of each kind of name, beside a rare overload of one. */
#include <cstdio>
#include <string>

#define CALLED __attribute__((noinline))

namespace geo
{
struct Vec {
    int x;
    CALLED int at(int i) const
    {
        return x + i;
    }
    CALLED int at(double d) const
    {
        return x + static_cast<int>(d);
    }
    CALLED int length() const
    {
        return x;
    }
    CALLED int operator[](int i) const
    {
        return x - i;
    }
    CALLED int label_size(const std::string &label) const
    {
        return x + (label[0] == 'a');
    }
};

template <class T> CALLED T twice(T value)
{
    return value + value;
}
} // namespace geo

namespace
{
CALLED int hidden(int i)
{
    return i ^ 1;
}
} // namespace

int main(int argc, char **)
{
    geo::Vec vec{argc};
    std::string label = "a";
    auto next = [&](int i) CALLED { return i + argc; };
    long sum = 0;
    for (int i = 0; i < 20000; i++) {
        vec.x = i;
        sum += vec.at(i) + vec.length() + vec[i] + vec.label_size(label) + geo::twice(i) +
               hidden(i) + next(i);
    }
    for (int i = 0; i < 3; i++)
        sum += vec.at(0.5 * i);
    std::printf("%ld\n", sum);
}
