/* A library that works, and then calls back. PADDING changes its frame, to tell two builds apart.
 */
#include "support/work.h"

void call_back(void (*function)(int), int argument);

#ifndef PADDING
#define PADDING 1
#endif

void call_back(void (*function)(int), int argument)
{
    char room[PADDING];
    __asm__ volatile("" : : "r"(room) : "memory");
    spin(20000);
    function(argument);
    EFFECT();
}
