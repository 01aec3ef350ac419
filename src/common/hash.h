/* Hashes for in-memory indexes and for telling names apart. Signal-safe. */
#ifndef TW_COMMON_HASH_H
#define TW_COMMON_HASH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define TW_HASH_START 0xcbf29ce484222325ULL

/* Spreads a word over the high bits of the result. */
static inline uint64_t tw_hash_word(uint64_t word)
{
    return word * 0x9e3779b97f4a7c15ULL;
}

/* FNV-1a, continued from `hash`. */
static inline uint64_t tw_hash_byte(uint64_t hash, unsigned char byte)
{
    return (hash ^ byte) * 0x100000001b3ULL;
}

static inline uint64_t tw_hash_text(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = tw_hash_byte(hash, (unsigned char)*text);
    return hash;
}

/* For every push and pop of a region, so it takes eight bytes at a step. Never stored. */
static inline uint64_t tw_hash_name(const char *name)
{
    size_t length = strlen(name), at = 0;
    uint64_t hash = length, word = 0;
    for (; at + sizeof word <= length; at += sizeof word) {
        memcpy(&word, name + at, sizeof word);
        hash = tw_hash_word(hash ^ word);
        hash ^= hash >> 32;
    }
    for (word = 0; at < length; at++)
        word = word << 8 | (unsigned char)name[at];
    return tw_hash_word(hash ^ word << 7);
}

static inline uint64_t tw_hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = tw_hash_byte(hash, ((const unsigned char *)bytes)[i]);
    return hash;
}

#endif
