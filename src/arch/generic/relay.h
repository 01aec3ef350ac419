/* A relay in C, which the compiler ends with a jump. See preload/relays.h. */
#ifndef TW_ARCH_RELAY_H
#define TW_ARCH_RELAY_H

/* The C library's wrapped functions take up to six words, and MPI's up to sixteen. */
#define TW_WORDS_FEW(type) type a, type b, type c, type d, type e, type f
#define TW_WORDS_MANY(type)                                                                        \
    TW_WORDS_FEW(type), type g, type h, type i, type j, type k, type l, type m, type n, type o,    \
        type p

#define TW_RELAY(symbol, name, words, find)                                                        \
    __attribute__((visibility("hidden"))) long relay_##name(TW_WORDS_##words(long)) __asm__(       \
        #symbol);                                                                                  \
    long relay_##name(TW_WORDS_##words(long))                                                      \
    {                                                                                              \
        static struct tw_relay relay                                                               \
            __attribute__((section("tw_relays"), aligned(8))) = {NULL, #name, find};               \
        void *target = TW_LOAD(relay.target);                                                      \
        return ((__typeof__(&relay_##name))(target ? target : tw_relay_bind(&relay)))(             \
            TW_WORDS_##words());                                                                   \
    }

#define TW_RELAY_BINDER(bind)

#endif
