/* A library. Builds with different NAMEs have the same layout, so their addresses coincide. */
#include "support/must.h"

#ifndef NAME
#define NAME in_plugin
#endif

LEAF(NAME)

KEEP void entry(int calls)
{
    while (calls--)
        NAME();
}
