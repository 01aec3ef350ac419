/* Overloads with very long names, and hundreds of functions that take next to no time. */
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "support/work.h"

using Table = std::map<std::string, std::vector<std::pair<std::string, double>>>;

template <typename Key, typename Value> KEEP void assemble(const Key &, const Value &)
{
    burn(0.05);
}

template <int Number> KEEP void trifle()
{
    __asm__ volatile("");
}

template <int... Numbers> static void call_trifles(std::integer_sequence<int, Numbers...>)
{
    (trifle<Numbers>(), ...);
}

int main()
{
    Table table;
    assemble(table, table);
    assemble(table, std::vector<Table>());
    call_trifles(std::make_integer_sequence<int, 200>());
    return 0;
}
