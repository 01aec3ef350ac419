#include "sampler/alternate_stacks.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/auxv.h>

#include "core/entries.h"
#include "output/sys.h"
#include "sampler/signals.h"
#include "sampler/source.h"

#ifndef AT_MINSIGSTKSZ
#define AT_MINSIGSTKSZ 51
#endif

enum {
    USUAL_SIGNAL_FRAME = 5 * 1024, /* for kernels that do not say */
    HANDLER_STACK = 3 * 1024
};

static bool any_large, any_small;
static __typeof__(sigaltstack) *next_definition;

void tw_alternate_stacks_init(void)
{
    bool is_static = !getauxval(AT_BASE);
    if (!next_definition && !is_static)
        next_definition = dlsym(RTLD_NEXT, "sigaltstack");
}

static void note_stack(const stack_t *stack)
{
    if (stack->ss_flags & SS_DISABLE)
        return;
    int saved_errno = errno;
    size_t frame = getauxval(AT_MINSIGSTKSZ);
    errno = saved_errno;
    if (stack->ss_size < (frame ? frame : USUAL_SIGNAL_FRAME) + HANDLER_STACK)
        TW_STORE_FENCED(any_small, true);
    else
        TW_STORE_FENCED(any_large, true);
}

static bool use_alternate_stacks(void)
{
    return TW_LOAD(any_large) && !TW_LOAD(any_small);
}

void tw_alternate_stacks_apply(void)
{
    stack_t current = {.ss_flags = SS_DISABLE};
    TW_SYS(sigaltstack, NULL, &current);
    note_stack(&current);
    tw_set_on_stack(TW_SAMPLE_SIGNAL, use_alternate_stacks);
}

__attribute__((weak)) TW_EXPORT int sigaltstack(const stack_t *stack, stack_t *old)
{
    /* No sample may come between the new stack and the decision about it. */
    uint64_t signals = tw_signals_block();
    long result = next_definition ? next_definition(stack, old) : TW_SYS(sigaltstack, stack, old);
    if (!next_definition && result < 0)
        errno = (int)-result;
    if (stack && result == 0)
        tw_alternate_stacks_apply();
    tw_signals_restore(signals);
    return result == 0 ? 0 : -1;
}
