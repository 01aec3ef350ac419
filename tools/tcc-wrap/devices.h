/* Adds the back ends for accelerators to a program's link. */
#ifndef TW_TCC_WRAP_DEVICES_H
#define TW_TCC_WRAP_DEVICES_H

#include "tcc-wrap/link.h"
#include "tcc-wrap/uses.h"

void tw_add_device_flags(struct tw_link *link, const struct tw_command *command,
                         const struct tw_options *options, struct tw_uses uses);

#endif
