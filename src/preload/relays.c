#include "preload/relays.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "output/sys.h"
#include "relay.h"
#include "wrap/lookup.h"

TW_RELAY_BINDER(tw_relay_bind)
#define TW_REAL(name) TW_RELAY(__real_##name, name, FEW, tw_find_in_libc)
#define TW_MPI_NAME(name)
#include "relays.def"

extern struct tw_relay __start_tw_relays[] __attribute__((visibility("hidden")));
extern struct tw_relay __stop_tw_relays[] __attribute__((visibility("hidden")));

void *tw_find_in_libc(const char *name)
{
    static const char prefix[] = "pthread_cond_";
    if (strcmp(name, "timer_create") == 0)
        return tw_look_up(RTLD_NEXT, name, TW_NOTIFYING_VERSION);
    bool has_versions = strncmp(name, prefix, strlen(prefix)) == 0 && !strstr(name, "clock");
    return tw_look_up(RTLD_NEXT, name, has_versions ? TW_CONDITION_VERSION : NULL);
}

void *tw_relay_bind(struct tw_relay *relay)
{
    int saved_errno = errno;
    void *target = relay->find(relay->name);
    if (!target)
        tw_end_as_undefined(relay->name);
    TW_STORE(relay->target, target);
    errno = saved_errno;
    return target;
}

void tw_relays_bind_early(void)
{
    for (struct tw_relay *relay = __start_tw_relays; relay < __stop_tw_relays; relay++) {
        void *target = relay->find == tw_find_in_libc ? tw_find_in_libc(relay->name) : NULL;
        if (target)
            TW_STORE(relay->target, target);
    }
}
