/* A program that is linked with MPI's wrappers exports them all, though its libraries may lack some
 * of the functions: a Fortran binding that it does not use, say. So does the preload library, with
 * the waits that an older glibc lacks. */
#ifndef TW_WRAP_REDIRECT_WITHDRAW_H
#define TW_WRAP_REDIRECT_WITHDRAW_H

/* Takes each such wrapper out of this module's symbols. A look-up then finds nothing, or finds what
 * a library brings later, as in the plain program. For a constructor: it may allocate. */
void tw_withdraw_idle_wrappers(void);

#endif
