/* PAPI, loaded when it is asked for, so that neither tracewrap nor a program needs it otherwise.
 * These calls have been the same since PAPI 5. Not signal-safe. */
#ifndef TW_COMMON_PAPI_H
#define TW_COMMON_PAPI_H

typedef void tw_overflow_handler(int set, void *address, long long vector, void *context);

#define TW_PAPI_CALLS(CALL)                                                                        \
    CALL(int, library_init, (int version))                                                         \
    CALL(int, thread_init, (unsigned long (*identify)(void)))                                      \
    CALL(int, register_thread, (void))                                                             \
    CALL(int, unregister_thread, (void))                                                           \
    CALL(char *, strerror, (int error))                                                            \
    CALL(int, enum_event, (int *code, int modifier))                                               \
    CALL(int, event_name_to_code, (const char *name, int *code))                                   \
    CALL(int, event_code_to_name, (int code, char *name))                                          \
    CALL(int, get_event_component, (int code))                                                     \
    CALL(int, create_eventset, (int *set))                                                         \
    CALL(int, cleanup_eventset, (int set))                                                         \
    CALL(int, destroy_eventset, (int *set))                                                        \
    CALL(int, add_event, (int set, int code))                                                      \
    CALL(int, overflow, (int set, int code, int period, int flags, tw_overflow_handler *handler))  \
    CALL(int, get_overflow_event_index, (int set, long long vector, int *indices, int *count))     \
    CALL(int, start, (int set))                                                                    \
    CALL(int, read, (int set, long long *values))                                                  \
    CALL(int, stop, (int set, long long *values))

struct tw_papi {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are parts of a declaration */
#define TW_PAPI_MEMBER(result, name, parameters) result(*name) parameters;
    TW_PAPI_CALLS(TW_PAPI_MEMBER)
#undef TW_PAPI_MEMBER
    int major, minor;
};
extern struct tw_papi tw_papi;

enum {
    TW_PAPI_NO_SET = -1,
    TW_PAPI_NAME_BYTES = 1024
};

/* Fills in tw_papi and starts the library, once. Returns NULL, or why PAPI cannot be used. */
const char *tw_papi_load(void);

/* Steps through the preset events, from *code == 0: all, or those that can be counted here. `name`
 * has TW_PAPI_NAME_BYTES. Returns 0 after the last. */
int tw_papi_next_preset(int *code, int only_available, char *name);

#endif
