#include "wrap/devices/state.h"

#include <linux/futex.h>

#include "core/process.h"
#include "output/arena.h"
#include "wrap/optional_state.h"

enum {
    FREE,
    HELD,
    CONTENDED,
    SPINS = 1000, /* about as long as the lock is usually held */
};

struct tw_live_devices *tw_devices;

static void take_lock(uint32_t *lock)
{
    for (int i = 0; i < SPINS; i++) {
        uint32_t expected = FREE;
        if (TW_LOAD(*lock) == FREE && TW_CAS(*lock, expected, HELD))
            return;
    }
    while (TW_SWAP(*lock, CONTENDED) != FREE)
        TW_SYS(futex, lock, FUTEX_WAIT_PRIVATE, CONTENDED);
}

bool tw_devices_lock(void)
{
    const void *self = &tw_self;
    struct tw_live_devices *devices = TW_LOAD(tw_devices);
    if (!devices && tw_is_recording())
        devices = tw_family_memory((void **)&tw_devices, sizeof *devices);
    if (!devices || TW_LOAD(devices->owner) == self)
        return false;
    take_lock(&devices->lock);
    TW_STORE(devices->owner, self);
    if (!devices->is_closed)
        return true;
    tw_devices_unlock();
    return false;
}

void tw_devices_unlock(void)
{
    TW_STORE(tw_devices->owner, NULL);
    if (TW_SWAP(tw_devices->lock, FREE) == CONTENDED)
        TW_SYS(futex, &tw_devices->lock, FUTEX_WAKE_PRIVATE, 1);
}

void *tw_pool_take(struct tw_pool *pool, size_t size)
{
    void **block = pool->free;
    if (!block)
        return tw_alloc(size);
    pool->free = *block;
    return block;
}

void tw_pool_give(struct tw_pool *pool, void *block)
{
    *(void **)block = pool->free;
    pool->free = block;
}

void tw_commands_append(struct tw_commands *commands, enum tw_command_list list,
                        struct tw_live_command *command)
{
    command->links[list] = (struct tw_command_links){.previous = commands->last};
    *(commands->last ? &commands->last->links[list].next : &commands->first) = command;
    commands->last = command;
}

void tw_commands_remove(struct tw_commands *commands, enum tw_command_list list,
                        struct tw_live_command *command)
{
    struct tw_command_links links = command->links[list];
    *(links.previous ? &links.previous->links[list].next : &commands->first) = links.next;
    *(links.next ? &links.next->links[list].previous : &commands->last) = links.previous;
}
