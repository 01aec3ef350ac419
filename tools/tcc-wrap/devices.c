#include "tcc-wrap/devices.h"

#include "tcc-wrap/objects.h"
#include "util/program.h"

static void add_cuda(struct tw_words *flags, const struct tw_command *command)
{
    struct tw_words bytes = {0};
    for (const char *at = tw_installed("lib/tracewrap/libtracewrap-cuda.so"); *at; at++)
        tw_words_add(&bytes, tw_format("%d", (unsigned char)*at));
    tw_add_object(flags, command,
                  tw_format(".section .rodata\n"
                            ".globl __tracewrap_cuda_library\n.hidden __tracewrap_cuda_library\n"
                            "__tracewrap_cuda_library: .byte %s,0\n",
                            tw_words_join(&bytes, ',')));
    TW_WORDS_ADD(flags, "-Wl,-u,__tracewrap_cuda", "-Xlinker",
                 tw_installed("lib/libtracewrap-cuda.a"));
}

void tw_add_device_flags(struct tw_link *link, const struct tw_command *command,
                         const struct tw_options *options, struct tw_uses uses)
{
    if (tw_asks_for_static(&command->expanded)) /* a driver is a shared library */
        return;
    /* A program that loads OpenCL itself has to ask for the family. */
    if (options->families & TW_FAMILY_opencl && (uses.opencl || options->names_families))
        TW_WORDS_ADD(&link->before,
                     "-Wl,-u,__tracewrap_opencl,--export-dynamic-symbol=__gmon_start__", "-Xlinker",
                     tw_installed("lib/libtracewrap-opencl.a"));
    if (options->families & TW_FAMILY_cuda)
        add_cuda(&link->before, command);
}
