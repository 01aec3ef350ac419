/* A library with software-defined events, which real PAPI counts on any machine: sde:::toy::NAME.
 * INSTRUCTIONS and CYCLES are each thread's own. ITEMS can overflow. */
#include <sde_lib.h>

void toy_run(long long instructions, long long cycles);
void toy_item(void);

static __thread long long totals[2];
static void *items;

static long long read_total(void *index)
{
    return totals[index != NULL];
}

__attribute__((constructor)) static void define_events(void)
{
    papi_handle_t library = papi_sde_init("toy");
    int mode = PAPI_SDE_RO | PAPI_SDE_DELTA;
    papi_sde_register_counter_cb(library, "INSTRUCTIONS", mode, PAPI_SDE_long_long, read_total,
                                 NULL);
    papi_sde_register_counter_cb(library, "CYCLES", mode, PAPI_SDE_long_long, read_total, &items);
    papi_sde_create_counter(library, "ITEMS", PAPI_SDE_DELTA, &items);
}

void toy_run(long long instructions, long long cycles)
{
    totals[0] += instructions;
    totals[1] += cycles;
}

void toy_item(void)
{
    /* libsde looks for PAPI only in this call, and PAPI was not loaded at the first one. */
    static int found_papi;
    if (!found_papi++)
        papi_sde_init("toy");
    papi_sde_inc_counter(items, 1);
}
