/* Each step builds a list and frees it again, and does little else. */
#include <stdlib.h>

#include "support/work.h"

enum {
    CELLS = 500
};

KEEP static void rebuild_cells(void)
{
    void *volatile cells[CELLS];
    for (size_t i = 0; i < CELLS; i++)
        cells[i] = malloc(32 + i % 200);
    for (size_t i = 0; i < CELLS; i++)
        free(cells[i]);
}

int main(void)
{
    FOR_CPU_TIME (0.3)
        for (int i = 0; i < 200; i++)
            rebuild_cells();
    return 0;
}
