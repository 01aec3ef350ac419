/* Finds devices and queues by their keys. Needs the lock of state.h. */
#ifndef TW_WRAP_DEVICES_QUEUES_H
#define TW_WRAP_DEVICES_QUEUES_H

#include "wrap/devices/state.h"

/* NULL if there is none. */
struct tw_live_device *tw_find_device(const void *key);
struct tw_live_queue *tw_find_queue(const void *key);

#endif
