/* tracewrap's public interface, for C99 and C++.
 *
 * Every call is safe from any thread, keeps errno, and does nothing when no run is being recorded.
 * Names are copied, so they may be freed or reused after the call. Compile with -DTRACE_DISABLE to
 * remove the calls, and the need for the library, altogether.
 */
#ifndef TRACEWRAP_TRACE_H
#define TRACEWRAP_TRACE_H

#ifndef TRACE_DISABLE

/* The symbols carry a suffix, so that linking tracewrap never displaces a function of the
 * program's own with one of these names. The plain symbols exist too, for other languages. */
#ifndef TRACE_SYMBOL
#define TRACE_SYMBOL(name) __asm__(#name "_v1")
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Opens a region on the calling thread. It may be closed in another function. */
void trace_push(const char *name) TRACE_SYMBOL(trace_push);

/* Closes the region of that name, or the innermost one for NULL. The report lists mismatches. */
void trace_pop(const char *name) TRACE_SYMBOL(trace_pop);

/* Records a moment. */
void trace_mark(const char *name) TRACE_SYMBOL(trace_mark);

/* Records the present value of a quantity, such as a residual or a queue's length. */
void trace_counter(const char *name, double value) TRACE_SYMBOL(trace_counter);

/* Names the calling thread in reports. */
void trace_thread_name(const char *name) TRACE_SYMBOL(trace_thread_name);

/* Suspend and resume recording for the whole process, which starts out recording. */
void trace_stop(void) TRACE_SYMBOL(trace_stop);
void trace_start(void) TRACE_SYMBOL(trace_start);

/* Suspend and resume sampling of the calling thread. Pairs nest. */
void trace_block_samples(void) TRACE_SYMBOL(trace_block_samples);
void trace_unblock_samples(void) TRACE_SYMBOL(trace_unblock_samples);

/* Brings the run's directory up to date with everything recorded so far. */
void trace_flush(void) TRACE_SYMBOL(trace_flush);

/* Ends the process's recording for good and marks it complete, as exit() would. */
void trace_finalize(void) TRACE_SYMBOL(trace_finalize);

/* For TRACE_SCOPE only. */
void trace_scope_end(const char *unused) TRACE_SYMBOL(trace_scope_end);

#ifdef __cplusplus
}
#endif

#define TRACE_PASTE_(a, b) a##b
#define TRACE_PASTE(a, b) TRACE_PASTE_(a, b)

/* A region from here to the end of the enclosing block. */
#define TRACE_SCOPE(name)                                                                          \
    const char TRACE_PASTE(trace_scope_, __COUNTER__)                                              \
        __attribute__((cleanup(trace_scope_end), unused)) = (trace_push(name), '\0')

#else

/* Arguments are not evaluated, but still count as used. */
#define trace_push(name) ((void)(0 && ((void)(name), 0)))
#define trace_pop(name) trace_push(name)
#define trace_mark(name) trace_push(name)
#define trace_counter(name, value) (trace_push(name), trace_push(value))
#define trace_thread_name(name) trace_push(name)
#define trace_stop() ((void)0)
#define trace_start() ((void)0)
#define trace_block_samples() ((void)0)
#define trace_unblock_samples() ((void)0)
#define trace_flush() ((void)0)
#define trace_finalize() ((void)0)
#define TRACE_SCOPE(name) trace_push(name)

#endif
#endif
