#include "core/clock.h"

#include <string.h>

#include "arch/arch.h"
#include "core/vdso.h"
#include "output/file.h"
#include "output/sys.h"

bool tw_clock_is_counter;
static bool syncing;
static char source_name[32];

/* The kernel's own where possible, since sanitizers and clock fakers replace libc's. */
static int (*read_clock)(clockid_t clock, struct timespec *now) = clock_gettime;

#define CLOCK_SOURCES "/sys/devices/system/clocksource/clocksource0/"

/* A counter that the architecture requires is distrusted only by a kernel that knows of it and uses
 * another. An emulator shows its host's clock sources, and a sandbox may show none. */
static bool counter_is_trusted(void)
{
    char names[128];
    if (strcmp(source_name, tw_arch_counter_name) == 0)
        return true;
    if (!tw_arch_counter_is_required)
        return false;
    tw_read_file(CLOCK_SOURCES "available_clocksource", names, sizeof names);
    return !strstr(names, tw_arch_counter_name);
}

void tw_clock_init(void)
{
    void *in_kernel = *TW_VDSO_CLOCK ? tw_vdso_function(TW_VDSO_CLOCK) : NULL;
    if (in_kernel)
        read_clock = in_kernel;
    tw_read_file(CLOCK_SOURCES "current_clocksource", source_name, sizeof source_name);
    source_name[strcspn(source_name, "\n")] = '\0';
    tw_clock_is_counter = tw_arch_counter_name && counter_is_trusted();
    if (tw_clock_is_counter)
        tw_arch_counter_init();
    syncing = false;
}

const char *tw_clock_source(void)
{
    return source_name;
}

uint64_t tw_clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    read_clock(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* The best of a few tries, since an interrupt between the two readings would skew every time. */
struct tw_clock_pair tw_clock_pair(void)
{
    struct tw_clock_pair best = {0};
    uint64_t best_gap = UINT64_MAX;
    for (int i = 0; i < 3; i++) {
        uint64_t before = tw_ticks();
        uint64_t ns = tw_clock_ns(CLOCK_MONOTONIC);
        uint64_t gap = tw_ticks() - before;
        if (gap <= best_gap) {
            best_gap = gap;
            best = (struct tw_clock_pair){before + gap / 2, ns};
        }
    }
    return best;
}

void tw_clock_sync(void)
{
    if (TW_SWAP(syncing, true))
        return;
    struct tw_header *header = tw_header;
    uint32_t slot = !header->latest_index;
    header->latest[slot] = tw_clock_pair();
    /* A counter that has stepped back would spoil the rate, and with it every time of the run. */
    if (header->latest[slot].ticks >= header->latest[!slot].ticks)
        TW_STORE(header->latest_index, slot);
    TW_STORE(syncing, false);
}

double tw_ticks_per_ns(void)
{
    struct tw_clock_pair start = tw_header->start;
    struct tw_clock_pair latest = tw_header->latest[TW_LOAD(tw_header->latest_index)];
    if (latest.ns <= start.ns || latest.ticks <= start.ticks)
        return 1;
    return (double)(latest.ticks - start.ticks) / (double)(latest.ns - start.ns);
}
