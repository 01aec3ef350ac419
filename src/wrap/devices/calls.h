/* What the back ends for accelerators share. They call it by core/device_entries.h. */
#ifndef TW_WRAP_DEVICES_CALLS_H
#define TW_WRAP_DEVICES_CALLS_H

#include "core/process.h"

extern const struct tw_part tw_devices_part;

#endif
