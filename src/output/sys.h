/* The runtime's only way to the kernel. Going through syscall() avoids cancellation points and
 * any libc function that the program replaces or wraps. Everything here keeps errno and, but for
 * tw_sys_init(), is signal-safe. */
#ifndef TW_OUTPUT_SYS_H
#define TW_OUTPUT_SYS_H

#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

/* All but TW_STORE are sequentially consistent, which costs x86-64 and AArch64 nothing more. A
 * thread that sets a flag and then looks at another thread's needs TW_STORE_FENCED. */
#define TW_LOAD(place) __atomic_load_n(&(place), __ATOMIC_SEQ_CST)
#define TW_STORE(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELEASE)
#define TW_STORE_FENCED(place, value) __atomic_store_n(&(place), (value), __ATOMIC_SEQ_CST)
#define TW_ADD(place, amount) __atomic_fetch_add(&(place), (amount), __ATOMIC_SEQ_CST)
#define TW_SWAP(place, value) __atomic_exchange_n(&(place), (value), __ATOMIC_SEQ_CST)
#define TW_CAS(place, expected, value)                                                             \
    __atomic_compare_exchange_n(&(place), &(expected), (value), false, __ATOMIC_SEQ_CST,           \
                                __ATOMIC_SEQ_CST)

/* Orders the calling thread's accesses as its own signal handlers see them. */
#define TW_BARRIER() __atomic_signal_fence(__ATOMIC_SEQ_CST)
#define TW_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define TW_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* A part of a fast path, which the compiler would find too large to inline. */
#define TW_HOT static inline __attribute__((always_inline))

/* TW_SYS(name, arguments...) returns the call's result, or minus its errno. */
#define TW_SYS(...) TW_SYS_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define TW_SYS_PADDED(name, a, b, c, d, e, f, ...)                                                 \
    tw_syscall(SYS_##name,                                                                         \
               (const long[]){(long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f)})
long tw_syscall(long number, const long arguments[6]);

/* Whether the thread is in a sample handler, where nothing may sleep, wait for the disk to set
 * blocks aside, or format text. mk/check_runtime.sh proves that none can, by compiling the runtime
 * with TW_ASSUME_IN_HANDLER. The sampler sets the function that answers. */
extern bool (*tw_is_handling_sample)(void);

#ifndef TW_ASSUME_IN_HANDLER
#define TW_ASSUME_IN_HANDLER false
#endif
#define tw_in_handler() (TW_ASSUME_IN_HANDLER || (tw_is_handling_sample && tw_is_handling_sample()))

/* Before the program can change the locale or reuse its standard error. */
void tw_sys_init(void);

size_t tw_page_size(void);

static inline size_t tw_round_up(size_t size, size_t power_of_two)
{
    return (size + power_of_two - 1) & ~(power_of_two - 1);
}

/* Zeroed private memory, or NULL. */
void *tw_map(size_t size);
void tw_unmap(void *memory, size_t size);

/* Returns a close-on-exec descriptor, or minus errno. */
int tw_open(const char *path, int flags);
void tw_close(int fd);

/* Around the use of a descriptor that all threads may want at once. They take turns, a few at a
 * time, so as not to use up the program's descriptors. If none is given back, one more comes
 * free every 50 ms. A sample handler goes ahead without waiting. A signal handler does not wait: if
 * too many are in use, it gets false. */
bool tw_descriptor_turn_begin(void);
void tw_descriptor_turn_end(void);

/* For a thread that may not need a turn once others have had theirs. Sleeps briefly and returns
 * true, unless one is free, this is a handler, or `waited_ns`, which starts at 0, is long. */
bool tw_wait_if_turns_are_taken(long *waited_ns);

/* Whether so many turns are taken that a handler may soon get none. */
bool tw_descriptors_are_scarce(void);

/* Reads up to size - 1 bytes of a file and ends them with a NUL. Returns their number. */
size_t tw_read_file(const char *path, char *text, size_t size);

/* The number after the first `mark` in such a text, or 0. */
uint64_t tw_number_after(const char *text, const char *mark);

/* The size past which writing a file would raise SIGXFSZ. */
uint64_t tw_file_size_limit(void);

/* For steps that a signal handler must not jump out of. */
uint64_t tw_signals_block(void);
void tw_signals_restore(uint64_t mask);

const char *tw_error_text(int error);

/* Prints "tracewrap: MESSAGE", if descriptor 2 is still the process's first standard error. */
void tw_say(const char *message);

/* The same for a message in up to 6 parts, followed by NULL. */
void tw_say_parts(const char *const *parts);

bool tw_stderr_is_terminal(void);

#endif
