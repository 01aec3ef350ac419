/* What the two programs, tcc-wrap and tracewrap, have in common. Not for the runtime. */
#ifndef TW_UTIL_PROGRAM_H
#define TW_UTIL_PROGRAM_H

#include <stddef.h>

enum {
    TW_EXIT_ERROR = 2
};

/* Each program defines this, for its messages. */
extern const char tw_program_name[];

/* Prints "PROGRAM: MESSAGE" on standard error. The second then exits with TW_EXIT_ERROR. */
void tw_complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void tw_die(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* These exit when memory runs out. The caller frees what they return. */
void *tw_resize(void *memory, size_t size);
void *tw_zeroed(size_t count, size_t size);
char *tw_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The path of a file of the installation that this program is part of. */
char *tw_installed(const char *relative_path);

#endif
