/* The second file of same_names.cpp. */
#include "support/work.h"

KEEP static void helper(void)
{
    EFFECT();
}

void call_other_helper(void)
{
    for (int i = 0; i < 5; i++)
        helper();
}
