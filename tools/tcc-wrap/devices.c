#include "tcc-wrap/devices.h"

#include "util/program.h"

void tw_add_device_flags(struct tw_link *link, const struct tw_command *command,
                         const struct tw_options *options, struct tw_uses uses)
{
    /* A driver is a shared library. A program that loads OpenCL itself has to ask for the family.
     */
    if (tw_asks_for_static(&command->expanded))
        return;
    if (options->families & TW_FAMILY_opencl && (uses.opencl || options->names_families))
        TW_WORDS_ADD(&link->before,
                     "-Wl,-u,__tracewrap_opencl,--export-dynamic-symbol=__gmon_start__", "-Xlinker",
                     tw_installed("lib/libtracewrap-opencl.a"));
}
