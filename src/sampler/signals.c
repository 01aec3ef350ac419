#include "sampler/signals.h"

#include "core/entries.h"
#include "core/process.h"
#include "sampler/thread.h"

/* Sets of signals are words here, as the kernel has them. */
#define BIT(number) (1ULL << ((number)-1))

static uint64_t borrowed;
static struct loan {
    struct sigaction programs_action;
    void (*handler)(int number);
    void (*stop)(int number);
} loans[NSIG];

static uint64_t members_among(const sigset_t *set, uint64_t signals)
{
    uint64_t members = 0;
    for (; signals; signals &= signals - 1)
        if (sigismember(set, __builtin_ctzll(signals) + 1))
            members |= signals & -signals;
    return members;
}

static void change_members(sigset_t *set, uint64_t signals,
                           int (*change)(sigset_t *set, int number))
{
    for (; signals; signals &= signals - 1)
        change(set, __builtin_ctzll(signals) + 1);
}

/* A mask of most signals is not about a borrowed one. A mask of a few, with it among them, is. */
static bool is_blanket(const sigset_t *set)
{
    enum {
        MOST_SIGNALS = 16
    };
    int count = 0;
    for (int number = 1; number < 32; number++)
        count += sigismember(set, number);
    return count >= MOST_SIGNALS;
}

void tw_borrow_signal(int number, const struct sigaction *programs_action, void (*stop)(int number))
{
    struct sigaction current;
    __sigaction(number, NULL, &current);
    loans[number] = (struct loan){*programs_action, current.sa_handler, stop};
    __atomic_fetch_or(&borrowed, BIT(number), __ATOMIC_SEQ_CST);
}

bool tw_is_borrowed(int number)
{
    return number > 0 && number <= 64 && TW_LOAD(borrowed) & BIT(number);
}

bool tw_end_borrowing(int number)
{
    return __atomic_fetch_and(&borrowed, ~BIT(number), __ATOMIC_SEQ_CST) & BIT(number);
}

/* ---- Changing a borrowed signal's action, which one thread does at a time ---- */

static int changing_pid; /* so that a forked child need not wait for its parent's threads */

static uint64_t begin_change(void)
{
    uint64_t signals = tw_signals_block();
    for (int pid = (int)TW_SYS(getpid); TW_SWAP(changing_pid, pid) == pid;)
        TW_SYS(sched_yield);
    return signals;
}

static void end_change(uint64_t signals)
{
    TW_STORE(changing_pid, 0);
    tw_signals_restore(signals);
}

bool tw_restore_action(int number)
{
    uint64_t signals = begin_change();
    struct sigaction current;
    __sigaction(number, NULL, &current);
    bool is_ours = current.sa_handler == loans[number].handler;
    if (is_ours) {
        __sigaction(number, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
        __sigaction(number, &loans[number].programs_action, NULL);
    }
    end_change(signals);
    return is_ours;
}

void tw_set_on_stack(int number, bool (*on_stack)(void))
{
    uint64_t signals = begin_change();
    struct sigaction action;
    __sigaction(number, NULL, &action);
    action.sa_flags = on_stack() ? action.sa_flags | SA_ONSTACK : action.sa_flags & ~SA_ONSTACK;
    if (tw_is_borrowed(number) && action.sa_handler == loans[number].handler)
        __sigaction(number, &action, NULL);
    end_change(signals);
}

/* ---- The calling thread's mask ---- */

void tw_unblock_borrowed_signals(void)
{
    uint64_t signals = TW_LOAD(borrowed);
    if (signals)
        TW_SYS(rt_sigprocmask, SIG_UNBLOCK, &signals, NULL, sizeof signals);
}

bool tw_is_pending(int number)
{
    uint64_t pending = 0;
    TW_SYS(rt_sigpending, &pending, sizeof pending);
    return pending & BIT(number);
}

void tw_restore_mask(int number)
{
    sigset_t mask = {0};
    TW_SYS(rt_sigprocmask, SIG_BLOCK, NULL, &mask, sizeof(uint64_t));
    if (is_blanket(&mask))
        TW_SYS(rt_sigprocmask, SIG_BLOCK, &(uint64_t){BIT(number)}, NULL, sizeof(uint64_t));
}

/* ---- The runtime's side of the wrappers ---- */

/* In a program that was not rebuilt, PAPI's own calls come through the wrappers too. */
static bool is_papis_call(void)
{
    return tw_self && tw_self->record && tw_sampling_of(tw_self)->in_papi;
}

void tw_claiming_signal(int number)
{
    if (!tw_is_borrowed(number) || is_papis_call() || TW_SYS(getpid) != tw_process.pid ||
        !tw_end_borrowing(number))
        return;
    loans[number].stop(number);
    tw_restore_action(number);
    tw_restore_mask(number);
}

/* An alternate stack may have room for only one signal, so samples wait for handlers that run on
 * one. */
int tw_set_action(tw_action_function *real, int number, const struct sigaction *action,
                  struct sigaction *old)
{
    static uint64_t added_to_mask[NSIG];
    if (is_papis_call())
        return real(number, action, old);
    if (action)
        tw_claiming_signal(number);
    struct sigaction with;
    uint64_t adding = action && action->sa_flags & SA_ONSTACK ? TW_LOAD(borrowed) : 0;
    if (adding) {
        adding &= ~members_among(&action->sa_mask, adding);
        with = *action;
        change_members(&with.sa_mask, adding, sigaddset);
    }
    int result = real(number, adding ? &with : action, old);
    if (result != 0)
        return result;
    if (old)
        change_members(&old->sa_mask, added_to_mask[number], sigdelset);
    if (old && tw_has_handler(old) && old->sa_handler == loans[number].handler)
        *old = loans[number].programs_action;
    if (action)
        added_to_mask[number] = adding;
    return 0;
}

/* Blocked, a borrowed signal would be lost, or returned by the program's sigwait(). */
int tw_mask_signals(tw_mask_function *real, int how, const sigset_t *set, sigset_t *old)
{
    sigset_t without;
    uint64_t blocking = set && how != SIG_UNBLOCK ? members_among(set, TW_LOAD(borrowed)) : 0;
    if (blocking && is_blanket(set)) {
        without = *set;
        change_members(&without, blocking, sigdelset);
        set = &without;
    } else {
        for (; blocking; blocking &= blocking - 1)
            tw_claiming_signal(__builtin_ctzll(blocking) + 1);
    }
    int result = real(how, set, old);
    if (result == 0 && old && TW_LOAD(borrowed) && is_blanket(old))
        change_members(old, TW_LOAD(borrowed), sigaddset);
    return result;
}
