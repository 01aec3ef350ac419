/* The shapes of the wrappers that measure nothing, but keep call stacks right and the sampler's
 * signal out of the program's way. */
#ifndef TW_WRAP_CONTROL_SHAPES_H
#define TW_WRAP_CONTROL_SHAPES_H

#include <stdarg.h>
#include <ucontext.h>
#include <unistd.h>

#include "wrap/wrapper.h"

#define TW_JUMP(name)                                                                              \
    TW_WRAPPER(void, name, (struct __jmp_buf_tag * buffer, int value))                             \
    {                                                                                              \
        TW_TELL(jumping, buffer, TW_WRAPPER_SP);                                                   \
        __real_##name(buffer, value);                                                              \
    }

/* The real function is weak, since a C program has none, and makes no calls of it. */
#define TW_CATCH(name)                                                                             \
    __attribute__((weak)) void *__real_##name(void *exception);                                    \
    TW_WRAPPER(void *, name, (void *exception))                                                    \
    {                                                                                              \
        TW_TELL(caught, TW_WRAPPER_SP);                                                            \
        return __real_##name(exception);                                                           \
    }

/* The saved context may be resumed many times, so this call too must be a jump, as vfork()'s is. */
#define TW_SWITCH(name)                                                                            \
    TW_WRAPPER(int, name, (ucontext_t * from, const ucontext_t *to))                               \
    {                                                                                              \
        TW_TELL(switching_stacks);                                                                 \
        return __real_##name(from, to);                                                            \
    }

/* vfork() returns twice, so its wrapper must be gone from the stack by then. The build compiles
 * wrappers with -O2, which makes the call a jump. */
#define TW_VFORK(name)                                                                             \
    TW_WRAPPER(pid_t, name, (void))                                                                \
    {                                                                                              \
        TW_TELL(vforking);                                                                         \
        return __real_##name();                                                                    \
    }

#define TW_EXEC(name, parameters, arguments)                                                       \
    TW_WRAPPER(int, name, parameters)                                                              \
    {                                                                                              \
        TW_TELL(executing, true);                                                                  \
        int result = __real_##name arguments;                                                      \
        TW_TELL(executing, false);                                                                 \
        return result;                                                                             \
    }

/* A list of arguments cannot be passed on, so `call` makes the same call with `argv`. */
#define TW_EXEC_LIST(name, call)                                                                   \
    TW_WRAPPER(int, name, (const char *file, const char *first, ...))                              \
    {                                                                                              \
        va_list rest;                                                                              \
        size_t count = 1;                                                                          \
        va_start(rest, first);                                                                     \
        for (const char *word = first; word; word = va_arg(rest, const char *))                    \
            count++;                                                                               \
        va_end(rest);                                                                              \
        char *argv[count];                                                                         \
        argv[0] = (char *)first;                                                                   \
        va_start(rest, first);                                                                     \
        for (size_t i = 1; i < count; i++)                                                         \
            argv[i] = va_arg(rest, char *);                                                        \
        TW_TELL(executing, true);                                                                  \
        int result = call;                                                                         \
        TW_TELL(executing, false);                                                                 \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

#define TW_SIGNAL_ACTION(name)                                                                     \
    TW_WRAPPER(int, name, (int number, const struct sigaction *action, struct sigaction *old))     \
    {                                                                                              \
        return tw_runtime ? tw_runtime->set_action(__real_##name, number, action, old)             \
                          : __real_##name(number, action, old);                                    \
    }

#define TW_SIGNAL_HANDLER(name)                                                                    \
    TW_WRAPPER(sighandler_t, name, (int number, sighandler_t handler))                             \
    {                                                                                              \
        TW_TELL(claiming_signal, number);                                                          \
        return __real_##name(number, handler);                                                     \
    }

#define TW_SIGNAL_MASK(name)                                                                       \
    TW_WRAPPER(int, name, (int how, const sigset_t *set, sigset_t *old))                           \
    {                                                                                              \
        return tw_runtime ? tw_runtime->mask_signals(__real_##name, how, set, old)                 \
                          : __real_##name(how, set, old);                                          \
    }

#endif
