/* Has more findings, warnings and tables than a screen holds, and overloaded functions. */
#include <string>
#include <trace.h>

#include "support/work.h"

KEEP static void load(const std::string &, int)
{
    nap(0.06);
}

KEEP static void store(int)
{
    nap(0.06);
}

KEEP static void store(double)
{
    nap(0.06);
}

struct Rest {
    KEEP void operator()(double seconds) const
    {
        nap(seconds);
    }
};

int main()
{
    load("", 1);
    Rest()(0.4);
    store(1);
    store(1.0);
    for (int i = 0; i < 40; i++) {
        std::string name = std::to_string(i) + std::string(100, 'x');
        trace_counter(name.c_str(), i);
        trace_push(name.c_str());
        nap(i < 3 ? 0.06 : 0);
        trace_pop(name.c_str());
        trace_pop(name.c_str());
    }
    return 0;
}
