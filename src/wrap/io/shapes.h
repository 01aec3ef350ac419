/* The shapes of the wrappers for POSIX and stdio calls. A row's expressions may use `result`. */
#ifndef TW_WRAP_IO_SHAPES_H
#define TW_WRAP_IO_SHAPES_H

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>

#include "wrap/optional.h"

#undef fread_unlocked
#undef fwrite_unlocked

TW_OPTIONAL_FAMILY(TW_FAMILY_IO)

/* fileno() would set errno for a stream in memory. */
static inline int tw_descriptor_of(const FILE *stream)
{
    return stream ? stream->_fileno : -1;
}

/* The body of a wrapper. `after` gives the bytes moved. */
#define TW_IO_BODY(type, name, what, fd, stream, real_call, after)                                 \
    TW_CALL(name, TW_LABEL_CALL, NULL);                                                            \
    struct tw_io_call io = {TW_THIS_ORIGIN, TW_IO_##what, fd, .is_stream = (stream)};              \
    bool watched = chosen;                                                                         \
    if (watched)                                                                                   \
        tw_runtime->io_begin(&io);                                                                 \
    TW_MAY_BE_CANCELLED();                                                                         \
    type result = real_call;                                                                       \
    if (watched)                                                                                   \
    tw_runtime->io_end(&io, (int64_t)(after))

/* On the descriptor `fd`. The result is the bytes moved, if it is positive. */
#define TW_POSIX(name, what, type, parameters, arguments)                                          \
    TW_WRAPPER(type, name, parameters)                                                             \
    {                                                                                              \
        TW_IO_BODY(type, name, what, fd, false, TW_REAL(name) arguments, result);                  \
        return result;                                                                             \
    }

#define TW_STREAM(name, what, stream, type, parameters, arguments, bytes)                          \
    TW_WRAPPER(type, name, parameters)                                                             \
    {                                                                                              \
        TW_IO_BODY(type, name, what, tw_descriptor_of(stream), true, TW_REAL(name) arguments,      \
                   bytes);                                                                         \
        return result;                                                                             \
    }

#define TW_GET_ITEMS(name)                                                                         \
    TW_STREAM(name, READ, stream, size_t, (void *data, size_t size, size_t count, FILE *stream),   \
              (data, size, count, stream), (result * size))
#define TW_PUT_ITEMS(name)                                                                         \
    TW_STREAM(name, WRITE, stream, size_t,                                                         \
              (const void *data, size_t size, size_t count, FILE *stream),                         \
              (data, size, count, stream), (result * size))
#define TW_GET_LINE(name, parameters, arguments)                                                   \
    TW_STREAM(name, READ, stream, char *, parameters, arguments, result ? strlen(result) : 0)
#define TW_PUT_TEXT(name)                                                                          \
    TW_STREAM(name, WRITE, stream, int, (const char *text, FILE *stream), (text, stream),          \
              result < 0 ? 0 : strlen(text))
#define TW_GET_BYTE(name)                                                                          \
    TW_STREAM(name, READ, stream, int, (FILE * stream), (stream), result != EOF)
#define TW_PUT_BYTE(name)                                                                          \
    TW_STREAM(name, WRITE, stream, int, (int byte, FILE *stream), (byte, stream), result != EOF)

/* `listed` is an earlier row, which takes the arguments after `format` as the list `rest`. */
#define TW_PRINT(name, stream, parameters, listed, arguments)                                      \
    TW_WRAPPER(int, name, parameters)                                                              \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, format);                                                                    \
        TW_IO_BODY(int, name, WRITE, tw_descriptor_of(stream), true, TW_REAL(listed) arguments,    \
                   result);                                                                        \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

#define TW_OPEN(name, type, parameters, arguments, opened)                                         \
    TW_WRAPPER(type, name, parameters)                                                             \
    {                                                                                              \
        TW_IO_BODY(type, name, OPEN, -1, false, TW_REAL(name) arguments,                           \
                   (io.descriptor = (opened), 0));                                                 \
        return result;                                                                             \
    }

#define TW_OPEN_STREAM(name, parameters, arguments)                                                \
    TW_OPEN(name, FILE *, parameters, arguments, tw_descriptor_of(result))

/* A mode follows `flags` only if the call may create a file. */
#define TW_OPEN_WITH_MODE(name, parameters, arguments)                                             \
    TW_WRAPPER(int, name, parameters)                                                              \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        int mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, int) : 0;    \
        va_end(rest);                                                                              \
        TW_IO_BODY(int, name, OPEN, -1, false, TW_REAL(name) arguments,                            \
                   (io.descriptor = result, 0));                                                   \
        return result;                                                                             \
    }

/* Makes `to` stand for another file. */
#define TW_REDIRECT(name, parameters, arguments)                                                   \
    TW_WRAPPER(int, name, parameters)                                                              \
    {                                                                                              \
        int result = TW_REAL(name) arguments;                                                      \
        if (chosen)                                                                                \
            tw_runtime->io_forget(to);                                                             \
        return result;                                                                             \
    }

#endif
