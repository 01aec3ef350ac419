/* Finds the MPI that a link uses, and adds the wrappers that were built for it. */
#ifndef TW_TCC_WRAP_MPI_H
#define TW_TCC_WRAP_MPI_H

#include "tcc-wrap/link.h"

enum tw_mpi_use {
    TW_MPI_AS_LISTED,  /* only the calls that the command's own --wrap flags name */
    TW_MPI_IN_LIBRARY, /* all calls that the link's inputs make */
    TW_MPI_IN_PROGRAM, /* and those of shared libraries too */
};

/* The compiler, with those of the command's options that choose its MPI library. */
struct tw_words tw_mpi_compiler(const struct tw_command *command);

/* `driver` is what the compiler would run. `printing`: the two halves of `link` may be used apart,
 * and with another compiler. Exits if this MPI has no wrappers though others do, and none can be
 * built. */
void tw_link_mpi(struct tw_link *link, const struct tw_command *command,
                 const struct tw_words *driver, enum tw_mpi_use use, bool printing);

#endif
