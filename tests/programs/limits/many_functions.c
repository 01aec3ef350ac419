/* Calls the hooks as 530,000 different functions would, which would take minutes to compile. */
#include "support/must.h"

void __cyg_profile_func_enter(void *function, void *call_site);
void __cyg_profile_func_exit(void *function, void *call_site);

static char functions[530000];

LEAF(known)

__attribute__((noinline, no_instrument_function)) static void call(void *function)
{
    __cyg_profile_func_enter(function, __builtin_return_address(0));
    __cyg_profile_func_exit(function, __builtin_return_address(0));
    EFFECT();
}

int main(void)
{
    known();
    for (size_t i = 0; i < sizeof functions; i++)
        call(&functions[i]);
    known();
    return 0;
}
