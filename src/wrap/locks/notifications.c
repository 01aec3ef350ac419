/* glibc starts a thread for each SIGEV_THREAD notification, and not by pthread_create()'s public
 * name. So the program's function is replaced by one that begins the thread's recording first. Each
 * has a stand-in of its own for good, which leaves the value alone and needs no end. */
#include "core/entries.h"
#include "core/process.h"
#include "core/thread_pool.h"

/* clang-format off */
#define TW_EACH_PLACE(each) \
    each(0) each(1) each(2) each(3) each(4) each(5) each(6) each(7) \
    each(8) each(9) each(10) each(11) each(12) each(13) each(14) each(15)
/* clang-format on */

enum {
    PLACES = 16
};

static tw_notification *functions[PLACES];

static tw_notification *begin_thread(size_t place)
{
    tw_notification *function = TW_LOAD(functions[place]);
    if (!tw_self && tw_is_recording_here())
        tw_thread_adopt(tw_thread_claim((uintptr_t)function));
    return function;
}

#define TW_STAND_IN(place)                                                                         \
    static void stand_in_##place(union sigval value)                                               \
    {                                                                                              \
        begin_thread(place)(value);                                                                \
    }
TW_EACH_PLACE(TW_STAND_IN)

#define TW_NAME_OF_STAND_IN(place) stand_in_##place,
static tw_notification *const stand_ins[PLACES] = {TW_EACH_PLACE(TW_NAME_OF_STAND_IN)};

/* A call may pass through two wrappers, the program's and the preload library's. */
tw_notification *tw_watch_notification(tw_notification *function)
{
    for (size_t place = 0; function && place < PLACES && tw_is_recording(); place++) {
        tw_notification *there = NULL;
        if (function == stand_ins[place] || TW_CAS(functions[place], there, function) ||
            there == function)
            return stand_ins[place];
    }
    return function;
}
